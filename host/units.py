"""Pixels or, given a scale, millimetres."""

import math
from dataclasses import dataclass

from gspped.model.errors import GsppedError


@dataclass(frozen=True)
class Units:
    scale: float | None = None
    """Millimetres per pixel."""

    def __post_init__(self) -> None:
        if self.scale is not None and not 1e-9 <= self.scale <= 1e9:
            raise GsppedError(
                f"the scale must be millimetres per pixel above 0, not {self.scale:g}"
            )

    def length(self, pixels: float | None) -> float | None:
        """Rounded to about a tenth of a pixel."""
        return self._rounded(pixels, self.scale or 1)

    def area(self, pixels: int) -> float | None:
        return self._rounded(pixels, (self.scale or 1) ** 2)

    def _rounded(self, value: float | None, factor: float) -> float | None:
        return None if value is None else round(value * factor, 1 - math.floor(math.log10(factor)))


PIXELS = Units()
