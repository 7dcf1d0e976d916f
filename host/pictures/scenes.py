"""Separate objects on a plain background."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np

from gspped.model.formats import Array

from . import background, dust, outlines, silhouettes
from .blobs import blobs
from .pieces import Pieces
from .shapes import Search, Shape

WORKING_SIZE = 1700
"""A photograph is shrunk by a whole factor until its longer side is within this."""
SHEET = 4
SHEET_SIZE = 200
"""A silhouette with SHEET scattered parts, and larger than this, is a sheet of objects."""


@dataclass(frozen=True)
class _Viewport:
    """Where the searched pixels lie in the picture."""

    left: int
    top: int
    size: tuple[int, ...]
    """Rows and columns."""
    factor: int = 1
    rim: int = 0
    """What comes this near to the edge counts as cut."""

    def shape(
        self, blob: Array, left: int, top: int, others: Callable[[], Iterable[Array]] = tuple
    ) -> Shape:
        x, y, width, height = cv2.boundingRect(blob.view(np.uint8))
        tight, left, top = blob[y : y + height, x : x + width], left + x, top + y
        cut = min(left, top, self.size[0] - top - height, self.size[1] - left - width) <= self.rim
        scale = self.factor
        box = self.left + left * scale, self.top + top * scale, width * scale, height * scale
        return Shape(tight, box, cut, others=others)

    def shapes(self, found: Array, least: float) -> Iterator[Shape]:
        for (rows, columns), blob in blobs(found, least / self.factor**2):
            yield self.shape(blob, columns.start, rows.start)


def segment(pixels: Array, search: Search) -> Iterable[Shape]:
    """The objects in any order, cut ones included."""
    part, left, top = search.crop(pixels)
    least = search.least_area(pixels)
    if silhouettes.is_blank(part):
        return []
    if part.dtype == bool or (search.threshold is None and silhouettes.is_two_tone(part)):
        found = silhouettes.silhouette(part, search.polarity, scene=True)
        found = dust.without_pepper(found, Pieces.of(found))
        return _Viewport(left, top, found.shape).shapes(found, least)

    rows, columns = background.inside_bars(part)
    small, factor = _working_copy(part[rows, columns])
    # The last pixels of a frame are often darkened, which parts a cut object from the edge.
    rim = outlines.blur_width(small)
    viewport = _Viewport(left + columns.start, top + rows.start, small.shape[:2], factor, rim)
    if search.threshold is not None:
        found = outlines.contrasts(small, search.polarity)[0] > search.threshold
        return viewport.shapes(found, least)
    objects = outlines.outlined(small, search, least / factor**2)
    return (viewport.shape(o.blob, o.left, o.top, o.others) for o in objects)


def taken_apart(shape: Shape, search: Search) -> list[Shape]:
    """A silhouette's separate parts if they are many and small beside the whole; else itself."""
    found = shape.silhouette
    if max(found.shape) <= SHEET_SIZE or found.shape != shape.box[:1:-1]:
        return [shape]
    parts = list(_Viewport(*shape.box[:2], found.shape).shapes(found, search.least_area(found)))
    if len(parts) < 2:
        return [shape]
    extent = max(cv2.boundingRect(found.view(np.uint8))[2:])
    spans = [max(part.box[2:]) for part in parts]
    if len(parts) >= SHEET and max(spans) < extent / 2:
        return search.chosen([replace(parts[0], specks=shape.specks), *parts[1:]])
    return [replace(shape, parts=sum(span > max(spans) / 2 for span in spans))]


def _working_copy(pixels: Array) -> tuple[Array, int]:
    factor = min(-(-max(pixels.shape) // WORKING_SIZE), *pixels.shape[:2])
    height, width = pixels.shape[0] // factor, pixels.shape[1] // factor
    whole = pixels[: height * factor, : width * factor]
    small = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    if small.ndim == 2:
        small = cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
    return cv2.GaussianBlur(small, (3, 3), 0), factor
