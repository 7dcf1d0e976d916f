"""Directional convolution: the four 5x5 kernels of the paper's pseudocode."""

import numpy as np

from ..formats import SIDE, Array, Format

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
_PITCH = SIDE + 2 * BORDER
_TAPS = [
    [
        (row * _PITCH + column, np.add if kernel[row, column] > 0 else np.subtract)
        for row, column in np.argwhere(kernel).tolist()
    ]
    for kernel in KERNELS
]


def edges(windows: Array) -> Array:
    """Absolute responses, as [shape, direction, row, column], with zeros around the window."""
    # With all the padded rows laid end to end, each tap is one long slice.
    padded = np.zeros((len(windows) + 1, _PITCH, _PITCH), np.int8)
    padded[:-1, BORDER:-BORDER, BORDER:-BORDER] = windows
    line, length = padded.ravel(), padded[:-1].size
    responses = np.zeros((DIRECTIONS, length), np.int8)
    for response, taps in zip(responses, _TAPS, strict=True):
        for offset, add in taps:
            add(response, line[offset : offset + length], out=response)
    maps = np.abs(responses).view(np.uint8).reshape(DIRECTIONS, -1, _PITCH, _PITCH)
    return np.ascontiguousarray(maps[..., :SIDE, :SIDE].swapaxes(0, 1))
