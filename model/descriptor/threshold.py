"""Max-select soft threshold: equation 12, made continuous, with the tolerance b = 2."""

import numpy as np

from ..formats import Array, Format
from .edges import RESPONSE

STRENGTH = Format(0, 2 * RESPONSE.high, fraction=1)


def soft_threshold(responses: Array) -> Array:
    """max(0, t(x - t + 2) / 2) as STRENGTH, where t is the pixel's strongest response.

    The strongest direction keeps t, one that is weaker by 1 gets t / 2, and the rest get 0.
    """
    strongest = responses.max(axis=1, keepdims=True)
    return strongest * (np.maximum(responses + 2, strongest) - strongest)
