"""The front end: every stage from a frame's lines to the masks of its objects."""

import numpy as np

from ..formats import SIDE
from .centre import centre
from .components import Components
from .formats import COUNT, LIMITS, SCAN, Fault, Found, Limits, Settings
from .raster import Lines, Raster
from .runs import runs
from .shrink import shrink
from .sieve import sieve


class Finder:
    """Takes the frames of one stream, in order, and has time for them all."""

    def __init__(self, limits: Limits = LIMITS) -> None:
        self.limits, self.raster = limits, Raster()
        self._components, self._frame = Components(limits.runs), -1

    def __call__(self, lines: Lines, settings: Settings) -> Found:
        inside, settings, fault = self.raster(lines, settings)
        found = runs(inside)
        goes_on = settings.endless and not fault
        blobs, lists, rows = self._components(found, len(inside), settings.width, goes_on)
        self._frame = self._frame + 1 & COUNT.high
        scan = SCAN(
            frame=[self._frame],
            skipped=0,
            threshold=settings.threshold,
            fault=Fault.TOO_MANY_RUNS if rows < len(inside) else fault,
            rows=rows,
            runs=min(np.count_nonzero(found["row"] < rows), COUNT.high),
        )
        chosen, places, summary = sieve(blobs, scan, settings, self.limits)
        masks = np.zeros((len(places), SIDE, SIDE), bool)
        for index in np.flatnonzero(places["cut"] == 0):
            masks[index] = shrink(own := lists[chosen[index]])
            places["x"][index], places["y"][index] = centre(own)
        return Found(places, masks, summary)
