"""Pictures whose numbers are not plain brightness: label masks, deep pictures and hot pixels."""

import numpy as np

from gspped.model.formats import Array

LOW_LABEL = 24
"""Classes and objects are numbered from 1. Nobody draws on black in a level as dark as this."""
VOID = 255
"""Beside such labels, this marks the doubtful band around an object, as in PASCAL VOC."""


def border(picture: Array) -> Array:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def extremes(levels: Array) -> tuple[float, float]:
    """The lowest and the highest level, but not of stray pixels that have most of that range."""
    low, high = float(levels.min()), float(levels.max())
    if min(levels.shape) < 3:
        return low, high
    least = float(_of_blocks(np.maximum, levels).min())
    most = float(_of_blocks(np.minimum, levels).max())
    # A drawing in hairlines has no block of its own, and leaves no range at all.
    return (least, most) if 0 < most - least < (high - low) * 3 / 4 else (low, high)


def _of_blocks(choose: np.ufunc, levels: Array) -> Array:
    """The choice from each block of 3x3 pixels."""
    levels = choose(choose(levels[:-2], levels[1:-1]), levels[2:])
    return choose(choose(levels[:, :-2], levels[:, 1:-1]), levels[:, 2:])


def stretched(levels: Array) -> Array:
    """As bytes. Deep pictures seldom use their whole range, so the high byte may be blank."""
    low, high = extremes(levels)
    return np.rint((levels.clip(low, high) - low) * (255 / (high - low or 1))).astype(np.uint8)


def labelled(pixels: Array) -> Array | None:
    """Where a label mask has any label. None for another kind of picture."""
    labels, rim = pixels[..., 0], border(pixels)
    if 2 * np.count_nonzero(rim) > rim.size:
        return None
    low = (labels >= 1) & (labels <= LOW_LABEL)
    if not low.any() or (pixels != pixels[..., :1]).any():
        return None
    # A label covers an area, while a soft edge or noise has low levels only here and there.
    first = labels == labels[low].min()
    if 2 * np.count_nonzero(first[1:, 1:] & first[:-1, 1:] & first[1:, :-1]) < first.sum():
        return None
    void = labels == VOID
    if void.sum() < low.sum():
        labels = np.where(void, 0, labels)
    # Labels meet the background more than each other, which the steps of a glow do not.
    found = labels != 0
    outer = np.count_nonzero(found[1:] != found[:-1])
    return found if np.count_nonzero(labels[1:] != labels[:-1]) <= 2 * outer else None
