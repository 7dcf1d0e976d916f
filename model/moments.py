"""Raw moments of a mask or a window."""

import numpy as np

from .formats import SIDE, Array, Format, Record

COORDINATES = 2 * np.arange(SIDE) - (SIDE - 1)
"""Pixel centres in half pixels from the middle, so that a half-turn only changes signs."""


class Moments:
    """Sums of x**p * y**q over the set pixels, each named and given as its powers (p, q)."""

    def __init__(self, **powers: tuple[int, int]) -> None:
        self.powers = powers
        self.record = Record(**{name: _format(*power) for name, power in powers.items()})

    def __call__(self, masks: Array) -> Array:
        across = sorted({p for p, _ in self.powers.values()})
        # Doubles hold these sums exactly, and multiply much faster than integers.
        weights = COORDINATES[:, None].astype(float) ** across
        rows = (masks.reshape(-1, SIDE) @ weights).reshape(len(masks), SIDE, len(across))
        return self.record(
            **{
                name: rows[..., across.index(p)] @ COORDINATES**q
                for name, (p, q) in self.powers.items()
            }
        )


def _format(p: int, q: int) -> Format:
    terms = np.outer(COORDINATES**p, COORDINATES**q)
    return Format(int(terms[terms < 0].sum()), int(terms[terms > 0].sum()))


MASK_MOMENTS = Moments(n=(0, 0), x=(1, 0), y=(0, 1), xx=(2, 0), xy=(1, 1), yy=(0, 2))
