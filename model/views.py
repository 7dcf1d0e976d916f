"""Simulated camera views of a silhouette, and the blob noise of the paper's section 8.1."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from .formats import Array
from .mask import fit

TILT = 25
"""Degrees by which a camera may look at the part from the side."""
SIZES = 36, 100
"""Pixels across a view. Anything larger looks the same after shrinking."""
DAMAGE = 0.1
"""The largest share of the area that segmentation adds and removes."""


def rotation(degrees: float) -> Array:
    """Counter-clockwise on the screen, for (row, column) vectors."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def warp(silhouette: Array, matrix: Array, size: float, blur: float = 0) -> Array:
    """Apply a linear map, scale the result to `size` pixels across and photograph it."""
    points = matrix @ np.array(np.nonzero(silhouette))
    low, high = points.min(axis=1), points.max(axis=1)
    scale = size / ((high - low).max() + 1)
    margin = 2 + scale
    inverse = np.linalg.inv(matrix * scale)
    grey = ndimage.affine_transform(
        silhouette.astype(np.float32),
        inverse,
        offset=inverse @ (low * scale - margin),
        output_shape=tuple(np.ceil((high - low) * scale + 2 * margin).astype(int)),
        order=1,
        mode="grid-constant",
    )
    if blur:
        grey = ndimage.gaussian_filter(grey, blur, truncate=2.5)
    # A hairline can fade below the middle grey; a camera's user would lower the threshold.
    return grey >= grey.max() / 2


def blob_noise(silhouette: Array, ratio: float, random: Generator) -> Array:
    """Add and remove discs on the outline. Their areas sum to `ratio` of the shape's."""
    shares = random.dirichlet(np.full(random.integers(1, 6), 3))
    radii = np.sqrt(shares * ratio * silhouette.sum() / np.pi)
    noisy = np.pad(silhouette, int(radii.max()) + 1)
    inner = noisy[:-2, 1:-1] & noisy[2:, 1:-1] & noisy[1:-1, :-2] & noisy[1:-1, 2:]
    outline = np.argwhere(noisy[1:-1, 1:-1] & ~inner) + 1
    rows, columns = np.ogrid[: len(noisy), : noisy.shape[1]]
    for (row, column), radius in zip(random.choice(outline, len(radii)), radii, strict=True):
        noisy[(rows - row) ** 2 + (columns - column) ** 2 < radius**2] = random.random() < 0.5
    return noisy if noisy.any() else silhouette


def view(
    silhouette: Array, random: Generator, tilt: float = TILT, damage: float = DAMAGE
) -> tuple[Array, float]:
    """One random view as a mask, and the degrees by which it is turned counter-clockwise."""
    turn, axis = random.uniform(0, 360, 2)
    squeeze = np.diag([1, np.cos(np.radians(random.uniform(0, tilt)))])
    matrix = rotation(turn + axis) @ squeeze @ rotation(-axis)
    seen = warp(silhouette, matrix, random.uniform(*SIZES), random.uniform(0.2, 0.9))
    return fit(blob_noise(seen, random.uniform(0, damage), random)), turn
