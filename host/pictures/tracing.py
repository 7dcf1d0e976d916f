"""The edge of a shape in the picture's own pixels, to a fraction of one."""

import cv2
import numpy as np

from gspped.model.formats import Array
from gspped.model.outline import area_of, loops_of, outline_of

from .blobs import CROSS
from .contrast import FAINTEST
from .shapes import Shape

SMOOTHING = 0.7
"""Pixels of blur, which takes the steps out of an edge and leaves a line of one pixel."""
STRAIGHT = 0.15
"""Pixels by which a stored outline may cut a corner."""
GLOBAL = 1e-3
"""The weight of the whole shape's tone beside the local one. It counts in thin limbs."""


def traced(shape: Shape) -> list[Array]:
    """Its loops, as points x + yj about a pixel apart, where the first pixel's middle is 0."""
    left, top, width, height = shape.box
    band = int(np.ceil(shape.grain.max())) + 1
    pad = 3 * band
    cover = np.pad(cv2.resize(shape.crisp.astype(np.float32), (width, height)), pad)
    if (picture := shape.viewport.picture) is not None:
        rows, columns = (
            np.arange(start - pad, start + count + pad).clip(0, size - 1)
            for start, count, size in zip((top, left), (height, width), picture.shape, strict=False)
        )
        cover = _sharpened(cover, picture[rows[:, None], columns], band)
    cover = cv2.GaussianBlur(cover, (0, 0), SMOOTHING)
    lines, _ = cv2.findContours((cover > 0.5).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return [_on_edge(cover, line.reshape(-1, 2)) + complex(left - pad, top - pad) for line in lines]


def _sharpened(cover: Array, pixels: Array, band: int) -> Array:
    """Within `band` pixels of the outline, how far each is from the tone outside to that inside."""
    solid = (cover > 0.5).view(np.uint8)
    inside = cv2.erode(solid, CROSS, iterations=band)
    outside = 1 - cv2.dilate(solid, CROSS, iterations=band)
    colours = pixels.astype(np.float32) * (255 if pixels.max() <= 1 else 1)
    own, ground = (
        np.array(cv2.mean(colours, side)[: colours.shape[2]])
        for side in (inside if inside.any() else solid, outside)
    )
    axis = (own - ground) / max(np.linalg.norm(own - ground), 1)
    tones = cv2.transform(colours, axis[None])

    def nearby(side: Array, mean: Array) -> Array:
        size, weights = (4 * band + 1,) * 2, side.astype(np.float32)
        total = cv2.blur(tones * weights, size) + GLOBAL * float(mean @ axis)
        return total / (cv2.blur(weights, size) + GLOBAL)

    low = nearby(outside, ground)
    step = nearby(inside, own) - low
    clear = (inside + outside == 0) & (np.abs(step) > FAINTEST)
    return np.divide(tones - low, step, out=cover, where=clear).clip(0, 1)


def _on_edge(cover: Array, pixels: Array) -> Array:
    """The last pixels inside, each moved to where the cover falls to a half."""
    x, y = pixels.T
    here = cover[y, x]
    slope = (cover[y, x + 1] - cover[y, x - 1] + 1j * (cover[y + 1, x] - cover[y - 1, x])) / 2
    size = np.maximum(np.abs(slope), 1e-6)
    return x + 1j * y - slope / size * np.minimum((here - 0.5) / size, 1)


def taught_outline(shape: Shape) -> Array:
    """As a model keeps it."""
    loops = []
    for loop in traced(shape):
        points = np.column_stack([loop.real, loop.imag]).astype(np.float32)
        corners = cv2.approxPolyDP(points, STRAIGHT, True).reshape(-1, 2)
        loops += [corners @ [1, 1j]] * (len(corners) > 2)
    return outline_of(loops)


def filled(outline: Array, size: int) -> Array:
    """The silhouette of a stored outline, with `size` pixels along its longer side."""
    loops, bits = loops_of(outline), 4
    points = np.concatenate(loops)
    scale = (size - 1) / max(points.real.max(), points.imag.max())
    canvas = np.zeros((size, size), np.uint8)
    polygons = [np.column_stack([loop.real, loop.imag]) * scale * 2**bits for loop in loops]
    return cv2.fillPoly(canvas, [p.astype(np.int32) for p in polygons], 1, shift=bits).view(bool)


def piece_areas(outline: Array) -> list[float]:
    """What the outer loop of each of its pieces encloses."""
    return [area for area in map(area_of, loops_of(outline)) if area > 0]
