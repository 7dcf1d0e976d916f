"""Axes and masks in, pose and outline out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.pose import Pose
from gspped.model.descriptor.axes import AXES
from gspped.model.descriptor.pose import POSE, box_pose

from .stimuli import Trace, Traffics


def component(config: Config) -> Pose:
    return Pose(config)


def traffic(trace: Trace) -> Traffics:
    pairs = zip(
        POSE.integers(trace.pose), trace.method.outline.integers(trace.outline), strict=True
    )
    both = [pose | outline << POSE.bits for pose, outline in pairs]
    masks = trace.words(trace.masks) if trace.method.pose is box_pose else []
    yield trace.traffic(i=AXES.integers(trace.axes), mask=masks, o=both)
