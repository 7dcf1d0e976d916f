"""The last step of the descriptor: scale the sums, apply the half-turn and join the features."""

import numpy as np

from ..formats import Array, round_shift
from .arithmetic import ANGLE, root
from .method import TURN, Method
from .projections import half_turn


def assemble(method: Method, outline: Array, window: Array, sums: Array) -> Array:
    """A shape without any edge in its projections is `empty`, and the bank rejects it."""
    scaled = sums >> method.shift
    elements = method.element.saturate(root(scaled) if method.rooted else scaled)
    turned = window["turned"]
    angle = round_shift(outline["orientation"], ANGLE.bits - TURN.bits) + (turned << TURN.bits - 1)
    parts = [
        part["features"] for part in (outline, window) if "features" in (part.dtype.names or ())
    ]
    return method.descriptor(
        elements=np.where(turned[:, None], half_turn(elements), elements),
        features=np.hstack(parts),
        angle=angle & TURN.high,
        empty=~elements.any(axis=1),
    )
