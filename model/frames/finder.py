"""The front end: every stage from a frame's lines to the masks of its objects."""

from itertools import count

import numpy as np

from ..formats import SIDE
from .components import components
from .formats import LIMITS, Found, Limits, Settings
from .raster import Lines, Raster
from .runs import runs
from .shrink import shrink
from .sieve import sieve


class Finder:
    """Takes the frames of one stream, in order, and has time for them all."""

    def __init__(self, limits: Limits = LIMITS) -> None:
        self.limits = limits
        self._raster, self._numbers = Raster(), count()

    def __call__(self, lines: Lines, settings: Settings) -> Found:
        stored, scan = runs(self._raster(lines, settings), next(self._numbers), self.limits)
        found, lists = components(stored, scan["rows"][0])
        chosen, places, summary = sieve(found, scan, settings, self.limits)
        masks = np.zeros((len(places), SIDE, SIDE), bool)
        for index in np.flatnonzero(places["cut"] == 0):
            masks[index] = shrink(lists[chosen[index]])
        return Found(places, masks, summary)
