"""Axes and masks in, pose and outline out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.pose import Pose
from gspped.model.descriptor.axes import AXES
from gspped.model.descriptor.pose import POSE, box_pose

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Pose:
    return Pose(config)


def traffic(stimuli: Stimuli) -> Traffics:
    pairs = zip(
        POSE.integers(stimuli.pose), stimuli.method.outline.integers(stimuli.outline), strict=True
    )
    both = [pose | outline << POSE.bits for pose, outline in pairs]
    masks = stimuli.words(stimuli.masks) if stimuli.method.pose is box_pose else []
    yield stimuli.traffic(i=AXES.integers(stimuli.axes), mask=masks, o=both)
