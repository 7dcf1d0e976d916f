"""Groups: classes that the descriptor confuses, and that the check tells apart.

The templates of a group all carry one label, so the search finds the group. The check then tries
every reference in it.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..bank import Comparator
from ..check.records import GROUP_SIZE
from ..descriptor.method import ROBUST, UNKNOWN
from ..formats import Array

CLOSE = 1.6
"""A view is in doubt if another class is less than this much further away than its own. That is
more than the search's margin, since the templates were made from these very views."""
WIDEST = 3.3
"""The tolerance of a class that may join a group. Looser ones need the descriptor's margin."""
OFTEN = 0.005
"""The share of a class's views that may be in doubt."""


def doubts(count: int, templates: Array, clean: Array, settings: Array) -> Array:
    """As [label, label]: the share of the `clean` views of either class that are in doubt because
    of the other, or 0 if that is not OFTEN."""
    clean = clean[clean["label"] != UNKNOWN]
    classes, shares = np.ascontiguousarray(templates["label"]), np.zeros((count, count))
    for part, table in Comparator(ROBUST, templates, settings).slices(clean):
        own = clean["label"][part]
        home = table.min(axis=1, where=own[:, None] == classes, initial=ROBUST.radius.high)
        views, rivals = np.nonzero(table <= CLOSE * home[:, None])
        views, rivals = np.unique([views, classes[rivals]], axis=1)
        np.add.at(shares, (own[views], rivals), 1)
    shares /= np.maximum(np.bincount(clean["label"], minlength=count), 1)[:, None]
    np.fill_diagonal(shares, 0)
    return np.maximum(shares, shares.T) * (np.maximum(shares, shares.T) > OFTEN)


def heads(sizes: list[int], doubts: Array, apart: Array) -> Array:
    """For each label, the lowest one of its group.

    `sizes` counts the references of each class, and `apart` says of each pair of classes whether
    the check tells them apart. The most confused classes are joined first, for as long as their
    references fit into a group.
    """
    groups = DisjointSet(range(len(sizes)))
    pairs = np.argwhere(np.triu(doubts * apart))
    for first, second in pairs[np.argsort(-doubts[*pairs.T], kind="stable")].tolist():
        joined = list(groups.subset(first) | groups.subset(second))
        fit = sum(sizes[label] for label in joined) <= GROUP_SIZE
        if fit and apart[np.ix_(joined, joined)].all():
            groups.merge(first, second)
    return np.array([min(groups.subset(label)) for label in range(len(sizes))])
