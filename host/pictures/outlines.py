"""Where each object in a photograph ends, and its shadow or the background begins."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gspped.model.formats import Array

from . import background
from .blobs import Window, blobs, mended, reached
from .shapes import Search

SHADE = 0.3
"""What a loss of brightness counts for beside other changes, since it may be a shadow."""
FAINTEST = 9
"""The floor: levels of contrast that an object has at least..."""
NOISE = 3.5
"""...and multiples of the background's own."""
LEVEL = 0.36
"""The share of an object's own contrast at which its outline runs..."""
OTHER_LEVELS = 0.28, 0.45
"""...and might run as well, since its sides and bores are in half shade."""
SAME, DIFFERENT = 0.75, 0.98
"""Another outline shares more of their joint area than the first, or it is another object's, and
less than the second, or it would only give a stranger one more draw of the sampling noise."""
CORE = 0.9
GENTLE = 1.3
SOFT = 0.25
"""A shadow has less than CORE of its object's contrast, and slopes below GENTLE floors or below
SOFT of the object's steepest."""
SHARP = 1.6
STEP = 1.4
"""An object's edge has a slope of SHARP floors or, if it is blurred, rises by STEP floors..."""
BLUR = 0.003
"""...within this share of the picture. Shadows and glare take longer."""
SMUDGE = 0.25
"""What has less than this share of both the usual contrast and the usual area is a stain."""
BAND = 1 << 15
"""Pixels compared at once: few enough to stay in the cache."""
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def blur_width(picture: Array) -> int:
    return max(4, round(BLUR * max(picture.shape)))


@dataclass(frozen=True, eq=False)
class Patch:
    """A connected area above the floor: one object, or several that shadows join."""

    area: Array
    pixels: Array
    contrast: Array
    shaded: Array
    """Where the contrast is mostly a loss of brightness."""
    floor: float
    blur: int
    least: float

    @cached_property
    def typical(self) -> float:
        """The contrast of its objects, even if most of the patch is shadow."""
        levels = self.contrast[self.area]
        some = np.sort(levels[:: 1 + len(levels) // 4000])
        weight = np.cumsum(some)
        return float(some[np.searchsorted(weight, 0.6 * weight[-1])])

    @cached_property
    def slopes(self) -> Array:
        return background.slopes(self.pixels, CROSS)

    @cached_property
    def fading(self) -> Array:
        """Where it may be shadow."""
        some = np.sort(self.slopes[::2, ::2][self.area[::2, ::2]], kind="stable")
        steep = float(some[len(some) * 19 // 20]) if len(some) else 0
        gentle = self.slopes < max(GENTLE * self.floor, SOFT * steep)
        return self.shaded & gentle & (self.contrast < CORE * self.typical)

    def objects(self, level: float) -> Iterator[tuple[Window, Array]]:
        body = self.area & (self.contrast > level * self.typical)
        # A shadow fades into open background, around the object or in its holes.
        ground = cv2.erode((~self.area).view(np.uint8), CROSS, iterations=2).view(bool)
        body &= ~reached(~body | self.fading, ground)
        closed = cv2.morphologyEx(body.view(np.uint8), cv2.MORPH_CLOSE, CROSS)
        for window, blob in blobs(closed, self.least, margin=self.blur + 1):
            if self._has_edge(window, blob):
                yield window, mended(blob)

    def _has_edge(self, window: Window, blob: Array) -> bool:
        solid = blob.view(np.uint8)
        outline = cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, CROSS).view(bool)
        if outline.any() and np.mean(self.slopes[window][outline] > SHARP * self.floor) > 0.5:
            return True
        inner = solid > cv2.erode(solid, CROSS, iterations=self.blur)
        around = cv2.dilate(solid, CROSS, iterations=self.blur) > (outline | blob)
        high, low = (np.sort(self.contrast[window][band][::3]) for band in (inner, around))
        if not len(high) or not len(low):
            return False
        return bool(high[len(high) // 2] - low[len(low) // 2] > STEP * self.floor)


@dataclass(frozen=True, eq=False)
class Outlined:
    """One object, within a window whose corner is at `left` and `top`."""

    blob: Array
    left: int
    top: int
    patch: Patch
    window: Window
    """Within the patch."""

    def others(self) -> Iterator[Array]:
        """The same object at the other levels."""
        own = np.zeros_like(self.patch.area)
        own[self.window] = self.blob
        for level in OTHER_LEVELS:
            for window, blob in self.patch.objects(level):
                shared = np.count_nonzero(own[window] & blob)
                both = np.count_nonzero(own) + np.count_nonzero(blob) - shared
                if SAME * both < shared < DIFFERENT * both:
                    yield blob


def contrasts(pixels: Array, polarity: str) -> tuple[Array, Array, float]:
    """How much each pixel stands out, where it is merely darker, and the floor."""
    ground, seen = background.estimate(pixels)
    contrast, shaded = np.empty(pixels.shape[:2], np.float32), np.empty(pixels.shape[:2], bool)
    height = 1 + BAND // pixels.shape[1]
    for rows in (slice(top, top + height) for top in range(0, len(pixels), height)):
        tint, lift = background.departure(pixels[rows], ground[rows])
        shade = -SHADE * lift
        if polarity == "auto":
            contrast[rows] = cv2.magnitude(tint, np.maximum(lift, shade))
        else:
            contrast[rows] = np.maximum(lift if polarity == "light" else -lift, 0)
        # No shadow that is broad enough to matter takes two thirds of the light.
        lit = cv2.cvtColor(pixels[rows], cv2.COLOR_RGB2GRAY) > -0.5 * lift
        shaded[rows] = (tint < shade) & lit
    grain = cv2.resize(contrast, seen.shape[::-1], interpolation=cv2.INTER_NEAREST)[seen]
    return contrast, shaded, max(FAINTEST, NOISE * float(np.median(grain)))


def outlined(pixels: Array, search: Search, least: float) -> list[Outlined]:
    """Each object at a level of its own, so that a pale one is found beside a black one."""
    contrast, shaded, floor = contrasts(pixels, search.polarity)
    blur, found = blur_width(contrast), []
    for around, area in blobs(contrast > floor, least, margin=blur + 1):
        patch = Patch(area, pixels[around], contrast[around], shaded[around], floor, blur, least)
        for window, blob in patch.objects(LEVEL):
            left, top = around[1].start + window[1].start, around[0].start + window[0].start
            found.append(Outlined(blob, left, top, patch, window))
    if not found or search.min_area is not None:
        return found
    measures = np.array([(each.patch.typical, np.count_nonzero(each.blob)) for each in found])
    stains = (measures < SMUDGE * np.median(measures, axis=0)).all(axis=1)
    return [each for each, stain in zip(found, stains, strict=True) if not stain]
