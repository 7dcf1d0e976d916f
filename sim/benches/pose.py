"""Axes and masks in, pose, outline and size out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.pose import Pose
from gspped.model.descriptor.axes import AXES
from gspped.model.descriptor.pose import POSE, box_pose
from gspped.model.descriptor.stance import size

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Pose:
    return Pose(config)


def traffic(stimuli: Stimuli) -> Traffics:
    outline = stimuli.method.outline
    parts = zip(
        POSE.integers(stimuli.pose),
        outline.integers(stimuli.outline),
        size(stimuli.axes).tolist(),
        strict=True,
    )
    both = [pose | (found | sized << outline.bits) << POSE.bits for pose, found, sized in parts]
    masks = stimuli.words(stimuli.masks) if stimuli.method.pose is box_pose else []
    yield stimuli.traffic(i=AXES.integers(stimuli.axes), mask=masks, o=both)
