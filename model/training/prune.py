"""Thinning out the representative set: section 6."""

import numpy as np

from ..bank import Comparator
from ..descriptor.method import Method
from ..formats import Array

BISECTIONS = 10


def prune(method: Method, templates: Array, cutoff: float, crowded_first: bool = True) -> Array:
    """Indices of the templates that stay: each one removes those of its class that lie within
    `cutoff` times its radius (equations 20 and 21). A cutoff of 0 keeps all."""
    if cutoff == 0:
        return np.arange(len(templates))
    kept = []
    for label in np.unique(templates["label"]):
        members = np.flatnonzero(templates["label"] == label)
        own = templates[members]
        reach = np.maximum(own["radius"], 1) * method.as_distance(cutoff)
        compare = Comparator(method, own)
        cover = np.concatenate(
            [(table <= reach[part, None]).sum(axis=1) for part, table in compare.slices(own)]
        )
        queued = np.ones(len(own), bool)
        for index in np.argsort(-cover if crowded_first else cover, kind="stable"):
            if queued[index]:
                kept.append(members[index])
                queued &= compare(own[index : index + 1])[0] > reach[index]
    return np.sort(kept)


def prune_to(method: Method, templates: Array, capacity: int, cutoff: float = 0) -> Array:
    """Prune with `cutoff`, or as little more as leaves at most `capacity` templates.

    The capacity must allow one template for each class.
    """
    low = high = cutoff
    while len(kept := prune(method, templates, high)) > capacity:
        low, high = high, max(2 * high, 0.5)
    for _ in range(BISECTIONS if low < high else 0):
        middle = (low + high) / 2
        if len(trial := prune(method, templates, middle)) > capacity:
            low = middle
        else:
            high, kept = middle, trial
    return kept
