"""The paper's filter settings (section 5.1) and acceptance radii (equations 15 to 17)."""

from dataclasses import dataclass

import numpy as np

from ..bank import Comparator
from ..descriptor.method import HALF_TURN, UNKNOWN, Method
from ..formats import BYTE, Array

MISSES = 2
LONE_RADIUS = 20
"""For a template that has nothing to measure against: about the sampling noise of one shape."""


@dataclass(frozen=True)
class Etas:
    """The weights of equation 17, with the paper's values."""

    other: float = 1
    unknown: float = 0.5
    same: float = 1


def deviations(descriptors: Array, labels: Array) -> Array:
    """Each feature's standard deviation over the known shapes."""
    return descriptors["features"][labels != UNKNOWN].std(axis=0)


def filter_settings(
    method: Method, limits: Array, misses: int = MISSES, margin: int = 0, **check: int
) -> Array:
    return method.settings(
        thresholds=BYTE.saturate(np.ceil(limits))[None],
        misses=misses,
        margin=margin,
        **{"references": 0, "upright": HALF_TURN, "least": 0} | check,
    )


def neighbours(
    method: Method,
    centres: Array,
    own: Array,
    samples: Array,
    labels: Array,
    settings: Array | None,
) -> Array:
    """The nearest sample of another class, the nearest unknown one and the farthest of the same
    class, as [centre, 3] in plain (not squared) distance. An empty set is infinitely far."""
    found = np.empty((len(centres), 3))
    none = method.distance.high
    unknown = labels == UNKNOWN
    for part, table in Comparator(method, samples, settings).slices(centres):
        same = own[part, None] == labels
        found[part, 0] = table.min(axis=1, where=~same & ~unknown, initial=none)
        found[part, 1] = table.min(axis=1, where=unknown, initial=none)
        found[part, 2] = table.max(axis=1, where=same & (table != none), initial=0)
    found[found == none] = np.inf
    # A template that is alone in its class has only met itself.
    found[found[:, 2] == 0, 2] = np.inf
    return method.length(found)


def paper_radii(
    method: Method,
    centres: Array,
    own: Array,
    samples: Array,
    labels: Array,
    settings: Array,
    vigilance: float = 1,
    etas: Etas = Etas(),
) -> Array:
    """Equation 17 for `centres` of the classes `own`, in the bank's unit of distance.

    It is always finite: where the filter leaves no neighbour at all, the filter is left out, and
    where there still is none, LONE_RADIUS stands in. A region stops just short of the sample of
    another class that bounds it. Zero remains possible, and accepts only an exact match.
    """
    weights = np.array([etas.other, etas.unknown, etas.same])
    bounds = neighbours(method, centres, own, samples, labels, settings) * weights
    lone = np.isinf(bounds).all(axis=1)
    bounds[lone] = neighbours(method, centres[lone], own[lone], samples, labels, None) * weights
    bounds[np.isinf(bounds).all(axis=1), 2] = LONE_RADIUS
    bounds = np.round(method.as_distance(vigilance * bounds), 6)
    return method.radius.saturate(np.floor((bounds - [1, 0, 0]).min(axis=1))).astype(np.int64)
