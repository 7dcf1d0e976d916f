"""The check as a whole: from the search's results to the final ones."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..descriptor.method import UNKNOWN
from ..descriptor.shortcuts import CACHED
from ..formats import Array, parts
from ..verdict import Verdict
from . import records
from .choice import CHOICE, choose
from .fan import fan
from .overlay import overlay, rings, shifted
from .records import ENTRY, GROUP_SIZE, HEADER, LABELS, REFERENCE, RINGS

OVERLAY = np.dtype([("reference", np.int64), ("shift", np.int64), ("wrong", np.uint64, RINGS)])
"""The reference that fitted a shape best, or -1 if it was not checked, and the points at which the
two disagree, as `rings`. The hardware does not report the last two."""


class Findings(NamedTuple):
    results: Array
    overlays: Array

    @classmethod
    def unchecked(cls, results: Array) -> Findings:
        overlays = np.zeros(len(results), OVERLAY)
        overlays["reference"] = -1
        return cls(results.copy(), overlays)


@dataclass(frozen=True, eq=False)
class Check:
    """The references of a model. As it comes, it has none and checks no label."""

    directory: Array = field(default_factory=lambda: np.zeros(LABELS, ENTRY.dtype))
    references: Array = field(default_factory=lambda: np.zeros(0, REFERENCE.dtype))

    @cached_property
    def words(self) -> Array:
        return records.words(self.directory, self.references)

    @cached_property
    def group_sizes(self) -> Array:
        """For each label of a template, the references that a shape is compared with."""
        ends = np.append(np.flatnonzero(self.references["last"]), len(self.references))
        first = self.directory["first"]
        sizes = np.minimum(ends.take(ends.searchsorted(first), mode="clip") - first + 1, GROUP_SIZE)
        return sizes * (self.directory["scale"] != 0)

    def __call__(self, masks: Array, stances: Array, results: Array, settings: Array) -> Findings:
        """The results of a search, checked."""
        results, overlays = Findings.unchecked(results)
        small = (stances["size"] < settings["least"]) & (results["verdict"] != Verdict.EMPTY)
        results["verdict"][small], results["label"][small] = Verdict.TOO_SMALL, UNKNOWN
        due = (results["verdict"] == Verdict.ACCEPTED) & (self.group_sizes[results["label"]] > 0)
        upright = int(settings["upright"][0])
        for part in parts(int(np.count_nonzero(due)), CACHED):
            few = np.flatnonzero(due)[part]
            choices, overlays[few] = self._look(
                masks[few], stances[few], results["label"][few], upright
            )
            for name in CHOICE.fields:
                results[name][few] = choices[name]
        return Findings(results, overlays)

    def _look(
        self, masks: Array, stances: Array, labels: Array, upright: int
    ) -> tuple[Array, Array]:
        entries, sizes = self.directory[labels], self.group_sizes[labels]
        shapes = np.repeat(np.arange(len(masks)), sizes)
        places = np.arange(len(shapes)) - (np.cumsum(sizes) - sizes)[shapes]
        fans = shifted(fan(masks, stances, entries["scale"]))
        headers, inside, firm = (part[entries["first"][shapes] + places] for part in self._unpacked)
        fits = overlay(fans[shapes], inside, firm)
        choices, shifts = choose(fits, headers, stances[shapes], places, upright)

        overlays = np.empty(len(masks), OVERLAY)
        overlays["reference"], overlays["shift"] = entries["first"] + choices["place"], shifts
        overlays["wrong"] = (
            fans[np.arange(len(masks)), :, shifts] ^ inside[places == choices["place"][shapes]]
        )
        return choices, overlays

    @cached_property
    def _unpacked(self) -> tuple[Array, Array, Array]:
        inside, firm = (
            rings(self.references[name][..., None] >> np.arange(RINGS) & 1 == 1)
            for name in ("inside", "firm")
        )
        return HEADER(**{name: self.references[name] for name in HEADER.fields}), inside, firm
