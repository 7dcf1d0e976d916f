"""From lines of grey levels to the rows of a two-tone picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..formats import Array
from .formats import LARGEST, Fault, Settings
from .otsu import otsu

Lines = Sequence[Array] | Array
"""What arrives between the start of one frame and the next."""


class Picture(NamedTuple):
    inside: Array
    """The rows before the first fault."""
    threshold: int
    fault: Fault


class Raster:
    """Takes the frames of one stream, in order, with blanking between them."""

    def __init__(self) -> None:
        self._measured: int | None = None
        self._clearing = False

    def __call__(self, lines: Lines, settings: Settings) -> Picture:
        threshold = settings.threshold
        if settings.automatic and self._measured is not None:
            threshold = self._measured
        rows, fault = _good_rows(lines, settings)
        levels = np.array(lines[:rows], np.uint8).reshape(rows, settings.width)
        if not fault and not self._clearing and (measured := otsu(levels)) is not None:
            self._measured = measured
        # Only the next start shows that a frame is cut off, too late to clear the histogram for it.
        self._clearing = fault == Fault.CUT_OFF and not self._clearing
        return Picture((levels > threshold) ^ settings.dark, threshold, fault)


def _good_rows(lines: Lines, settings: Settings) -> tuple[int, Fault]:
    if not (2 <= settings.width <= LARGEST and 1 <= settings.height <= LARGEST):
        return 0, Fault.BAD_SIZE
    for row in range(settings.height):
        if row == len(lines):
            return row, Fault.CUT_OFF
        if len(lines[row]) != settings.width:
            return row, Fault.BAD_LINE
    return settings.height, Fault.NONE
