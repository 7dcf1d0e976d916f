"""Pictures whose numbers are not plain brightness: label masks, deep pictures and hot pixels."""

from functools import reduce

import numpy as np

from gspped.model.formats import Array

from .pieces import Pieces

STRAY = 1 / 5
"""Stray pixels that take less than this share of the range still leave its middle between the
shape and the ground."""
LOW_LABEL = 24
"""Classes and objects are numbered from 1. Nobody draws on black in a level as dark as this,
though lossy compression leaves patches of it."""
INNER = 0.6
"""Brighter labels meet each other along less than this share of their outline. The tones of a glow
or a soft edge meet along all of it."""
SCATTERED = 0.2
"""The share of the labels that may be too small or thin to cover an area."""
VOID = 255
"""Beside such labels, this marks the doubtful band around an object, as in PASCAL VOC."""
BAND = 20
"""Pixels of it for each one that meets the background above or below. A thicker area is a label."""


def border(picture: Array) -> Array:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def extremes(levels: Array, noise: float = 0) -> tuple[float, float]:
    """The lowest and highest level, but not of stray pixels if the rest has more than `noise`."""
    low, high = float(levels.min()), float(levels.max())
    if min(levels.shape) < 3:
        return low, high
    least = float(_of_blocks(np.maximum, levels).min())
    most = float(_of_blocks(np.minimum, levels).max())
    slack = STRAY * (high - low)
    if most - least <= noise or max(least - low, high - most) <= slack:
        return low, high
    # A thin line fills no block either, but it is long.
    beyond = Pieces.of((levels < least - slack) | (levels > most + slack))
    return (least, most) if beyond.areas.mean() < 3 * 3 else (low, high)


def _of_blocks(choose: np.ufunc, levels: Array) -> Array:
    """The choice from each block of 3x3 pixels."""
    levels = choose(choose(levels[:-2], levels[1:-1]), levels[2:])
    return choose(choose(levels[:, :-2], levels[:, 1:-1]), levels[:, 2:])


def stretched(levels: Array) -> Array:
    """As bytes. Deep pictures seldom use their whole range, so the high byte may be blank."""
    low, high = extremes(levels)
    return np.rint((levels.clip(low, high) - low) * (255 / (high - low or 1))).astype(np.uint8)


def labelled(pixels: Array) -> Array | None:
    """All that is not black, in a picture of visible, flat tones on black. None for any other."""
    if (tones := _on_black(pixels)) is None or _low(tones).any():
        return None
    return _covered(tones)


def numbered(numbers: Array) -> Array | None:
    """The same for exact numbers, if some of them are labels too low to see."""
    if (tones := _on_black(numbers)) is None or not (low := np.count_nonzero(_low(tones))):
        return None
    void, ground = tones == VOID, tones == 0
    beside = np.count_nonzero(void[1:] & ground[:-1] | void[:-1] & ground[1:])
    return _covered(tones * ~void if np.count_nonzero(void) <= min(low, BAND * beside) else tones)


def _on_black(pixels: Array) -> Array | None:
    """Each pixel's highest channel, if most of the border is black."""
    rim = border(pixels).max(axis=1)
    if 2 * np.count_nonzero(rim) >= len(rim):
        return None
    return reduce(np.maximum, pixels.transpose(2, 0, 1))


def _low(tones: Array) -> Array:
    return (tones >= 1) & (tones <= LOW_LABEL)


def _covered(tones: Array) -> Array | None:
    """Where the tones are not zero, if they lie as labels do."""
    found, highest = tones != 0, tones.max()
    if np.count_nonzero(found) == np.count_nonzero(tones == highest):
        return found
    steps = tones[1:] != tones[:-1]
    outer = np.count_nonzero(found[1:] != found[:-1])
    if highest > LOW_LABEL and np.count_nonzero(steps) - outer > INNER * outer:
        return None
    # A label covers an area, while a soft edge or noise has levels that lie only here and there.
    inside = found[1:, 1:]
    even = ~steps[:, 1:] & (tones[1:, 1:] == tones[1:, :-1])
    kinds = np.unique(tones[1:, 1:][inside], return_inverse=True)[1]
    scattered = (2 * np.bincount(kinds, even[inside]) <= np.bincount(kinds)).tolist()
    return found if sum(scattered) < SCATTERED * len(scattered) else None
