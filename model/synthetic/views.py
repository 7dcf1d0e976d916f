"""Simulated camera views of a silhouette, and the blob noise of the paper's section 8.1."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ..formats import SIDE, Array
from ..mask import fit

TILT = 25
"""Degrees by which a camera may look at the part from the side."""
SIZES = 36, 120
"""Pixels across a view."""
BLURS = 0.2, 1.0
THRESHOLDS = 0.42, 0.56
DAMAGE = 0.1
"""The largest share of the area that segmentation adds and removes."""


def rotation(degrees: float) -> Array:
    """Counter-clockwise on the screen, for (row, column) vectors."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def warp(silhouette: Array, matrix: Array, size: float) -> Array:
    """Apply a linear map and scale the result to `size` pixels across, as grey levels to 1."""
    rows = np.flatnonzero(silhouette.any(axis=1))
    ends = (
        silhouette[rows].argmax(axis=1),
        silhouette.shape[1] - 1 - silhouette[rows, ::-1].argmax(axis=1),
    )
    points = matrix @ np.array([np.tile(rows, 2), np.concatenate(ends)])
    low, high = points.min(axis=1), points.max(axis=1)
    scale = size / ((high - low).max() + 1)
    margin = 1 + scale
    inverse = np.linalg.inv(matrix * scale)
    return ndimage.affine_transform(
        np.pad(silhouette, 1).astype(np.float32),
        inverse,
        offset=inverse @ (low * scale - margin) + 1,
        output_shape=tuple(np.ceil((high - low) * scale + 2 * margin).astype(int)),
        order=1,
    )


def blob_noise(silhouette: Array, ratio: float, random: Generator) -> Array:
    """Add and remove round blobs at the outline, which change `ratio` of the shape's area."""
    shares = random.dirichlet(np.full(random.integers(1, 6), 3))
    sizes = np.rint(shares * ratio * np.count_nonzero(silhouette)).astype(int)
    # A blob on a straight edge changes half of its disc; one in a narrow gap needs more room.
    reaches = np.sqrt(sizes).astype(int) + 1
    noisy = np.pad(silhouette, reaches.max())
    inner = noisy[:-2, 1:-1] & noisy[2:, 1:-1] & noisy[1:-1, :-2] & noisy[1:-1, 2:]
    outline = np.argwhere(noisy[1:-1, 1:-1] & ~inner) + 1
    for size, reach in zip(sizes, reaches, strict=True):
        row, column = outline[random.integers(len(outline))]
        patch = noisy[row - reach : row + reach + 1, column - reach : column + reach + 1]
        offsets = np.arange(-reach, reach + 1) ** 2
        value = random.random() < 0.5
        order = np.argsort(offsets[:, None] + offsets, axis=None, kind="stable")
        patch.flat[order[patch.flat[order] != value][:size]] = value
    return noisy if noisy.any() else silhouette


def view(
    silhouette: Array,
    random: Generator,
    tilt: float = TILT,
    damage: float = DAMAGE,
    upright: float | None = None,
) -> tuple[Array, float]:
    """One random view as a mask, and the degrees by which it is turned counter-clockwise.

    For a model that is `upright` within so many degrees, the turn stays within half of those.
    """
    turn, axis = random.uniform(0, 360, 2)
    if upright is not None:
        turn = (turn / 360 - 0.5) * upright
    squeeze = np.diag([1, np.cos(np.radians(random.uniform(0, tilt)))])
    size = random.uniform(*SIZES)
    # A large view is made at the size that it would be shrunk to, with its blur shrunk as well.
    shrink = min(1, (SIDE - 2) / size)
    grey = warp(silhouette, rotation(turn + axis) @ squeeze @ rotation(-axis), size * shrink)
    grey = ndimage.gaussian_filter(grey, random.uniform(*BLURS) * shrink, radius=1)
    # The threshold follows the contrast, so that a hairline does not vanish altogether.
    seen = grey >= grey.max() * random.uniform(*THRESHOLDS)
    return fit(blob_noise(seen, random.uniform(0, damage), random)), turn
