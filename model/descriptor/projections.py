"""Projections: each edge map is summed along its own direction into 16 bins.

The maps are first summed over cells of 4x4 pixels. A table then shares each cell between at most
two neighbouring bins, and is all that differs between the methods. In both tables a half-turn of
the window exactly reverses the 16 bins.
"""

import numpy as np

from ..formats import SIDE, Array
from .edges import DIRECTIONS
from .shortcuts import CELL, cell_sums, weighted_sums

CELLS = SIDE // CELL
BINS = 16
ELEMENTS = DIRECTIONS * BINS
FULL_WEIGHT = 4

_Y, _X = np.mgrid[:CELLS, :CELLS] - (CELLS - 1) / 2
_ACROSS = np.stack([_X, _Y, _X + _Y, _X - _Y])
_ALONG = np.stack([_Y, _X, _X - _Y, _X + _Y])


def _triangles(bins: int, pitch: Array | int) -> Array:
    """Linear interpolation between `bins` centres that lie `pitch` cells apart."""
    centres = np.arange(bins) - (bins - 1) / 2
    weights = 1 - np.abs((_ACROSS / np.reshape(pitch, (-1, 1, 1)))[..., None] - centres)
    return (FULL_WEIGHT * np.maximum(weights, 0)).astype(np.int64)


WHOLE_LINES = _triangles(BINS, np.array([1, 1, 2, 2]))
"""`paper`: weights as [direction, cell row, cell column, bin], over the whole window."""

# A cell on the dividing line goes to the half that keeps the table symmetric under a half-turn.
_SECOND_HALF = (np.where(_ALONG == 0, _ACROSS, _ALONG) > 0)[..., None]
HALF_LINES = np.concatenate(
    [_triangles(BINS // 2, 2) * ~_SECOND_HALF, _triangles(BINS // 2, 2) * _SECOND_HALF], axis=-1
)
"""`robust`: 8 bins for each half of the lines, which also tells where along a line an edge is."""


def project(strengths: Array, weights: Array) -> Array:
    """The ELEMENTS weighted sums of each shape, from strengths as bytes."""
    sums = weighted_sums(cell_sums(strengths), weights.reshape(DIRECTIONS, CELLS**2, BINS))
    return sums.reshape(len(strengths), ELEMENTS)


def half_turn(elements: Array) -> Array:
    """The elements of the same windows turned by 180 degrees."""
    return elements[:, np.arange(ELEMENTS) ^ BINS - 1]
