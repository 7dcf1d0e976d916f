"""The radii of `robust`: equation 17 made safe for a user who has shown no unknown shapes.

The constants were calibrated on held-out classes and held-out views: see docs/training.md.
"""

from functools import cache

import numpy as np

from ..bank import Comparator
from ..descriptor.chain import describe
from ..descriptor.method import HALF_TURN, ROBUST, turn_size
from ..formats import Array
from ..synthetic.shapes import background
from .pool import turned

BACKGROUND = 3000
NEIGHBOURS = 5
CLEARANCE = 180
"""The typical mean distance from a template to the NEIGHBOURS nearest shapes of other kinds."""
RADIUS = 135
"""At that clearance."""
GROWTH = 0.6
"""The power of the clearance by which the radius grows."""
NARROWEST, WIDEST = 70, 145
"""Clean views of one shape differ by up to the first, from sampling alone."""
ETA = 0.85
"""No region goes further than this share of the way to the views of other taught shapes."""


@cache
def _background() -> Array:
    return describe(ROBUST, background(BACKGROUND, np.random.default_rng(0)))


def open_radii(templates: Array) -> Array:
    """The radii if nothing else had been taught."""
    return _by_clearance(_generated(templates))


def robust_radii(
    templates: Array, samples: Array, vigilance: float, settings: Array, cleared: Array
) -> Array:
    """A simple shape has many look-alikes and gets a small radius; an intricate one a large one.

    Generated background shapes tell which is which. They only slow the growth of a radius, since
    one of them may be the very shape that is taught. Taught shapes are a hard limit, except for
    those that are `cleared`, as [label, example], and those that are not upright.
    """
    pictures = samples[samples["real"]]
    upright = int(settings["upright"][0])
    taught = _nearest(templates, np.concatenate([samples, turned(pictures)]), cleared, upright)
    radius = _by_clearance(np.hstack([taught, _generated(templates)]))
    limit = np.minimum(
        ETA * taught.mean(axis=1), _nearest(templates, pictures, cleared, upright).min(axis=1) - 1
    )
    return ROBUST.radius.saturate(vigilance * np.minimum(radius, limit)).astype(np.int64)


def _by_clearance(distances: Array) -> Array:
    clearance = np.sort(distances, axis=1)[:, :NEIGHBOURS].mean(axis=1)
    return np.clip(RADIUS * (clearance / CLEARANCE) ** GROWTH, NARROWEST, WIDEST)


def _generated(templates: Array) -> Array:
    return _nearest(templates, np.concatenate([_background(), turned(_background())]))


def _nearest(
    templates: Array, others: Array, cleared: Array | None = None, upright: int = HALF_TURN
) -> Array:
    """The distances of the NEIGHBOURS nearest `others`."""
    none = ROBUST.distance.high
    found = np.full((len(templates), NEIGHBOURS), none)
    count = min(NEIGHBOURS, len(others))
    for part, table in Comparator(ROBUST, others).slices(templates):
        if cleared is not None:
            table[cleared[templates["label"][part]][:, others["origin"]]] = none
        if upright < HALF_TURN:
            table[turn_size(templates["angle"][part, None] - others["angle"]) > upright] = none
        found[part, :count] = np.partition(table, count - 1, axis=1)[:, :count]
    return found
