"""A taught picture's outline, which is finer than its mask. Only the host uses it."""

from collections.abc import Sequence

import numpy as np

from .formats import FLAG, Array, Format, Record

LARGEST = 512
"""Pixels across an outline, at most. That of a larger picture is shrunk."""
STEPS = 32
"""To a pixel."""
CORNER = Record(x=Format(0, LARGEST * STEPS), y=Format(0, LARGEST * STEPS), first=FLAG)
"""An outline is an array of these. Each closed loop of it begins at a corner that is `first`."""
NO_OUTLINE = np.zeros(0, CORNER.dtype)


def outline_of(loops: Sequence[Array]) -> Array:
    """From polygons whose corners are complex numbers, x + yj, in pixels."""
    if not loops:
        return NO_OUTLINE
    points = np.concatenate(loops)
    places = np.array([points.real - points.real.min(), points.imag - points.imag.min()])
    x, y = np.rint(places * STEPS * LARGEST / max(places.max(), LARGEST)).astype(int)
    return CORNER(x=x, y=y, first=np.concatenate([np.arange(len(loop)) == 0 for loop in loops]))


def loops_of(outline: Array) -> list[Array]:
    points = (outline["x"] + 1j * outline["y"]) / STEPS
    return np.split(points, np.flatnonzero(outline["first"]))[1:]


def area_of(loop: Array) -> float:
    """It is positive round a piece of the shape, and negative round a hole."""
    return float((loop * np.roll(loop, -1).conj()).imag.sum() / 2)
