"""Raw moments of a mask or a window."""

import numpy as np

from ..formats import SIDE, Array, Format, Record
from .shortcuts import SeparableSums

COORDINATES = 2 * np.arange(SIDE) - (SIDE - 1)
"""Pixel centres in half pixels from the middle, so that a half-turn only changes signs."""


class Moments:
    """Sums of x**p * y**q over the set pixels, each named and given as its powers (p, q)."""

    def __init__(self, **powers: tuple[int, int]) -> None:
        self.powers = powers
        self.record = Record(**{name: _format(*power) for name, power in powers.items()})
        across, down = np.array(list(powers.values())).T
        self._sums = SeparableSums(COORDINATES[:, None] ** across, COORDINATES[:, None] ** down)

    def __call__(self, masks: Array) -> Array:
        return self.record(**dict(zip(self.powers, self._sums(masks).T, strict=True)))


def _format(p: int, q: int) -> Format:
    terms = np.outer(COORDINATES**p, COORDINATES**q)
    return Format(int(terms[terms < 0].sum()), int(terms[terms > 0].sum()))


MASK_MOMENTS = Moments(n=(0, 0), x=(1, 0), y=(0, 1), xx=(2, 0), xy=(1, 1), yy=(0, 2))
