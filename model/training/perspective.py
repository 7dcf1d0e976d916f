"""Where the points of a fan land on a part that a tilted camera sees.

The window takes up the squeeze of a tilt, but not that the near end of the part looks larger than
the far one. That moves some points of the fan by a pixel or more, and others hardly at all.
"""

import numpy as np

from ..formats import Array

KEYSTONE = 0.1
"""The far end of a part is this much further from the camera than the near end: a tilt of 18
degrees at three lengths' distance. The tolerance takes up some more."""
DIRECTIONS = 12


def wandered(mask: Array, length: float, points: Array) -> Array:
    """For a tilt in each direction, the places in the mask that the fan of such a view would sample
    instead of the `points`. Takes [point, 2] and gives [direction, point, 2], as row and column."""
    pixels = np.argwhere(mask).astype(float)
    centre = pixels.mean(axis=0)
    pixels -= centre
    turns = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    slopes = KEYSTONE / length * np.stack([np.cos(turns), np.sin(turns)], axis=1)[..., None]

    nearness = 1 / (1 + pixels @ slopes)
    areas = nearness**3 / (nearness**3).sum(axis=1, keepdims=True)
    seen = pixels * nearness
    middles = areas.mT @ seen
    seen -= middles
    weighted = (seen * areas).mT
    spread = weighted @ seen
    whiten = _power(pixels.T @ pixels / len(pixels), -0.5)
    # The turn between the two windows at which the part fits itself best.
    left, _, right = np.linalg.svd(_power(spread, -0.5) @ weighted @ pixels @ whiten)
    sampled = (points - centre) @ whiten @ (left @ right).mT @ _power(spread, 0.5) + middles
    # Only the points far outside the mask come near the horizon.
    return sampled / np.maximum(1 - sampled @ slopes, 0.5) + centre


def _power(covariance: Array, exponent: float) -> Array:
    """Of the covariance of pixels, each of which is a unit square."""
    values, vectors = np.linalg.eigh(covariance + np.eye(2) / 12)
    return vectors * values[..., None, :] ** exponent @ vectors.mT
