"""Rotate and resize: each window pixel takes the nearest mask pixel, or 0 outside the mask."""

import numpy as np

from ..formats import SIDE, Array, Format
from .axes import CENTRE
from .moments import COORDINATES
from .pose import STEP
from .shortcuts import pixels_at

POSITION = Format.within(4 * SIDE - 1, STEP.fraction)
"""Pixels from the top left corner of the mask. No window reaches further."""


def resample(masks: Array, pose: Array) -> Array:
    """The windows, as booleans."""
    coordinates = COORDINATES.astype(np.int32)

    def pixel(axis: str) -> Array:
        centre = (pose[axis] << STEP.fraction - CENTRE.fraction) + SIDE // 2 * STEP.one
        rows = (centre[:, None] + pose["down_" + axis][:, None] * coordinates).astype(np.int32)
        columns = (pose["across_" + axis][:, None] * coordinates).astype(np.int32)
        return rows[:, :, None] + columns[:, None, :] >> STEP.fraction

    return pixels_at(masks, pixel("x"), pixel("y"))
