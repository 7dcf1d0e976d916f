"""Holds a class against the taught pictures of other classes that the search could take for it."""

import numpy as np

from ..bank import Comparator
from ..check.choice import allowed
from ..check.fan import fan
from ..check.overlay import shifted
from ..descriptor.method import HALF_TURN, ROBUST, UNKNOWN
from ..descriptor.pose import ELONGATION_PER_OCTAVE
from ..formats import BYTE, Array
from ..trained import Clash, Conflict, Examples
from .tolerances import HEADROOM, LOOSE, Likeness, scaled

TIGHTEST, TIGHTEST_PIXELS = 1.3, 0.7
"""No rival brings a tolerance below the greater of this percentage and this many pixels."""
SHARE, WANTED_SHARE = 0.7, 0.6
"""A tolerance of the first share of a rival's deviation keeps it out. The second leaves room."""
STRETCH, STRETCH_PIXELS = 1.05, 2.0
"""Proportions tell two pictures apart if they differ by this factor and this much width."""
STRETCH_SHARE = 0.4
"""The elongations that pass go this share of the way to such a picture."""
AS_TAUGHT = HALF_TURN // 12
"""A turned copy fits much worse within this turn of the way that it was taught."""
MOST = 200
"""Rivals of one class that are measured. The nearest come first."""


def nearby(templates: Array, reaches: Array, samples: Array, settings: Array) -> Array:
    """The examples of other classes that have a sample within reach of one class's templates."""
    others = samples[samples["label"] != templates["label"][0]]
    slices = Comparator(ROBUST, templates, settings).slices(others)
    shares = np.concatenate([[], *((table / reaches).min(axis=1) for _, table in slices)])
    order = np.argsort(shares, kind="stable")
    origins = others["origin"][order[shares[order] <= 1]]
    return np.array(list(dict.fromkeys(origins.tolist())), np.int64)


class Rivals:
    """What follows for a class from the examples `near` it, at one scale of the fan.

    `tolerance`: the learnt one, tightened against the rivals as far as the class's pictures allow.
    `limits`: by portrait, the elongations beyond which a rival begins.
    `barred`: the portraits that another class passes at any tolerance, if the search has `confused`
    the two as well.
    `deviations`: of each rival, from the nearest portrait that is not barred.
    """

    def __init__(
        self,
        likeness: Likeness,
        scale: int,
        near: Array,
        examples: Examples,
        stances: Array,
        upright: int,
        confused: Array,
    ) -> None:
        near = near[:MOST]
        self.likeness, self.scale, self.near = likeness, scale, near
        self.labels, self._stances = examples.labels[near], stances[near]
        self._sizes = np.bincount(examples.labels)
        self._fans = shifted(fan(examples.masks[near], self._stances, np.full(len(near), scale)))
        length = min(portrait.length for portrait in likeness.portraits)
        self._tightest = max(TIGHTEST, 100 * TIGHTEST_PIXELS / length)
        self.limits = [(0, BYTE.high)] * len(likeness.portraits)
        self.barred = np.zeros(len(self.limits), bool)
        self.conflicts: list[Conflict] = []

        table = self._measure(upright)
        if self._split_by_proportions(table):
            table = self._measure(upright)
        self._find_twins(table, upright, confused)
        self.deviations = table[~self.barred].min(axis=0, initial=np.inf)
        needed = max(self._tightest, scaled(likeness.spread, HEADROOM))
        wanted = WANTED_SHARE * self.deviations.min(initial=np.inf)
        self.tolerance = min(likeness.tolerance, max(needed, wanted))

    def header(self, place: int, tolerance: float) -> Array:
        header = self.likeness.portraits[place].header(tolerance, self.likeness.spans[place])
        header["shortest"] = np.maximum(header["shortest"], self.limits[place][0])
        header["longest"] = np.minimum(header["longest"], self.limits[place][1])
        return header

    def _measure(self, upright: int) -> Array:
        """The deviations as [portrait, rival]."""
        tolerance = min(self.likeness.tolerance, LOOSE)
        return np.array(
            [
                portrait.deviations(
                    self._fans,
                    self.scale,
                    allowed(self.header(place, tolerance), self._stances, upright),
                )
                for place, portrait in enumerate(self.likeness.portraits)
            ]
        )

    def _split_by_proportions(self, table: Array) -> bool:
        """The window makes an oblong a square, so only the elongation can tell them apart."""
        if self.likeness.spread > self._tightest:
            return False
        for place, rival in np.argwhere(table * SHARE < self._tightest).tolist():
            low, high = self.likeness.spans[place]
            theirs = self._stances["elongation"][self.labels == self.labels[rival]]
            if self.labels[rival] == UNKNOWN:
                theirs = self._stances["elongation"][[rival]]
            stretch = STRETCH * (1 + STRETCH_PIXELS / self.likeness.portraits[place].width)
            gap = max(theirs.min() - high, low - theirs.max())
            if gap >= round(np.log2(stretch) * ELONGATION_PER_OCTAVE):
                (shortest, longest), room = self.limits[place], int(STRETCH_SHARE * gap)
                if theirs.min() > high:
                    self.limits[place] = shortest, min(longest, high + room)
                else:
                    self.limits[place] = max(shortest, low - room), longest
                self._note(Clash.PROPORTIONS, rival)
        return bool(self.conflicts)

    def _find_twins(self, table: Array, upright: int, confused: Array) -> None:
        deviations = table.min(axis=0)
        passing = deviations <= self._tightest
        for rival in np.flatnonzero(passing & (self.labels == UNKNOWN)).tolist():
            self._note(Clash.UNWANTED, rival)
        for label in set(self.labels[passing].tolist()) - {UNKNOWN}:
            theirs, half = self.labels == label, min(self._sizes[label], MOST) / 2
            same = np.count_nonzero(table[:, theirs] <= self._tightest, axis=1) > half
            if same.any() and confused[label]:
                as_taught = self._measure(AS_TAUGHT)[:, theirs].min()
                turned = upright == HALF_TURN and SHARE * as_taught > HEADROOM * self._tightest
                self.barred |= same | turned
                nearest = int(np.where(theirs, deviations, np.inf).argmin())
                self._note(Clash.TURNED if turned else Clash.ALIKE, nearest)

    def _note(self, clash: Clash, rival: int) -> None:
        self.conflicts.append(Conflict(clash, self.likeness.label, int(self.near[rival])))
