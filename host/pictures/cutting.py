"""Cuts one pattern out of a busy picture, so that it can be taught."""

import cv2
import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from .blobs import CROSS
from .placing import placed
from .regions import in_grey, polarities, tones
from .shapes import Search, Shape
from .viewport import Viewport

SMALLEST = 0.04
"""A piece has this share of the largest one's area, as the dot of an i does."""


def cut_out(pixels: Array, search: Search) -> Shape:
    """What lies wholly in the region, at the threshold that gives it the most sharp outline."""
    grey, left, top, factor = in_grey(pixels, search)
    sharpness = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, CROSS).astype(np.float32) ** 2

    def score(found: Array) -> float:
        outline = cv2.morphologyEx(found.view(np.uint8), cv2.MORPH_GRADIENT, CROSS)
        return float(sharpness[outline > 0].sum())

    tried = (
        _enclosed((grey < tone) == dark) for tone in tones(grey) for dark in polarities(search)
    )
    best = max(tried, key=score, default=None)
    if best is None or not best.any():
        raise GsppedError("no pattern lies wholly inside it; give a --region with a margin")
    return placed(Viewport(pixels, left, top, grey.shape, factor), best, 0, 0)


def _enclosed(found: Array) -> Array:
    _, numbers, stats, _ = cv2.connectedComponentsWithStats(found.view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    areas[np.concatenate([[0], *numbers[[0, -1]], *numbers[:, [0, -1]].T])] = 0
    return (areas > SMALLEST * areas.max())[np.asarray(numbers, np.int32)]
