"""Gets the best angle out of a picture, even if only a small mark or the long axis tells it."""

from functools import lru_cache

import numpy as np

from ..check.choice import choose
from ..check.fan import fan, spokes
from ..check.overlay import overlay, rings, shifted
from ..check.records import SCALE, TURN_PER_RAY
from ..descriptor.chain import stances_of
from ..descriptor.method import HALF_TURN, TURN
from ..descriptor.pose import LONG
from ..formats import Array
from ..synthetic.views import view
from .portraits import Portrait, steps
from .symmetry import symmetry
from .tolerances import TIGHT

FAINT, FLAT = 50, 12
"""Mismatches that a shift of two rays adds. Below the first, the scale needs care. Below the
second, the long axis tells it better, if there is one: an ellipse is a plain disc in the window."""
VIEWS, TILT = 48, 10
SCALES = 6
"""Tried, from the smallest that takes in the pictures."""
FAR = 3 * TURN_PER_RAY
"""No error counts for more."""


def best_scale(portraits: list[Portrait]) -> int:
    """A ring that runs along the outline drowns a faint mark in noise. Another scale avoids it."""
    least = max(portrait.scale for portrait in portraits)
    faint = [each for each in portraits if _rise(each, least) < FAINT and _symmetry(each)]

    def scatter(scale: int) -> float:
        errors = (_errors(portrait, scale) for portrait in faint)
        return sum(np.mean(np.square(each - np.median(each))) for each in errors)

    return min(range(least, min(least + SCALES, SCALE.high + 1)), key=scatter)


def aim(portrait: Portrait, scale: int, header: Array) -> None:
    """Set a header's `axial`, or take from its angle the error that all views share."""
    rise = _rise(portrait, scale)
    if rise < FLAT and portrait.stances["elongation"] >= LONG:
        header["axial"] = 1
    elif _symmetry(portrait):
        header["angle"] = header["angle"] - round(np.median(_errors(portrait, scale))) & TURN.high


def _rise(portrait: Portrait, scale: int) -> float:
    fans, inside = portrait.fans(scale), portrait.inside(scale)
    before, at, after = (np.count_nonzero(spokes(fans, shift) != inside) for shift in (-2, 0, 2))
    return (before + after) / 2 - at


def _symmetry(portrait: Portrait) -> int:
    return symmetry(portrait, portrait.scale, TIGHT)


@lru_cache(maxsize=32)
def _views(portrait: Portrait) -> tuple[Array, Array, Array]:
    random = np.random.default_rng(0)
    views = [view(portrait.mask, random, TILT, damage=0) for _ in range(VIEWS)]
    masks, degrees = map(np.array, zip(*views, strict=True))
    return masks, stances_of(masks), degrees / 180 * HALF_TURN


def _errors(portrait: Portrait, scale: int) -> Array:
    masks, stances, turns = _views(portrait)
    fans = shifted(fan(masks, stances, np.full(VIEWS, scale)))
    planes = portrait.inside(scale), portrait.depths(scale) > steps(TIGHT)
    fits = overlay(fans, *(rings(plane)[None] for plane in planes))
    headers = np.repeat(portrait.header(TIGHT), VIEWS)
    choices, _ = choose(fits, headers, stances, np.zeros(VIEWS, int), HALF_TURN)
    period = 2 * HALF_TURN / _symmetry(portrait)
    return np.clip((choices["angle"] - turns + period / 2) % period - period / 2, -FAR, FAR)
