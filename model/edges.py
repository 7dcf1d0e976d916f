"""Directional convolution: the four 5x5 kernels of the paper's pseudocode."""

import numpy as np

from .formats import SIDE, Array, Format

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


def edges(windows: Array) -> Array:
    """Absolute responses, as [shape, direction, row, column], with zeros around the window."""
    count, pitch = len(windows), SIDE + 2 * BORDER
    # With the padded rows laid end to end, each tap is one long slice.
    padded = np.zeros((count, pitch + 1, pitch), np.int8)
    padded[:, BORDER : BORDER + SIDE, BORDER : BORDER + SIDE] = windows
    line = padded.reshape(count, (pitch + 1) * pitch)
    responses = np.zeros((count, DIRECTIONS, SIDE * pitch), np.int8)
    for direction, row, column in np.argwhere(KERNELS):
        tap = line[:, row * pitch + column :][:, : SIDE * pitch]
        if KERNELS[direction, row, column] > 0:
            responses[:, direction] += tap
        else:
            responses[:, direction] -= tap
    return np.abs(responses.reshape(count, DIRECTIONS, SIDE, pitch)[..., :SIDE]).view(np.uint8)
