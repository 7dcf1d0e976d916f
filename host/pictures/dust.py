"""What lies in a picture of a part, but plainly is not the part."""

from dataclasses import replace

import numpy as np

from gspped.model.formats import Array

from .pieces import Pieces
from .shapes import Search, Shape

DUST = 0.02
"""An object within this share of the parts' area is dust. Parts of one kind may differ fivefold in
length and still have twice as much."""
TINY = 2e-4
"""Beside a cut object, which may be the whole table, dust is also below this share of the
picture."""
SPECK = 0.01
"""A detached piece within this share of the largest one's area is no part of a silhouette. The dot
of an i has a tenth of its stem."""
CRUMB, FAR = 0.04, 0.5
"""Nor is one within the share CRUMB, if it lies FAR lengths of the shape away from it."""
NEAR = 0.1
"""If all specks lie within this share of its length, they may be the rest of a thin leg or tip."""
PINHOLE = 4
"""Pixels. Noise flips single pixels, and seldom more neighbours than these."""
PEPPER = 8
"""So many holes of one pixel are noise. Fewer may be what is left of a narrow slit."""


def marked(shapes: list[Shape], pixels: Array, search: Search) -> list[Shape]:
    """The same objects, with `dust` set. A least area from the user takes the place of this."""
    areas = np.sort([shape.area for shape in shapes if not shape.cut]) if len(shapes) > 1 else ()
    if not len(areas) or search.min_area is not None:
        return shapes
    # Weighted by area, so that many specks do not outvote one part.
    weight = np.cumsum(areas)
    usual = areas[np.searchsorted(weight, weight[-1] / 2)]
    largest = max(shape.area for shape in shapes)
    limit = max(DUST * usual, min(DUST * largest, TINY * pixels[..., 0].size))
    return [replace(s, dust=True) if s.area <= limit and not s.cut else s for s in shapes]


def without_specks(shape: Shape, search: Search) -> Shape:
    """A silhouette without the stray pixels that would widen its box and move its axes."""
    specks = _specks(shape.pieces, search)
    if specks.any():
        # What scatters specks over the background also pricks holes in the shape.
        clean = shape.pieces.drawn(~specks) | _pinholes(shape.silhouette, 0)
    else:
        clean = without_pepper(shape.silhouette, shape.pieces)
    return replace(shape, silhouette=clean, specks=int(specks.sum()))


def without_pepper(found: Array, pieces: Pieces) -> Array:
    """With the holes filled that noise has pricked."""
    return found if pieces.holes < PEPPER else found | _pinholes(found, PEPPER)


def _pinholes(found: Array, least: int) -> Array:
    """Where they are, if at least so many are single pixels."""
    holes = Pieces.of(~found)
    noisy = np.count_nonzero(holes.areas == 1) >= least
    return holes.drawn(holes.enclosed & (holes.areas <= PINHOLE) & noisy)


def _specks(pieces: Pieces, search: Search) -> Array:
    if len(pieces.areas) < 2:
        return np.zeros(len(pieces.areas), bool)
    shares, near, far = pieces.areas / pieces.areas.max(), pieces.bounds[:2], pieces.bounds[2:]
    low = near[:, shares > CRUMB].min(axis=1, keepdims=True)
    high = far[:, shares > CRUMB].max(axis=1, keepdims=True)
    away = np.maximum(low - far, near - high).max(axis=0) / (high - low).max()
    specks = (shares <= SPECK) | (away > FAR)
    if search.min_area is not None:
        specks &= pieces.areas < search.min_area
    return specks & (away[specks] > NEAR).any()
