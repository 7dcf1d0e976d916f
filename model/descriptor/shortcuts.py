"""Fast ways to do plain things in NumPy, kept apart so that the stages read like the paper.

Each gives exactly what its plain form gives, and the tests hold it to that.
"""

from collections.abc import Callable

import numpy as np

from ..formats import SIDE, Array, parts

CACHED = 32
"""Shapes whose pixels are worked on at once: few enough for their maps to stay in the cache."""
CELL = 4
"""The side of a cell. `cell_sums` relies on its row filling a 32-bit word."""
SINGLE_PRECISION = 1 << 24
"""Integers up to this size are exact in single precision."""


def few_at_a_time(stage: Callable[..., Array], *batches: Array) -> Array:
    """`stage(*batches)`, for a stage that treats each shape by itself."""
    if len(batches[0]) <= CACHED:
        return stage(*batches)
    pieces = parts(len(batches[0]), CACHED)
    return np.concatenate([stage(*(batch[few] for batch in batches)) for few in pieces])


class SeparableSums:
    """For each k, the sum of `across[x, k] * down[y, k]` over the set pixels of each image."""

    def __init__(self, across: Array, down: Array) -> None:
        # Floating point holds these sums exactly, and multiplies much faster than integers.
        single = np.abs(across).sum(axis=0).max() <= SINGLE_PRECISION
        self.across, self.down = across.astype(np.float32 if single else float), down.astype(float)

    def __call__(self, images: Array) -> Array:
        # A product for each image. BLAS would give one large product to threads, which makes it
        # several times slower on a busy computer.
        return few_at_a_time(
            lambda few: np.einsum("nyk,yk->nk", few @ self.across, self.down), images
        )


def pixels_at(images: Array, x: Array, y: Array) -> Array:
    """`images[n, y, x]` for the 32-bit positions of each image n, and False outside the image."""
    inside = (x | y).view(np.uint32) < SIDE
    places = y * SIDE
    places += x
    places += np.arange(len(images), dtype=np.int32)[:, None, None] * (SIDE * SIDE)
    inside &= images.take(places, mode="clip")
    return inside


class Correlation:
    """The absolute response of each image to each square kernel of -1, 0 and 1, with zeros around
    the image, as [image, kernel, row, column]."""

    def __init__(self, kernels: Array) -> None:
        self.border = kernels.shape[1] // 2
        self.pitch = SIDE + 2 * self.border
        self.taps = [
            [
                (row * self.pitch + column, np.add if kernel[row, column] > 0 else np.subtract)
                for row, column in np.argwhere(kernel).tolist()
            ]
            for kernel in kernels
        ]

    def __call__(self, images: Array) -> Array:
        # With all the padded rows laid end to end, each tap is one long slice.
        border, pitch = self.border, self.pitch
        padded = np.zeros((len(images) + 1, pitch, pitch), np.int8)
        padded[:-1, border:-border, border:-border] = images
        line, length = padded.ravel(), padded[:-1].size
        responses = np.zeros((len(self.taps), length), np.int8)
        for response, taps in zip(responses, self.taps, strict=True):
            for offset, add in taps:
                add(response, line[offset : offset + length], out=response)
        maps = np.abs(responses).view(np.uint8).reshape(len(self.taps), -1, pitch, pitch)
        return np.ascontiguousarray(maps[..., :SIDE, :SIDE].swapaxes(0, 1))


def cell_sums(maps: Array) -> Array:
    """The sum of each cell of each map of bytes, with the cells in reading order on the last axis.

    No sum may exceed a byte.
    """
    rows = np.einsum("crx->cx", maps.reshape(-1, CELL, SIDE))
    # Four bytes make a word, and multiplying it by 0x01010101 adds them up in its top byte.
    return (rows.view("<u4") * 0x01010101 >> 24).reshape(*maps.shape[:-2], (SIDE // CELL) ** 2)


def weighted_sums(values: Array, weights: Array) -> Array:
    """`einsum("ndc,dcb->ndb")` of integers whose sums stay within SINGLE_PRECISION."""
    sums = values.swapaxes(0, 1).astype(np.float32) @ weights.astype(np.float32)
    return sums.swapaxes(0, 1).astype(np.int64, order="C")
