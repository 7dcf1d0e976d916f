"""How far a YCbCr pixel is from the background."""

import numpy as np

from ..formats import BYTE, FLAG, Array, Format, Record, round_shift

CELL = 128
"""Pixels along the side of a square that has one background."""
GRID = 16
"""Cells along either side of the grid."""
NEUTRAL = 128
"""The chroma of grey."""
SLOPE = Format(-4095, 4095, fraction=8)
BACKDROP = Record(y=BYTE, cb=SLOPE, cr=SLOPE, vivid=FLAG)
"""The background of a cell: its luma, its chroma for each level of luma, and whether it has enough
colour to tell a shadow from a grey part."""


def distance(pixels: Array, backdrop: Array, lenient: bool = False) -> Array:
    """A shadow scales luma and chroma alike, so the chroma that is expected falls with the luma.
    On a vivid background it then costs nothing until it takes half of the light.

    More light is expected to bring more chroma only if this is `lenient`. Otherwise it counts as a
    glint, and belongs to a part.
    """
    y, *chromas = np.moveaxis(pixels, -1, 0).astype(np.int32, order="C")
    usual, vivid, *slopes = (backdrop[name].astype(np.int32) for name in ("y", "vivid", "cb", "cr"))
    lit = np.minimum(y, usual)
    off_colour = sum(
        abs(chroma - NEUTRAL - round_shift(slope * (y if lenient else lit), SLOPE.fraction))
        for chroma, slope in zip(chromas, slopes, strict=True)
    )
    off_level = (y - lit >> vivid) + np.maximum((usual >> vivid) - y, 0)
    return np.minimum(2 * off_colour + off_level, BYTE.high).astype(np.uint8)


def distances(frame: Array, grid: Array) -> Array:
    """Of each pixel, from the BACKDROP of its cell."""
    levels = np.empty(frame.shape[:2], np.uint8)
    for row, column in np.ndindex(cells(*levels.shape)):
        cell = np.s_[row * CELL : (row + 1) * CELL, column * CELL : (column + 1) * CELL]
        levels[cell] = distance(frame[cell], grid[row, column])
    return levels


def cells_of(samples: Array, row_step: int, column_step: int) -> Array:
    """The number of the cell of each of a frame's samples."""
    rows, columns = np.ogrid[: samples.shape[0], : samples.shape[1]]
    return rows * row_step // CELL * GRID + columns * column_step // CELL


def cells(height: int, width: int) -> tuple[int, int]:
    """The rows and columns of the grid that a frame reaches."""
    return -(-height // CELL), -(-width // CELL)
