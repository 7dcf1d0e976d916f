"""Between a picture and its working copy: shrinking the one, and making shapes from the other."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np

from gspped.model.formats import Array

from .blobs import blobs
from .shapes import Shape
from .viewport import Viewport

WORKING_SIZE = 1700
"""A photograph is shrunk by a whole factor until its longer side is within this."""


def shrunk(pixels: Array, factor: int | None = None) -> tuple[Array, int]:
    """By a whole factor, which is by default the one for WORKING_SIZE."""
    factor = min(factor or -(-max(pixels.shape) // WORKING_SIZE), *pixels.shape[:2])
    height, width = pixels.shape[0] // factor, pixels.shape[1] // factor
    whole = pixels[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), factor


def placed(
    viewport: Viewport, blob: Array, left: int, top: int, unmended: Array | None = None, **more: Any
) -> Shape:
    """From a window with its corner at `left` and `top`, in searched pixels."""
    x, y, width, height = cv2.boundingRect(blob.view(np.uint8))
    tight, box = (
        np.s_[y : y + height, x : x + width],
        viewport.box(left + x, top + y, width, height),
    )
    more |= {"unmended": None if unmended is None else unmended[tight], "viewport": viewport}
    return Shape(blob[tight], box, viewport.margin(box) <= viewport.rim, **more)


def all_placed(viewport: Viewport, found: Array, least: float) -> Iterator[Shape]:
    """The separate areas of at least so many of the picture's pixels."""
    for (rows, columns), blob in blobs(found, least / viewport.factor**2):
        yield placed(viewport, blob, columns.start, rows.start)


def part_of(shape: Shape, blob: Array, left: int, top: int, unmended: Array | None = None) -> Shape:
    """From a window of its silhouette."""
    x, y = shape.viewport.corner(shape.box)
    return placed(shape.viewport, blob, x + left, y + top, unmended)


def joined(shapes: Sequence[Shape]) -> Shape:
    """Several shapes of one picture as one."""
    viewport = shapes[0].viewport
    corners = np.array([viewport.corner(shape.box) for shape in shapes])
    origin = corners.min(axis=0)
    ends = corners + [shape.silhouette.shape[::-1] for shape in shapes] - origin
    whole, crisp = np.zeros((2, *ends.max(axis=0)[::-1]), bool)
    for shape, (x, y), (right, bottom) in zip(shapes, corners - origin, ends, strict=True):
        whole[y:bottom, x:right] |= shape.silhouette
        crisp[y:bottom, x:right] |= shape.crisp
    return placed(viewport, whole, int(origin[0]), int(origin[1]), crisp)
