"""How much each pixel of a photograph stands out from the background."""

from dataclasses import dataclass

import cv2
import numpy as np

from gspped.model.formats import Array

from . import background

SHADE = 0.3
"""What a loss of brightness counts for beside other changes, since it may be a shadow."""
FAINTEST = 9
"""The floor: levels of contrast that an object has at least..."""
NOISE = 3.5
"""...and multiples of the background's own."""
BAND = 1 << 15
"""Pixels compared at once: few enough to stay in the cache."""


@dataclass(frozen=True, eq=False)
class Contrast:
    levels: Array
    full: Array
    """The same, but a loss of brightness counts in full."""
    shaded: Array
    """Where the contrast is mostly a loss of brightness."""
    seen: Array
    """A thumbnail of where the background is."""

    @classmethod
    def of(cls, pixels: Array, polarity: str) -> Contrast:
        ground, seen = background.estimate(pixels)
        levels, full = np.empty((2, *pixels.shape[:2]), np.float32)
        shaded = np.empty(pixels.shape[:2], bool)
        height = 1 + BAND // pixels.shape[1]
        for rows in (slice(top, top + height) for top in range(0, len(pixels), height)):
            tint, lift = background.departure(pixels[rows], ground[rows])
            shade = -SHADE * lift
            if polarity == "auto":
                levels[rows] = cv2.magnitude(tint, np.maximum(lift, shade))
                full[rows] = cv2.magnitude(tint, lift)
            else:
                levels[rows] = full[rows] = np.maximum(lift if polarity == "light" else -lift, 0)
            # No shadow that is broad enough to matter takes two thirds of the light.
            lit = cv2.cvtColor(pixels[rows], cv2.COLOR_RGB2GRAY) > -0.5 * lift
            shaded[rows] = (tint < shade) & lit
        return cls(levels, full, shaded, seen)

    def floor(self, levels: Array) -> float:
        """Of `levels` or of `full`."""
        small = cv2.resize(levels, self.seen.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return max(FAINTEST, NOISE * float(background.median(small[self.seen])))
