"""Arrays that a user hands in, checked and made boolean."""

from typing import Any

import numpy as np

from .errors import GsppedError
from .formats import SIDE, Array


def as_silhouette(shape: Any) -> Array:
    """From a two-dimensional array that is zero outside the shape."""
    silhouette = _numbers(shape, "a silhouette")
    if silhouette.ndim != 2:
        raise GsppedError(
            f"a silhouette must have two dimensions, not the shape {silhouette.shape}"
        )
    if silhouette.dtype == bool:
        return silhouette
    inside = silhouette != 0
    if inside.any() and silhouette[inside].min() != silhouette.max():
        raise GsppedError("a silhouette must hold zero and one other value: threshold it first")
    return inside


def as_masks(shapes: Any) -> Array:
    """From any number of such arrays, which have the size of a mask already."""
    masks = _numbers(shapes, "the masks")
    if masks.shape[1:] != (SIDE, SIDE) and masks.shape != (0,):
        raise GsppedError(
            f"the masks must be an array of the shape (count, {SIDE}, {SIDE}), not {masks.shape}"
        )
    if masks.dtype != bool:
        masks = np.array([as_silhouette(mask) for mask in masks], bool)
    return masks.reshape(-1, SIDE, SIDE)


def _numbers(values: Any, what: str) -> Array:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise GsppedError(f"{what} must be an array, with parts of equal size") from error
    if array.dtype.kind not in "biuf":
        raise GsppedError(f"{what} must be an array of booleans or numbers, not of {array.dtype}")
    return array
