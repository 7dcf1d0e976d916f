"""The two descriptors in floating point, on SciPy, sharing no code with the golden model.

It works on one shape at a time, on pixels and not on cells, and rounds nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage, stats

from gspped.model.formats import Array

N = 64
_HORIZONTAL = np.array([[0] * 5, [1] * 5, [0] * 5, [-1] * 5, [0] * 5], float)
_FALLING = np.array(
    [[0, 1, 0, 0, 0], [-1, 0, 1, 1, 0], [0, -1, 0, 1, 0], [0, -1, -1, 0, 1], [0, 0, 0, -1, 0]],
    float,
)
_Y, _X = np.mgrid[:N, :N] - (N - 1) / 2


class Pose(NamedTuple):
    centre: Array
    """(x, y) in pixels."""
    orientation: float
    """Radians, clockwise on the screen."""
    steps: Array
    """Mask pixels for each window pixel, across and down."""
    features: list[float]


def pose(mask: Array, method: str) -> Pose:
    points = np.argwhere(mask)[:, ::-1].astype(float)
    (minor, major), vectors = np.linalg.eigh(np.cov(points.T, bias=True))
    x, y = vectors[:, 1]
    orientation = np.pi / 2 - (np.pi / 2 - np.arctan2(y, x)) % np.pi
    if method == "robust":
        deviations = np.sqrt(np.array([major, minor]) + 1 / 3)
        elongation = np.log2(deviations[0] / deviations[1])
        return Pose(points.mean(axis=0), orientation, 2 * 2.6 * deviations / N, [elongation])
    turn = _turn(orientation)
    low, high = (points @ turn).min(axis=0), (points @ turn).max(axis=0)
    box = high - low + 1
    eccentricity = np.sqrt(1 - (minor + 1 / 12) / (major + 1 / 12))
    features = [eccentricity, len(points) / box.prod()]
    return Pose(turn @ (low + high) / 2, orientation, np.full(2, box.max() / N), features)


def window(mask: Array, found: Pose) -> Array:
    offsets = _turn(found.orientation) * found.steps @ np.array([_X.ravel(), _Y.ravel()])
    x, y = offsets + found.centre[:, None]
    return ndimage.map_coordinates(mask, [y, x], order=0, mode="grid-constant").reshape(N, N)


def histogram_moments(upright: Array) -> list[float]:
    """Mean, variance, skewness and kurtosis along x, then along y."""
    moments = []
    for coordinates in _X[upright], _Y[upright]:
        shape = stats.skew(coordinates), stats.kurtosis(coordinates, fisher=False)
        moments += [coordinates.mean(), coordinates.var(), *shape]
    return moments


def edge_maps(upright: Array) -> Array:
    kernels = np.rot90(_HORIZONTAL), _HORIZONTAL, np.rot90(_FALLING), _FALLING
    maps = np.abs([ndimage.convolve(upright.astype(float), k, mode="constant") for k in kernels])
    strongest, bound = maps.max(axis=0), 2
    return np.maximum(0, strongest * (maps - strongest + bound) / bound)


def projections(maps: Array, method: str) -> Array:
    """Each map summed along its lines, which are then resized linearly to the bins."""
    lines = (_X, _Y, 4), (_Y, _X, 4), (_X + _Y, _X - _Y, 8), (_X - _Y, _X + _Y, 8)
    sums = []
    for edges, (across, along, pitch) in zip(maps, lines, strict=True):
        if method == "paper":
            parts, centres = [edges], (np.arange(16) - 7.5) * pitch
        else:
            parts, centres = (
                [edges * (1 + side * np.sign(along)) / 2 for side in (-1, 1)],
                (np.arange(8) - 3.5) * 8,
            )
        weights = np.maximum(0, 1 - np.abs(across.reshape(-1, 1) - centres) / np.diff(centres)[0])
        sums += [part.ravel() @ weights for part in parts]
    return np.concatenate(sums)


def vector(mask: Array, method: str) -> Array:
    """What the distance is measured on, in the golden model's units."""
    found = pose(mask, method)
    upright = window(mask, found)
    lean = _X if method == "paper" else _X * (_X**2 + _Y**2)
    if lean[upright].sum() > 0:
        upright = upright[::-1, ::-1]
    sums = projections(edge_maps(upright), method)
    return sums / 4 if method == "paper" else np.append(2 * np.sqrt(sums), 32 * found.features[0])


def _turn(angle: float) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
