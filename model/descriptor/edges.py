"""Directional convolution: the four 5x5 kernels of the paper's pseudocode."""

import numpy as np

from ..formats import Array, Format
from .shortcuts import Correlation

_HORIZONTAL = np.outer([0, 1, 0, -1, 0], [1, 1, 1, 1, 1])
_FALLING = np.array(
    [
        [0, 1, 0, 0, 0],
        [-1, 0, 1, 1, 0],
        [0, -1, 0, 1, 0],
        [0, -1, -1, 0, 1],
        [0, 0, 0, -1, 0],
    ]
)
KERNELS = np.stack([np.rot90(_HORIZONTAL), _HORIZONTAL, np.rot90(_FALLING), _FALLING])
"""For vertical, horizontal, rising and falling edges: the order of every edge map."""
DIRECTIONS = len(KERNELS)
BORDER = 2
RESPONSE = Format(0, 5)
_CORRELATION = Correlation(KERNELS)


def edges(windows: Array) -> Array:
    """Absolute responses, as [shape, direction, row, column], with zeros around the window."""
    return _CORRELATION(windows)
