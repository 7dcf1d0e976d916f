"""Raw moments of a mask or a window."""

import numpy as np

from ..formats import CACHED, SIDE, Array, Format, Record, parts

COORDINATES = 2 * np.arange(SIDE) - (SIDE - 1)
"""Pixel centres in half pixels from the middle, so that a half-turn only changes signs."""


class Moments:
    """Sums of x**p * y**q over the set pixels, each named and given as its powers (p, q)."""

    def __init__(self, **powers: tuple[int, int]) -> None:
        self.powers = powers
        self.record = Record(**{name: _format(*power) for name, power in powers.items()})
        across, down = np.array(list(powers.values())).T
        # Floating point holds these sums exactly, and multiplies much faster than integers.
        # Single precision does so for one row, up to the third power.
        weights = COORDINATES[:, None].astype(float)
        self._across = (weights**across).astype(np.float32 if max(across) <= 3 else float)
        self._down = weights**down

    def __call__(self, masks: Array) -> Array:
        sums = np.empty((len(masks), len(self.powers)))
        for few in parts(len(masks), CACHED):
            # A product for each mask. BLAS would give one large product to threads, which makes
            # it several times slower on a busy computer.
            sums[few] = np.einsum("nyk,yk->nk", masks[few] @ self._across, self._down)
        return self.record(**dict(zip(self.powers, sums.T, strict=True)))


def _format(p: int, q: int) -> Format:
    terms = np.outer(COORDINATES**p, COORDINATES**q)
    return Format(int(terms[terms < 0].sum()), int(terms[terms > 0].sum()))


MASK_MOMENTS = Moments(n=(0, 0), x=(1, 0), y=(0, 1), xx=(2, 0), xy=(1, 1), yy=(0, 2))
