"""The radii of `robust`: equation 17 made safe for a user who has shown no unknown shapes.

The constants were calibrated on held-out classes and held-out views: see docs/training.md.
"""

from functools import cache

import numpy as np

from ..bank import Comparator
from ..descriptor.chain import describe
from ..descriptor.method import ROBUST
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


def robust_radii(templates: Array, samples: Array, vigilance: float) -> Array:
    """A simple shape has many look-alikes and gets a small radius; an intricate one a large one.

    Generated background shapes tell which is which. They only slow the growth of a radius, since
    one of them may be the very shape that is taught. Taught shapes are a hard limit.
    """
    pictures = samples[samples["real"]]
    unknown = _background()
    taught = _nearest(templates, np.concatenate([samples, turned(pictures)]), labelled=True)
    generated = _nearest(templates, np.concatenate([unknown, turned(unknown)]), labelled=False)
    clearance = np.sort(np.hstack([taught, generated]), axis=1)[:, :NEIGHBOURS].mean(axis=1)
    radius = np.clip(RADIUS * (clearance / CLEARANCE) ** GROWTH, NARROWEST, WIDEST)
    limit = np.minimum(
        ETA * taught.mean(axis=1), _nearest(templates, pictures, labelled=True).min(axis=1) - 1
    )
    return ROBUST.radius.saturate(vigilance * np.minimum(radius, limit)).astype(np.int64)


def _nearest(templates: Array, others: Array, *, labelled: bool) -> Array:
    """The distances of the NEIGHBOURS nearest `others`; if they are labelled, of other classes."""
    none = ROBUST.distance.high
    found = np.full((len(templates), NEIGHBOURS), none)
    count = min(NEIGHBOURS, len(others))
    labels = np.ascontiguousarray(others["label"]) if labelled else None
    for part, table in Comparator(ROBUST, others).slices(templates):
        if labels is not None:
            table[templates["label"][part, None] == labels] = none
        found[part, :count] = np.partition(table, count - 1, axis=1)[:, :count]
    return found
