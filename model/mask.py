"""The one rule that brings a silhouette of any size into a 64x64 mask, and the mask's bytes."""

import numpy as np

from .formats import SIDE, Array

MASK_BYTES = SIDE * SIDE // 8


def fit(silhouette: Array) -> Array:
    """Crop a boolean image to its shape, shrink it if needed, and put it at the top left.

    Shrinking builds two planes, each an OR over the shape's runs in any order: `sampled` has the
    cells whose centre is in the shape, and `touched` those that hold any of it. The first keeps
    the width of thick parts true but can miss thin ones, so the second fills in wherever no solid
    2x2 block of the first is next door.
    """
    mask = np.zeros((SIDE, SIDE), bool)
    (rows,), (columns,) = silhouette.any(1).nonzero(), silhouette.any(0).nonzero()
    if not len(rows):
        return mask
    shape = silhouette[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    (height, width), size = shape.shape, max(shape.shape)
    if size <= SIDE:
        mask[:height, :width] = shape
        return mask

    # Pixel p lies in cell p * SIDE // size.
    starts = -(-np.arange(SIDE + 1) * size // SIDE)
    centres = (2 * np.arange(SIDE) + 1) * size // (2 * SIDE)
    touched = _any_rows(_any_rows(shape, starts).T, starts).T
    mask[: len(touched), : touched.shape[1]] = touched
    points = shape[centres[centres < height]][:, centres[centres < width]]
    sampled = np.zeros((SIDE + 4, SIDE + 4), bool)
    sampled[2 : 2 + len(points), 2 : 2 + points.shape[1]] = points

    solid = sampled[:-1] & sampled[1:]
    solid = solid[:, :-1] & solid[:, 1:]
    near = solid[:-3] | solid[1:-2] | solid[2:-1] | solid[3:]
    near = near[:, :-3] | near[:, 1:-2] | near[:, 2:-1] | near[:, 3:]
    return sampled[2:-2, 2:-2] | mask & ~near


def _any_rows(image: Array, starts: Array) -> Array:
    """The OR of the rows from each start to the next. `reduceat` is slower."""
    count = starts.searchsorted(len(image))
    rows = np.minimum(starts[:count] + np.arange(starts[1])[:, None], starts[1 : count + 1] - 1)
    return image.take(rows, axis=0, mode="clip").any(axis=0)


def pack(masks: Array) -> Array:
    """MASK_BYTES for each mask, row by row, the leftmost pixel in the lowest bit."""
    return np.packbits(masks.reshape(-1, SIDE * SIDE), axis=1, bitorder="little")


def unpack(packed: Array) -> Array:
    return np.unpackbits(packed, axis=1, bitorder="little").view(bool).reshape(-1, SIDE, SIDE)
