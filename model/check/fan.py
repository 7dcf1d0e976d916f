"""The fan: a mask's pixels on rays from its centroid.

The rays are evenly spread in the descriptor's window, in which the shape is equally wide in every
direction. So size and tilt are gone, and all that is left of the pose is a shift of the rays.
"""

import numpy as np

from ..descriptor.axes import CENTRE
from ..descriptor.pose import STEP
from ..descriptor.shortcuts import few_at_a_time, pixels_at
from ..formats import SIDE, Array, Format, round_shift
from .records import RAYS, RINGS, SCALE

WAVE = Format.within(511 / 512, 9)
_TURNS = (np.arange(RAYS) + 0.5) * 2 * np.pi / RAYS
COSINES, SINES = (
    WAVE.saturate(np.rint(wave(_TURNS) * WAVE.one)).astype(np.int64) for wave in (np.cos, np.sin)
)
"""Half a ray off the axes, so that the four quarters of a wave are mirror images."""
STRIDE = Format.within(7.5, CENTRE.fraction)
"""Mask pixels from the centroid to the first point of a ray."""
PRODUCT_SHIFT = STEP.fraction + WAVE.fraction + SCALE.fraction - STRIDE.fraction - 1
"""The two parts of a stride keep one more bit until they are added."""
POINT = Format.within(8 * SIDE - 1, STRIDE.fraction)
"""Pixels from the top left corner of the mask. No fan reaches further."""

_STAGGERED = np.arange(RAYS)[:, None] + np.arange(RINGS) % 2


def points(stances: Array, scales: Array) -> list[Array]:
    """x and y as POINTs, each as [shape, ray, ring]."""
    cos, sin = scales[:, None] * COSINES, scales[:, None] * SINES
    multiples = np.arange(1, 2 * RINGS, 2, dtype=np.int32)

    def along(axis: str) -> Array:
        across, down = (
            stances["across_" + axis][:, None] * cos,
            stances["down_" + axis][:, None] * sin,
        )
        strides = round_shift((across >> PRODUCT_SHIFT) + (down >> PRODUCT_SHIFT), 1).astype(
            np.int32
        )
        centres = (stances[axis] + SIDE // 2 * CENTRE.one).astype(np.int32)
        return centres[:, None, None] + strides[:, :, None] * multiples

    return [along("x"), along("y")]


def fan(masks: Array, stances: Array, scales: Array) -> Array:
    """The pixel at each point, or 0 outside the mask, as booleans [shape, ray, ring]."""

    def sample(masks: Array, stances: Array, scales: Array) -> Array:
        return pixels_at(masks, *(place >> POINT.fraction for place in points(stances, scales)))

    return few_at_a_time(sample, masks, stances, scales)


def spokes(fans: Array, shift: int = 0) -> Array:
    """The points of fans that meet a reference at a shift, as [shape, spoke, ring].

    Spoke j has its even rings from ray 2j + `shift`, and its odd rings from the next ray. This
    staggering leaves smaller gaps between the points.
    """
    places = (_STAGGERED[::2] + shift) % RAYS * RINGS + np.arange(RINGS)
    return fans.reshape(len(fans), RAYS * RINGS).take(places, axis=1)
