"""Global features of the window, and the choice between it and its half-turn."""

import numpy as np

from ..formats import BYTE, FLAG, SIDE, Array, Format, Record
from .arithmetic import divide, root
from .moments import Moments

LEAN_MOMENTS = Moments(xxx=(3, 0), xyy=(1, 2))
LEAN = Record(turned=FLAG)

HISTOGRAM_MOMENTS = Moments(
    n=(0, 0),
    **{f"x{power}": (power, 0) for power in range(1, 5)},
    **{f"y{power}": (0, power) for power in range(1, 5)},
)
STATISTICS = Record(turned=FLAG, features=BYTE.times(8))
"""Mean, variance, skewness and kurtosis of the column histogram, then of the row histogram."""

FRACTION = 10
MEAN_POWERS = {power: Format.within((SIDE - 1) ** power, FRACTION) for power in range(1, 5)}
"""Averages of the powers of a coordinate, in half pixels."""
PIXEL_VARIANCE = (1 << FRACTION) // 3
SIGNED_BYTE = Format.within(127)
OFFSET = 128
MEAN_BITS = 3
"""The mean is stored in eighths of a pixel from the middle, plus OFFSET."""
VARIANCE_BITS = -1
"""The variance is stored in units of two square pixels."""
SKEWNESS_BITS = 6
"""The skewness is stored in 64ths, plus OFFSET."""
KURTOSIS_BITS = 5
"""The kurtosis is stored in 32nds."""


def lean(moments: Array) -> Array:
    """`robust`: turn the window if its far parts lean to the right.

    The centroid is the middle of this window, so the choice needs third moments.
    """
    return LEAN(turned=moments["xxx"] + moments["xyy"] > 0)


def statistics(moments: Array) -> Array:
    """`paper`: turn the window if its centre of mass is on the right, then describe it."""
    turned = moments["x1"] > 0
    sign = np.where(turned, -1, 1)
    features = []
    for axis in "xy":
        mean, square, cube, fourth = (
            divide(sign**power * moments[f"{axis}{power}"] << FRACTION, moments["n"], average)
            for power, average in MEAN_POWERS.items()
        )
        mean2 = mean * mean >> FRACTION
        central2 = square - mean2
        central3 = cube - (mean * (3 * central2 + mean2) >> FRACTION)
        central4 = fourth - (4 * mean * central3 + mean2 * (6 * central2 + mean2) >> FRACTION)
        # A pixel's own variance keeps the divisors above zero.
        variance = central2 + PIXEL_VARIANCE
        deviation = root(variance << FRACTION)
        skewness = divide(central3 << FRACTION + SKEWNESS_BITS, variance * deviation, SIGNED_BYTE)
        features += [
            (mean >> FRACTION + 1 - MEAN_BITS) + OFFSET,
            variance >> FRACTION + 2 - VARIANCE_BITS,
            skewness + OFFSET,
            divide(central4 << FRACTION + KURTOSIS_BITS, variance * variance, BYTE),
        ]
    return STATISTICS(turned=turned, features=BYTE.saturate(np.stack(features, axis=1)))
