"""The stance: what the check takes over from the descriptor."""

from ..formats import BYTE, Array, Record
from .arithmetic import ANGLE
from .axes import VARIANCE
from .method import SIZE, TURN
from .pose import POSE

STANCE = Record(**POSE.fields, angle=TURN, elongation=BYTE, size=SIZE)
"""The pose, the `angle` of the long axis, clockwise on the screen, and the shape's proportions."""


def stance(axes: Array, pose: Array, outline: Array) -> Array:
    return STANCE(
        **{name: pose[name] for name in POSE.fields},
        angle=outline["orientation"] >> ANGLE.bits - TURN.bits & TURN.high,
        elongation=outline["features"][:, 0],
        size=size(axes),
    )


def size(axes: Array) -> Array:
    return SIZE.saturate(axes["major"] >> VARIANCE.fraction)
