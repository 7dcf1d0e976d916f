"""Separate objects on a plain background."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from gspped.model.formats import Array

from . import background, dust, outlines, silhouettes
from .contrast import Contrast
from .pieces import Pieces
from .placing import all_placed, placed, shrunk
from .shapes import Search, Shape
from .viewport import Viewport

SHEET = 4
SHEET_SIZE = 200
"""A silhouette with SHEET scattered parts, and larger than this, is a sheet of objects."""
CRUMB = 4
"""Pixels. Anything smaller is noise, even beside a small symbol."""


def segment(pixels: Array, search: Search, finer: float = 1) -> Iterable[Shape]:
    """The objects in any order, cut ones included.

    Stains come as `dust`, and so does what has only the share `finer` of the least area.
    """
    least = search.least_area(pixels)
    for shape in _found(pixels, search, least, min(least, max(CRUMB, finer * least))):
        yield replace(shape, dust=True) if finer < 1 and shape.area < least else shape


def _found(pixels: Array, search: Search, least: float, finest: float) -> Iterable[Shape]:
    part, left, top = search.crop(pixels)
    if silhouettes.is_blank(part):
        return []
    tones = silhouettes.Tones(part)
    if part.dtype == bool or (search.threshold is None and tones.are_two(least)):
        found = tones.silhouette(search.polarity, scene=True)
        found = dust.without_pepper(found, Pieces.of(found))
        return all_placed(Viewport(pixels, left, top, found.shape), found, finest)

    rows, columns = background.inside_bars(part)
    small, factor = shrunk(part[rows, columns])
    if small.ndim == 2:
        small = cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
    small = cv2.GaussianBlur(small, (3, 3), 0)
    # The last pixels of a frame are often darkened, which parts a cut object from the edge.
    rim = outlines.blur_width(small)
    corner = left + columns.start, top + rows.start
    viewport = Viewport(pixels, *corner, small.shape[:2], factor, rim)
    if search.threshold is not None:
        found = Contrast.of(small, search.polarity).levels > search.threshold
        return all_placed(viewport, found, finest)
    objects = outlines.outlined(small, search, least / factor**2, finest / factor**2)
    return (_shape(viewport, each) for each in objects)


def _shape(viewport: Viewport, found: outlines.Outlined) -> Shape:
    def layers() -> Iterator[Shape]:
        return (_shape(viewport, each) for each in found.layers())

    details = {"others": found.others, "layers": layers, "dust": found.stain}
    rows, columns = found.window
    return placed(viewport, found.blob, columns.start, rows.start, found.unmended, **details)


def taken_apart(shape: Shape, search: Search) -> list[Shape]:
    """A silhouette's separate parts if they are many and small beside the whole; else itself."""
    found = shape.silhouette
    if max(found.shape) <= SHEET_SIZE or found.shape != shape.box[:1:-1]:
        return [shape]
    viewport = Viewport(shape.viewport.picture, *shape.box[:2], found.shape)
    parts = list(all_placed(viewport, found, search.least_area(found)))
    if len(parts) < 2:
        return [shape]
    extent = max(cv2.boundingRect(found.view(np.uint8))[2:])
    spans = [max(part.box[2:]) for part in parts]
    if len(parts) >= SHEET and max(spans) < extent / 2:
        return search.chosen([replace(parts[0], specks=shape.specks), *parts[1:]])
    return [replace(shape, parts=sum(span > max(spans) / 2 for span in spans))]
