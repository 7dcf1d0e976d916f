"""Division, root, logarithm and CORDIC, exactly as the hardware computes them."""

import math
from functools import cache

import numpy as np

from ..formats import Array, Format, round_shift

ANGLE = Format.unsigned(12)
"""A full turn is 4096, clockwise on the screen."""
QUARTER_TURN = 1 << ANGLE.bits - 2
UNIT = Format.within(1.5, 15)
"""Sines and cosines."""

CORDIC_STEPS = 14
CORDIC_GUARD = 3
"""Extra low bits that the CORDIC's vector carries."""
CORDIC_ANGLE_BITS = 17
CORDIC_ANGLES = [
    round(math.atan(2**-step) / math.tau * 2**CORDIC_ANGLE_BITS) for step in range(CORDIC_STEPS)
]
CORDIC_GAIN = math.prod(math.hypot(1, 2**-step) for step in range(CORDIC_STEPS))
UNGAIN_BITS = 17
UNGAIN = round(2**UNGAIN_BITS / CORDIC_GAIN)
UNIT_START = round((UNIT.one << CORDIC_GUARD) / CORDIC_GAIN)

LOG_INDEX_BITS = 6
LOG = Format.unsigned(11, 6)
LOG_TABLE = [
    int(math.log2(1 + (index + 0.5) / 2**LOG_INDEX_BITS) * LOG.one)
    for index in range(2**LOG_INDEX_BITS)
]


def divide(numerator: Array, denominator: Array, result: Format) -> Array:
    """The quotient, rounded toward zero and limited to the magnitude bits of `result`.

    Division by zero gives zero.
    """
    magnitude = np.abs(numerator) // np.maximum(denominator, 1)
    limit = (1 << result.high.bit_length()) - 1
    return np.sign(numerator) * np.minimum(magnitude, limit) * (denominator != 0)


def root(value: Array) -> Array:
    """The square root, rounded down. A double holds it exactly for values below 2**52."""
    return np.sqrt(value.astype(np.float64)).astype(np.int64)


def log2(value: Array) -> Array:
    """The logarithm as LOG, from the leading one and the LOG_INDEX_BITS behind it."""
    exponent = np.frexp(value)[1].astype(np.int64) - 1
    index = (value << LOG_INDEX_BITS >> exponent) - (1 << LOG_INDEX_BITS)
    return (exponent << LOG.fraction) + np.array(LOG_TABLE)[index]


def cordic(x: Array, y: Array, z: Array, *, vectoring: bool) -> tuple[Array, Array, Array]:
    """Turn (x, y) by z or, when `vectoring`, on to the x axis while adding its angle to z."""
    for step, angle in enumerate(CORDIC_ANGLES):
        sign = np.where(y < 0 if vectoring else z >= 0, 1, -1)
        x, y, z = x - sign * (y >> step), y + sign * (x >> step), z - sign * angle
    return x, y, z


def polar(x: Array, y: Array) -> tuple[Array, Array]:
    """Length, in the unit of x and y, and angle, with CORDIC_ANGLE_BITS to the turn."""
    left = x < 0
    sign = np.where(left, -1, 1) << CORDIC_GUARD
    length, _, angle = cordic(sign * x, sign * y, left << CORDIC_ANGLE_BITS - 1, vectoring=True)
    length = round_shift(length * UNGAIN, UNGAIN_BITS + CORDIC_GUARD)
    return length, angle % (1 << CORDIC_ANGLE_BITS)


def cos_sin(angle: Array) -> tuple[Array, Array]:
    """UNIT values for a signed angle of at most a quarter turn, in the unit of ANGLE."""
    cos, sin = _cos_sin_table()
    return cos[angle + QUARTER_TURN], sin[angle + QUARTER_TURN]


@cache
def _cos_sin_table() -> tuple[Array, Array]:
    z = np.arange(-QUARTER_TURN, QUARTER_TURN + 1) << CORDIC_ANGLE_BITS - ANGLE.bits
    x, y, _ = cordic(np.full_like(z, UNIT_START), np.zeros_like(z), z, vectoring=False)
    return x >> CORDIC_GUARD, y >> CORDIC_GUARD
