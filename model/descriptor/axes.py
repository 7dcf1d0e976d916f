"""Centroid, orientation and the variances along the principal axes."""

import numpy as np

from ..formats import SIDE, Array, Format, Record, round_shift
from .arithmetic import ANGLE, CORDIC_ANGLE_BITS, QUARTER_TURN, divide, polar
from .moments import MASK_MOMENTS

CENTRE = Format.within(SIDE / 2 - 1 / 256, 8)
"""Pixels from the middle of the mask."""
COVARIANCE = Format.within((SIDE - 1) ** 2 / 4, 10)
VARIANCE = Format(0, 2 * COVARIANCE.high + COVARIANCE.one, COVARIANCE.fraction)
"""Square pixels. Two opposite corners reach twice the largest COVARIANCE."""
ORIENTATION = Format(1 - QUARTER_TURN, QUARTER_TURN)

AXES = Record(
    area=MASK_MOMENTS.record.fields["n"],
    x=CENTRE,
    y=CENTRE,
    orientation=ORIENTATION,
    major=VARIANCE,
    minor=VARIANCE,
)


def axes(moments: Array) -> Array:
    """AXES from MASK_MOMENTS. The orientation is 0 where it is undefined."""
    n, x, y = moments["n"], moments["x"], moments["y"]

    def covariance(product: Array, first: Array, second: Array) -> Array:
        # The numerator is exact, so moving a shape changes nothing. Moments are in half pixels.
        return divide(n * product - first * second << COVARIANCE.fraction - 2, n * n, COVARIANCE)

    xx = covariance(moments["xx"], x, x)
    xy = covariance(moments["xy"], x, y)
    yy = covariance(moments["yy"], y, y)
    spread, twice = polar(xx - yy, 2 * xy)
    half = round_shift(twice, CORDIC_ANGLE_BITS - ANGLE.bits + 1)
    orientation = (half - ORIENTATION.low) % (2 * QUARTER_TURN) + ORIENTATION.low
    return AXES(
        area=n,
        x=divide(x << CENTRE.fraction - 1, n, CENTRE),
        y=divide(y << CENTRE.fraction - 1, n, CENTRE),
        orientation=np.where(spread == 0, 0, orientation),
        major=xx + yy + spread >> 1,
        minor=np.maximum(xx + yy - spread >> 1, 0),
    )
