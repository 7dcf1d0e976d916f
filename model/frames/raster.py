"""From lines of pixels to the rows of a two-tone picture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..formats import Array
from .background import SETTLING, Background
from .colour import distances
from .formats import LARGEST, Fault, Settings
from .otsu import otsu

Lines = Sequence[Array] | Array
"""What arrives between the start of one frame and the next."""


class Picture(NamedTuple):
    inside: Array
    """The rows before the first fault."""
    settings: Settings
    """With the size and the threshold that were used."""
    fault: Fault


class Raster:
    """Takes the frames of one stream, in order.

    Without `blanking` between them, and in an endless picture, every second frame is measured, and
    what it shows is worked out during the next. A `fixed` grid takes the place of the background.
    """

    def __init__(self) -> None:
        self.fixed: Array | None = None
        self.blanking, self._busy = True, False
        self._background = Background()
        self._threshold: int | None = None
        self._unmeasured: tuple[Array | None, Array] | None = None
        self._joined: Settings | None = None

    def __call__(self, lines: Lines, settings: Settings) -> Picture:
        if self._unmeasured and not self._busy:
            self._measure(*self._unmeasured)
        if self._joined:
            settings = replace(settings, width=self._joined.width, height=self._joined.height)
        if settings.automatic and self._threshold is not None:
            settings = replace(settings, threshold=self._threshold)
        rows, fault = _good_rows(lines, settings)
        shape = (rows, settings.width, 3) if settings.colour else (rows, settings.width)
        levels = pixels = np.array(lines[:rows], np.uint8).reshape(shape)
        if settings.colour:
            grid = self._background.grid if self.fixed is None else self.fixed
            levels = np.zeros(shape[:2], np.uint8) if grid is None else distances(pixels, grid)
        learning = settings.colour and self.fixed is None

        if not fault and not self._busy:
            self._unmeasured = pixels if learning else None, levels
        # Only the next start shows that a frame is cut off, too late to be ready for that one.
        hurried = fault == Fault.CUT_OFF or settings.endless or not self.blanking
        self._busy = hurried and not self._busy
        self._joined = settings if settings.endless and not fault else None
        if learning and self._background.frames < SETTLING:
            levels, fault = levels[:0], Fault.NO_BACKGROUND
        return Picture((levels > settings.threshold) ^ settings.dark, settings, fault)

    def _measure(self, pixels: Array | None, levels: Array) -> None:
        self._unmeasured = None
        if (threshold := otsu(levels)) is not None:
            self._threshold = threshold
        if pixels is not None and self.fixed is None:
            self._background.measure(pixels)


def _good_rows(lines: Lines, settings: Settings) -> tuple[int, Fault]:
    if not (2 <= settings.width <= LARGEST and 1 <= settings.height <= LARGEST):
        return 0, Fault.BAD_SIZE
    for row in range(settings.height):
        if row == len(lines):
            return row, Fault.CUT_OFF
        if len(lines[row]) != settings.width:
            return row, Fault.BAD_LINE
    return settings.height, Fault.NONE
