"""Where each object in a photograph ends, and its shadow or the background begins."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from gspped.model.formats import Array

from . import background
from .blobs import CROSS, Window, blobs, mended, nested, reached, solid, without_glints
from .contrast import Contrast
from .plateaus import plateaus
from .shapes import Search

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
LAYER = 0.6
"""An object has two tones if a fifth of it has less than this share of its greatest contrast."""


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

    @cached_property
    def ground(self) -> Array:
        """Where the background lies open."""
        return cv2.erode((~self.area).view(np.uint8), CROSS, iterations=2).view(bool)

    def objects(self, level: float) -> Iterator[tuple[Window, Array, Array]]:
        """Each mended, and as in `Shape.unmended`."""
        body = self.area & (self.contrast > level * self.typical)
        # A shadow fades into open background, around the object or in its holes.
        body &= ~reached(~body | self.fading, self.ground)
        closed = cv2.morphologyEx(body.view(np.uint8), cv2.MORPH_CLOSE, CROSS)
        for window, blob in blobs(closed, self.least, margin=self.blur + 1):
            if self._has_edge(window, blob):
                ground = self.ground[window]
                whole = without_glints(blob, ground)
                inner = cv2.erode(whole.view(np.uint8), CROSS).view(bool)
                crisp = inner | whole & (self.contrast[window] > self.typical / 2)
                yield window, without_glints(mended(blob), ground), crisp if crisp.any() else whole

    def _has_edge(self, window: Window, blob: Array) -> bool:
        solid = blob.view(np.uint8)
        outline = cv2.morphologyEx(solid, cv2.MORPH_GRADIENT, CROSS).view(bool)
        sharp = outline & (self.slopes[window] > SHARP * self.floor)
        if 2 * np.count_nonzero(sharp) > np.count_nonzero(outline):
            return True
        inner = solid > cv2.erode(solid, CROSS, iterations=self.blur)
        around = cv2.dilate(solid, CROSS, iterations=self.blur) > (outline | blob)
        high, low = (np.sort(self.contrast[window][band][::3]) for band in (inner, around))
        if not len(high) or not len(low):
            return False
        return bool(high[len(high) // 2] - low[len(low) // 2] > STEP * self.floor)


@dataclass(frozen=True, eq=False)
class Outlined:
    """One object, in a window of the picture."""

    blob: Array
    window: Window
    contrast: Contrast
    unmended: Array | None = None
    patch: Patch | None = None
    """A plateau has none."""
    within: Window = np.s_[:, :]
    """Its window in the patch."""
    stain: bool = False

    def others(self) -> Iterator[Array]:
        """The same object at the other levels."""
        if not self.patch:
            return
        own = np.zeros_like(self.patch.area)
        own[self.within] = self.blob
        for level in OTHER_LEVELS:
            for window, blob, _ in self.patch.objects(level):
                shared = np.count_nonzero(own[window] & blob)
                both = np.count_nonzero(own) + np.count_nonzero(blob) - shared
                if SAME * both < shared < DIFFERENT * both:
                    yield blob

    def layers(self) -> Iterator[Outlined]:
        """If it has two even tones, the parts of each, as of a dark part and a pale one."""
        levels = self.contrast.full[self.window]
        inner = levels[cv2.erode(self.blob.view(np.uint8), CROSS, iterations=2).view(bool)]
        if not self.patch or not len(inner):
            return
        some = np.sort(inner[:: 1 + len(inner) // 4000])
        pale, strong = some[len(some) // 5], some[len(some) * 99 // 100]
        if pale >= LAYER * strong:
            return
        free, least, blur = np.ones_like(self.blob), self.patch.least, self.patch.blur
        for above, floor in ((levels - pale) * self.blob, (strong - pale) / 2), (levels, pale / 2):
            for window, blob in list(plateaus(above, free, floor, least, blur)):
                if self.blob[window][blob].mean() > SAME:
                    yield Outlined(blob, nested(self.window, window), self.contrast)
                free[window] &= ~blob
            if free.all():
                return


def outlined(pixels: Array, search: Search, least: float, finest: float) -> list[Outlined]:
    """Each object at a level of its own, so that a pale one is found beside a black one.

    Objects have the `least` area, but smaller ones are given too, down to the `finest`.
    """
    contrast = Contrast.of(pixels, search.polarity)
    levels, floor = contrast.levels, contrast.floor(contrast.levels)
    blur, free = blur_width(levels), np.ones(levels.shape, bool)
    found, measures = [], []
    for around, area in blobs(levels > floor, finest, margin=blur + 1):
        shaded = contrast.shaded[around]
        patch = Patch(area, pixels[around], levels[around], shaded, floor, blur, finest)
        for window, blob, unmended in patch.objects(LEVEL):
            found.append(Outlined(blob, nested(around, window), contrast, unmended, patch, window))
            measures.append((patch.typical, np.count_nonzero(blob)))
            # A hole may be in the shade, but is no part.
            free[around][window] &= ~solid(blob)
    for window, blob in plateaus(contrast.full, free, contrast.floor(contrast.full), least, blur):
        found.append(Outlined(blob, window, contrast))
        measures.append((float(background.median(levels[window][blob])), np.count_nonzero(blob)))
    if search.min_area is not None or not (usual := [m for m in measures if m[1] >= least]):
        return found
    stains = (np.array(measures) < SMUDGE * background.median(np.array(usual).T)).all(axis=1)
    return [replace(each, stain=bool(stain)) for each, stain in zip(found, stains, strict=True)]
