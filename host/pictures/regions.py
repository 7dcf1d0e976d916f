"""The regions of a busy picture that are darker, or lighter, than a level of grey."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import cv2
import numpy as np

from gspped.model.formats import Array
from gspped.model.mask import fit

from .placing import placed, shrunk
from .shapes import Search, Shape
from .viewport import Box, Viewport

LEVELS, FINEST_STEP = 36, 3
"""Thresholds between the picture's darkest and lightest tones, and the grey levels between two."""
SMALLEST, LARGEST = 8, 96
"""Pixels across a region. A larger one is found in the picture at half the size, where its
halftone has blurred into grey."""
SHARP = 0.8
"""A region's edge has a slope of this many steps between thresholds, on average."""
GRAINY, BLURS = 6000, 4
"""A picture with more regions than this at three thresholds is blurred, up to so many times."""
POINTS = 40
"""Of an outline. They give a gap to within a few percent of the region's length."""


@dataclass(frozen=True, eq=False)
class Level:
    """The regions of one polarity at one threshold, in the picture at one size."""

    viewport: Viewport
    grey: Array
    tone: int
    dark: bool
    points: Array
    """As [region, point]: along its outline, as x + yj. The first touches the region's left."""
    bounds: Array
    """Left, top, right and bottom."""
    least: int
    """A group of smaller regions has been offered in the picture at twice the size."""

    @cached_property
    def _bounds(self) -> list[list[int]]:
        return self.bounds.tolist()

    def _box(self, group: Iterable[int]) -> tuple[int, int, int, int]:
        left, top, right, bottom = zip(*(self._bounds[region] for region in group), strict=True)
        return min(left), min(top), max(right), max(bottom)

    def _span(self, group: Iterable[int]) -> int:
        return max(max(r - x, b - y) for x, y, r, b in (self._bounds[region] for region in group))

    def offers(self, group: Iterable[int], shortest: int) -> bool:
        if not self.least <= (span := self._span(group)) <= LARGEST:
            return False
        left, top, right, bottom = self._box(group)
        return max(span, right - left, bottom - top) >= shortest

    def _marked(self, group: Iterable[int], margin: int = 0) -> tuple[Array, int, int]:
        """A window that is 2 in the group and otherwise 1 where dark, with its left and top."""
        left, top, right, bottom = self._box(group)
        left, top = max(0, left - margin), max(0, top - margin)
        window = (self.grey[top : bottom + margin, left : right + margin] < self.tone).view(
            np.uint8
        )
        for region in group:
            start = self.points[region, 0]
            seed = int(start.real) - left + (not self.dark), int(start.imag) - top
            cv2.floodFill(window, None, seed, 2, flags=8 if self.dark else 4)
        return window, left, top

    def cut_out(self, group: Iterable[int]) -> tuple[Array, int, int]:
        window, left, top = self._marked(group)
        return window == 2, left, top

    def surroundings(self, group: Iterable[int], share: float) -> tuple[Array, Array]:
        """The group, and all else of its polarity within this share of a region's length."""
        window = self._marked(group, round(share * self._span(group)))[0]
        return window == 2, window == int(self.dark)

    def mask(self, group: Iterable[int], height: float = 1) -> Array:
        """Made `height` times taller."""
        silhouette = self.cut_out(group)[0]
        if height != 1:
            taller = cv2.resize(silhouette * np.uint8(255), None, fx=1, fy=height)
            silhouette = taller > 127
        return fit(silhouette)

    def within(self, box: Box, slack: float) -> frozenset[int]:
        """The regions in a box of the picture, if they fill it within this share of its size."""
        viewport = self.viewport
        near = np.subtract(box[:2], (viewport.left, viewport.top)) / viewport.factor
        size = np.divide(box[2:], viewport.factor)
        margins = (self.bounds - np.concatenate([near, near + size])) * [1, 1, -1, -1]
        inside = np.flatnonzero(margins.min(axis=1) >= -slack * size.max())
        fills = len(inside) and margins[inside].min(axis=0).max() <= slack * size.max()
        return frozenset(inside.tolist() if fills else ())

    def shape(self, group: Iterable[int]) -> Shape:
        return placed(self.viewport, *self.cut_out(group))


def in_grey(pixels: Array, search: Search) -> tuple[Array, int, int, int]:
    """The part to search, its left and top, and the factor by which it has been shrunk."""
    part, left, top = search.crop(pixels)
    small, factor = shrunk(part * np.uint8(255) if part.max() <= 1 else part)
    grey = small if small.ndim == 2 else cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    return _without_grain(grey), left, top, factor


def tones(grey: Array) -> range:
    darkest, lightest = cv2.minMaxLoc(cv2.blur(grey, (3, 3)))[:2]
    step = max(FINEST_STEP, round((lightest - darkest) / LEVELS))
    return range(int(darkest) + step, int(lightest), step)


def polarities(search: Search) -> tuple[bool, ...]:
    """Whether each is dark."""
    return {"auto": (True, False), "dark": (True,), "light": (False,)}[search.polarity]


def levels(pixels: Array, search: Search) -> Iterator[Level]:
    grey, left, top, factor = in_grey(pixels, search)
    thresholds = tones(grey)
    for octave in count():
        viewport = Viewport(pixels, left, top, grey.shape, factor << octave)
        slopes = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        least = LARGEST // 3 if octave else 0
        for tone in thresholds:
            points, bounds, holes = _regions(grey < tone, slopes, 2 * SHARP * thresholds.step)
            for dark in polarities(search):
                if (own := holes != dark).any():
                    yield Level(viewport, grey, tone, dark, points[own], bounds[own], least)
        if max(grey.shape) <= LARGEST or min(grey.shape) < 2 * SMALLEST:
            return
        grey = shrunk(grey, 2)[0]


def _without_grain(grey: Array) -> Array:
    """Blurred, if halftone or noise would give more regions than there is time for."""
    for _ in range(BLURS):
        tones = np.percentile(grey[::8, ::8], [15, 40, 65])
        if sum(cv2.connectedComponents((grey < t).view(np.uint8))[0] for t in tones) <= GRAINY:
            break
        grey = cv2.GaussianBlur(grey, (3, 3), 0)
    return grey


def _regions(dark: Array, slopes: Array, steep: float) -> tuple[Array, Array, Array]:
    """Their points and bounds, and which are light. Those are the holes in the dark."""
    lines, _ = cv2.findContours(dark.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    lines = [line for line in lines if len(line) >= 2 * SMALLEST]
    if not lines:
        return np.zeros((0, POINTS), complex), np.zeros((0, 4), int), np.zeros(0, bool)
    sizes = np.array([len(line) for line in lines])
    starts, pixels = np.cumsum(sizes) - sizes, np.concatenate(lines).reshape(-1, 2)
    near, far = np.minimum.reduceat(pixels, starts), np.maximum.reduceat(pixels, starts) + 1
    some = pixels[starts[:, None] + np.arange(POINTS) * sizes[:, None] // POINTS]
    spans = (far - near).max(axis=1)
    kept = (spans >= SMALLEST) & (spans <= 3 * LARGEST)
    kept &= (near > 0).all(axis=1) & (far < dark.shape[::-1]).all(axis=1)
    kept &= slopes[some[..., 1], some[..., 0]].mean(axis=1) >= steep
    holes = [cv2.contourArea(lines[index], oriented=True) > 0 for index in np.flatnonzero(kept)]
    return some[kept] @ np.array([1, 1j]), np.hstack([near, far])[kept], np.array(holes, bool)
