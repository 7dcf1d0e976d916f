"""Separate objects on a plain background."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from . import background, silhouettes
from .shapes import Search, Shape

WORKING_SIZE = 1700
"""A photograph is shrunk by a whole factor until its longer side is within this."""
LEAST_SHARE = 1e-4
LEAST_AREA = 50
"""Unless the user says otherwise, what is below either is dust."""
MOST_OBJECTS = 5000
SHEET = 4
"""A picture of two tones with this many scattered parts is a sheet of objects."""
SHADE = 0.3
"""What a loss of brightness counts for beside other changes, since it may be a shadow."""
FAINTEST = 9
"""Levels of contrast that an object has at least..."""
NOISE = 3.5
"""...and multiples of the background's own."""
EDGE_LEVEL = 0.36
"""The share of an object's own contrast at which its outline runs."""
BLUR = 0.003
"""How wide an object's edge may be, as a share of the picture. A shadow's is wider."""
STEP = 1.4
"""Within that width an object's contrast rises by this many times the faintest."""
SHARP = 2.2
"""Or else neighbours along its outline differ by this many times, as on shiny metal."""
CRACK = 0.015
"""A crack is closed if it is within twice this share of its object's length."""
PINHOLE = 0.015
"""A hole below this share of its object is a glint or a mark."""
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
Window = tuple[slice, slice]


def find_objects(pixels: Array, search: Search) -> list[Shape]:
    """From top to bottom, cut ones included."""
    part, left, top = search.crop(pixels)
    if search.threshold is None and silhouettes.is_two_tone(part):
        found = silhouettes.silhouette(part, search.polarity, scene=True)
        return _shapes(found, (left, top), 1, search, _least(pixels, search))
    if part.dtype == bool:
        return find_objects(pixels, replace(search, threshold=None))

    rows, columns = background.inside_bars(part)
    part, left, top = part[rows, columns], left + columns.start, top + rows.start
    factor = min(-(-max(part.shape) // WORKING_SIZE), *part.shape[:2])
    height, width = part.shape[0] // factor, part.shape[1] // factor
    part = part[: height * factor, : width * factor]
    small = cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA)
    if small.ndim == 2:
        small = cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
    least = _least(pixels, search)
    found = _foreground(cv2.GaussianBlur(small, (3, 3), 0), search, least / factor**2)
    return _shapes(found, (left, top), factor, search, least, _blur(found) // 2 + 1)


def taken_apart(shape: Shape, search: Search) -> list[Shape]:
    """A silhouette's separate parts if they are many and small beside the whole; else itself."""
    found = shape.silhouette
    if max(found.shape) <= silhouettes.ICON or found.shape != shape.box[:1:-1]:
        return [shape]
    parts = _shapes(found, shape.box[:2], 1, search, _least(found, search))
    if len(parts) < 2:
        return [shape]
    extent = max(cv2.boundingRect(found.view(np.uint8))[2:])
    spans = [max(part.box[2:]) for part in parts]
    if len(parts) >= SHEET and max(spans) < extent / 2:
        return parts
    return [replace(shape, parts=sum(span > max(spans) / 2 for span in spans))]


def _least(pixels: Array, search: Search) -> float:
    if search.min_area is not None:
        return search.min_area
    return max(LEAST_AREA, LEAST_SHARE * pixels.shape[0] * pixels.shape[1])


def _foreground(pixels: Array, search: Search, least: float) -> Array:
    ground, seen = background.estimate(pixels)
    tint, lift = background.departure(pixels, ground)
    if search.polarity != "auto":
        contrast = np.maximum(lift if search.polarity == "light" else -lift, 0)
    else:
        contrast = cv2.magnitude(tint, np.maximum(lift, -SHADE * lift))
    if search.threshold is not None:
        return contrast > search.threshold

    grain = cv2.resize(contrast, seen.shape[::-1], interpolation=cv2.INTER_NEAREST)[seen]
    floor = max(FAINTEST, NOISE * float(np.median(grain)))
    found = np.zeros(contrast.shape, bool)
    blur = _blur(contrast)
    # Shadows join objects at the floor, and each object has a level of its own above it.
    for window, patch in _patches(contrast > floor, least, margin=blur + 1):
        levels = contrast[window]
        level = max(floor, EDGE_LEVEL * _typical(levels[patch]))
        body = cv2.morphologyEx((patch & (levels > level)).view(np.uint8), cv2.MORPH_CLOSE, CROSS)
        for inner, piece in _patches(body, least, margin=blur + 1):
            sharp = _slope(pixels[window][inner], piece) > SHARP * floor
            if sharp or _step(levels[inner], piece, blur) > STEP * floor:
                found[window][inner] |= _mended(piece)
    return found


def _blur(picture: Array) -> int:
    return max(4, round(BLUR * max(picture.shape)))


def _typical(levels: Array) -> float:
    """The contrast of a patch's object, even if most of the patch is its shadow."""
    some = np.sort(levels[:: 1 + len(levels) // 4000])
    weight = np.cumsum(some)
    return float(some[np.searchsorted(weight, 0.6 * weight[-1])])


def _step(levels: Array, piece: Array, width: int) -> float:
    """By how much the contrast rises from just outside the outline to just inside it."""
    solid = piece.view(np.uint8)
    inner = piece & ~cv2.erode(solid, CROSS, iterations=width).view(bool)
    outer = cv2.dilate(solid, CROSS, iterations=width) > cv2.dilate(solid, CROSS)
    if not inner.any() or not outer.any():
        return 0
    return float(np.median(levels[inner]) - np.median(levels[outer]))


def _slope(pixels: Array, piece: Array) -> float:
    """The usual difference between the neighbours of a pixel on the outline."""
    outline = cv2.morphologyEx(piece.view(np.uint8), cv2.MORPH_GRADIENT, CROSS).view(bool)
    slopes = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, CROSS)[outline].max(axis=1)
    return float(np.median(slopes)) if len(slopes) else 0


def _mended(piece: Array) -> Array:
    """Without the cracks and pinholes that glints, threads and marks leave."""
    reach = min(round(CRACK * max(piece.shape)), 8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
    closed = cv2.morphologyEx(np.pad(piece, reach + 1).view(np.uint8), cv2.MORPH_CLOSE, disc)
    filled = closed[reach + 1 : -reach - 1, reach + 1 : -reach - 1].copy()
    largest = PINHOLE * np.count_nonzero(piece)
    holes = [hole for hole in _outlines(filled, holes=True) if cv2.contourArea(hole) < largest]
    return cv2.drawContours(filled, holes, -1, 1, cv2.FILLED).view(bool)


def _outlines(found: Array, *, holes: bool) -> list[Array]:
    outlines, family = cv2.findContours(found, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    return [line for k, line in enumerate(outlines) if (family[0, k, 3] >= 0) == holes]


def _patches(found: Array, least: float, margin: int = 0) -> Iterator[tuple[Window, Array]]:
    """Each connected area of at least `least` pixels, within a window around it."""
    # Following outlines is several times faster than labelling every pixel.
    found, count = found.view(np.uint8), 0
    for outline in _outlines(found, holes=False):
        x, y, width, height = cv2.boundingRect(outline)
        if width * height < least:
            continue
        left, top = max(0, x - margin), max(0, y - margin)
        window = slice(top, y + height + margin), slice(left, x + width + margin)
        patch, seed = found[window].copy(), (outline.reshape(-1, 2)[0] - (left, top)).tolist()
        if cv2.floodFill(patch, None, seed, 2, flags=8)[0] >= least:
            if (count := count + 1) > MOST_OBJECTS:
                raise GsppedError(f"it has more than {MOST_OBJECTS} objects; raise --min-area")
            yield window, patch == 2


def _shapes(
    found: Array, corner: tuple[int, int], factor: int, search: Search, least: float, rim: int = 0
) -> list[Shape]:
    """What comes within `rim` pixels of the edge counts as cut."""
    shapes = []
    for (rows, columns), patch in _patches(found, least / factor**2):
        x, y, (height, width) = columns.start, rows.start, patch.shape
        cut = min(x, y, found.shape[0] - rows.stop, found.shape[1] - columns.stop) <= rim
        box = corner[0] + x * factor, corner[1] + y * factor, width * factor, height * factor
        shapes.append(Shape(patch, box, cut))
    greatest = np.inf if search.max_area is None else search.max_area
    return sorted((s for s in shapes if s.area <= greatest), key=lambda shape: shape.box[1::-1])
