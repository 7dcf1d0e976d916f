"""The pose: where in the mask each pixel of the upright 64x64 window comes from."""

import numpy as np

from ..formats import BYTE, SIDE, Array, Format, Record, round_shift
from .arithmetic import LOG, UNIT, cos_sin, divide, log2, root
from .axes import CENTRE, ORIENTATION, VARIANCE
from .moments import COORDINATES

STEP = Format.within(2 - 1 / 4096, 12)
"""Mask pixels for each half pixel of the window."""
WINDOW_CENTRE = Format.within(SIDE - 1, CENTRE.fraction)
POSE = Record(
    x=WINDOW_CENTRE, y=WINDOW_CENTRE, across_x=STEP, across_y=STEP, down_x=STEP, down_y=STEP
)

REACH = 2.6
"""Standard deviations from the middle of the `robust` window to its edge."""
REACH_BITS = 16
STEP_PER_DEVIATION = round(REACH / SIDE * 2**REACH_BITS)
DEVIATION_FRACTION = 8
VARIANCE_FLOOR = VARIANCE.one // 3
"""Added to both variances, so that the window of a thin line still has a height."""
ELONGATION_PER_OCTAVE = 32
LONG = 10
"""The elongation from which a shape has a long axis."""
PIXEL_VARIANCE = VARIANCE.one // 12
EXTENT = Format.within(SIDE, 8)
"""Pixels along a principal axis, from the middle of the mask."""


def outline(count: int) -> Record:
    """What the pose finds out about a shape: its orientation, and `count` features."""
    return Record(orientation=ORIENTATION, features=BYTE.times(count))


def moment_pose(masks: Array, axes: Array) -> tuple[Array, Array]:
    """`robust`: centred on the centroid, each principal axis stretched to REACH deviations.

    The stretch turns a rectangle into a square, so the elongation is kept as a feature.
    """
    major, minor = axes["major"] + VARIANCE_FLOOR, axes["minor"] + VARIANCE_FLOOR

    def step(variance: Array) -> Array:
        deviation = root(variance << 2 * DEVIATION_FRACTION - VARIANCE.fraction)
        return deviation * STEP_PER_DEVIATION >> DEVIATION_FRACTION + REACH_BITS - STEP.fraction

    # The ratio of the variances has twice the octaves of the ratio of the lengths.
    elongation = (log2(major) - log2(minor)) * ELONGATION_PER_OCTAVE >> LOG.fraction + 1
    pose = _pose(axes["x"], axes["y"], step(major), step(minor), *cos_sin(axes["orientation"]))
    return pose, outline(1)(orientation=axes["orientation"], features=elongation[:, None])


def box_pose(masks: Array, axes: Array) -> tuple[Array, Array]:
    """`paper`: the box along the principal axes, fitted to the window with its aspect kept.

    The features are eccentricity and area ratio, both with 256 for one.
    """
    cos, sin = cos_sin(axes["orientation"])
    # Only the two ends of each row can touch the box.
    x = COORDINATES[np.hstack([masks.argmax(2), SIDE - 1 - masks[..., ::-1].argmax(2)])]
    y = np.tile(COORDINATES, 2)
    used = np.tile(masks.any(2), 2)

    def span(dx: Array, dy: Array) -> tuple[Array, Array]:
        along = x * dx[:, None] + y * dy[:, None] >> UNIT.fraction + 1 - EXTENT.fraction
        low = along.min(1, where=used, initial=EXTENT.high) * used.any(1)
        high = along.max(1, where=used, initial=EXTENT.low) * used.any(1)
        return low + high >> 1, high - low + EXTENT.one

    (u, width), (v, height) = span(cos, sin), span(-sin, cos)
    step = (np.maximum(width, height) << STEP.fraction - EXTENT.fraction) // (2 * SIDE)
    centre = (u * cos - v * sin) >> UNIT.fraction, (u * sin + v * cos) >> UNIT.fraction

    squared = divide(
        axes["major"] - axes["minor"] << 16, axes["major"] + PIXEL_VARIANCE, Format.unsigned(16)
    )
    area_ratio = divide(axes["area"] << 8 + 2 * EXTENT.fraction, width * height, BYTE)
    features = np.stack([root(squared), area_ratio], axis=1)
    pose = _pose(*centre, step, step, cos, sin)
    return pose, outline(2)(orientation=axes["orientation"], features=features)


def _pose(x: Array, y: Array, across: Array, down: Array, cos: Array, sin: Array) -> Array:
    return POSE(
        x=x,
        y=y,
        across_x=round_shift(across * cos, UNIT.fraction),
        across_y=round_shift(across * sin, UNIT.fraction),
        down_x=-round_shift(down * sin, UNIT.fraction),
        down_y=round_shift(down * cos, UNIT.fraction),
    )
