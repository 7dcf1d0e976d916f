"""Pale parts. They may have less contrast than a shadow, but it is even up to a sharp edge."""

from collections.abc import Iterator

import cv2
import numpy as np

from gspped.model.formats import Array

from .blobs import CROSS, Window, blobs

HALO = 2
"""Pixels round an object that its blurred edge may colour."""
FULL, EMPTY = 0.7, 0.3
"""Shares of a part's contrast, which it has just inside its outline and just outside."""
SHARP = 0.7
"""The share of its outline along which that holds. A hard shadow has its object along half."""


def plateaus(
    levels: Array, free: Array, floor: float, least: float, blur: int
) -> Iterator[tuple[Window, Array]]:
    """Those above the `floor` and among the `free` pixels, each alone in a window around it."""
    above = (levels > floor) & free
    clear = above & cv2.erode(free.view(np.uint8), CROSS, iterations=HALO).view(bool)
    for window, area in blobs(clear, least, margin=blur + HALO + 1):
        own = levels[window]
        some = np.sort(own[area][:: 1 + area.size // 4000])
        level = some[len(some) * 3 // 5]
        grown = cv2.dilate(area.view(np.uint8), CROSS, iterations=HALO).view(bool)
        body = (grown & free[window] & (own > level / 2)).view(np.uint8)
        if np.count_nonzero(body) >= least and _is_sharp(body, own, level, free[window], blur // 2):
            yield window, body.view(bool)


def _is_sharp(body: Array, levels: Array, level: float, free: Array, reach: int) -> bool:
    def mostly(band: Array, holds: Array) -> bool:
        return bool(np.count_nonzero(band & holds) > SHARP * np.count_nonzero(band))

    outer = cv2.dilate(body, CROSS, iterations=reach)
    if not mostly(cv2.dilate(outer, CROSS) > outer, free & (levels < EMPTY * level)):
        return False
    inner = cv2.erode(body, CROSS, iterations=reach - 1)
    return mostly(inner > cv2.erode(inner, CROSS), levels > FULL * level)
