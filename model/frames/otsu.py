"""The automatic threshold, by Otsu's method."""

import numpy as np

from ..formats import BYTE, Array, Format
from .formats import LARGEST

ROW_STEP, COLUMN_STEP = 8, 4
"""The histogram is of every so many rows and columns."""
SAMPLES = Format(0, LARGEST * LARGEST // (ROW_STEP * COLUMN_STEP))
MEAN = Format.unsigned(16, fraction=8)
CONTRAST = 32
"""Two classes whose means are closer than this are taken for noise and uneven light."""


def otsu(frame: Array) -> int | None:
    return divider(frame[::ROW_STEP, ::COLUMN_STEP])


def divider(samples: Array) -> int | None:
    """Halfway between the means of the two classes that differ most, or None without CONTRAST."""
    counts = np.bincount(samples.ravel(), minlength=BYTE.high + 1)
    # The scores need more than 64 bits.
    below = np.cumsum(counts).astype(object)
    sum_below = np.cumsum(counts * np.arange(len(counts))).astype(object)
    above, sum_above = below[-1] - below, sum_below[-1] - sum_below
    low = sum_below * MEAN.one // np.maximum(below, 1)
    high = sum_above * MEAN.one // np.maximum(above, 1)
    scores = below * above * (high - low) ** 2
    best = np.argmax(scores)
    if not scores[best] or high[best] - low[best] < CONTRAST * MEAN.one:
        return None
    return (low[best] + high[best]) // (2 * MEAN.one)
