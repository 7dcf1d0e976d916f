"""Chooses the templates of `robust`: the medians of clusters of samples."""

import numpy as np
from numpy.random import Generator

from ..bank import Comparator
from ..descriptor.method import ROBUST, TURN, turn_size
from ..formats import Array
from ..trained import Progress

ROUNDS = 4
TRIALS = 6
"""Samples that compete for each new cluster."""
SAME_POSE = (TURN.high + 1) // 24
"""Samples whose angles differ by less are the same way round."""


def select(
    samples: Array, capacity: int, upright: bool, random: Generator, progress: Progress
) -> Array:
    """At most `capacity` SAMPLEs that stand for all, at least one of each class.

    A median has less noise than any one sample, so it lies nearer to the next shape of its kind.
    A class that varies much, or has no stable axis, gets more of them. For an `upright` model,
    samples that look alike but lie differently belong to different clusters.
    """
    classes = [samples[samples["label"] == label] for label in np.unique(samples["label"])]
    seedings = [_Seeding(members, upright, random) for members in classes]
    gains = np.array([seeding.gain for seeding in seedings])
    for _ in range(capacity - len(classes)):
        best = gains.argmax()
        if gains[best] <= 0:
            break
        seedings[best].grow()
        gains[best] = seedings[best].gain
    return np.concatenate(
        [
            _refine(each.members, each.members[each.seeds], upright)
            for each in progress(seedings, "Choosing templates")
        ]
    )


class _Distances(Comparator):
    def __init__(self, samples: Array, upright: bool) -> None:
        super().__init__(ROBUST, samples)
        self.lying = samples["angle"].astype(np.int16) if upright else None

    def __call__(self, queries: Array) -> Array:
        table = super().__call__(queries)
        if self.lying is not None:
            table += turn_size(self.lying - queries["angle"][:, None].astype(np.int16))
        return table


class _Seeding:
    """Greedy k-means++ for one class: `gain` is what its next seed would save in distance."""

    def __init__(self, members: Array, upright: bool, random: Generator) -> None:
        self.members, self.random = members, random
        self.compare = _Distances(members, upright)
        self.seeds: list[int] = []
        self.nearest = np.full(len(members), ROBUST.distance.high)
        self._propose()
        self.grow()

    def grow(self) -> None:
        self.seeds.append(self._next)
        self.nearest = self._next_nearest
        self._propose()

    def _propose(self) -> None:
        weights = self.members["weight"]
        cost = self.nearest * weights
        if not cost.any():
            self.gain = 0.0
            return
        trials = self.random.choice(len(cost), TRIALS, p=cost / cost.sum())
        nearest = np.minimum(self.compare(self.members[trials]), self.nearest)
        gains = (self.nearest - nearest) @ weights
        best = gains.argmax()
        self.gain, self._next, self._next_nearest = gains[best], trials[best], nearest[best]


def _refine(members: Array, centres: Array, upright: bool) -> Array:
    """Lloyd's rounds with weighted medians."""
    for _ in range(ROUNDS):
        owners = np.concatenate(
            [table.argmin(axis=1) for _, table in _Distances(centres, upright).slices(members)]
        )
        centres = np.concatenate([_median(members[owners == owner]) for owner in np.unique(owners)])
    return centres


def _median(cluster: Array) -> Array:
    """The middle of a cluster. It takes the picture and the pose of the sample nearest to it."""
    repeated = np.repeat(cluster, np.ceil(cluster["weight"]).astype(int))
    centre = cluster[:1].copy()
    for name in "elements", "features":
        centre[name] = np.rint(np.median(repeated[name], axis=0))
    typical = cluster[Comparator(ROBUST, cluster)(centre).argmin()]
    for name in "origin", "mirrored":
        centre[name] = typical[name]

    half = 1 << TURN.bits - 1
    alike = repeated[
        (repeated["origin"] == typical["origin"]) & (repeated["mirrored"] == typical["mirrored"])
    ]
    offsets = (alike["angle"] - typical["angle"] + half & TURN.high) - half
    centre["angle"] = (
        typical["angle"] + round(np.median(offsets[abs(offsets) < SAME_POSE])) & TURN.high
    )
    return centre
