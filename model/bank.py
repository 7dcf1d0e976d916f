"""The comparator bank: filter, distance, nearest template and its radius (AL-NN, section 5)."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .check.check import Check, Findings
from .check.records import WORD
from .descriptor.chain import BATCH, Trace, stances_of
from .descriptor.method import HALF_TURN, MARGIN, TURN, UNKNOWN, Method, turn_size
from .formats import BYTE, Array, parts
from .verdict import Verdict

PAIRS = 1 << 16
"""Distances computed at once. No table of all pairs is ever held."""


@dataclass(frozen=True, eq=False)
class Bank:
    """All that the hardware holds of a model."""

    method: Method
    templates: Array
    settings: Array
    """A batch of one."""
    check: Check = field(default_factory=Check)
    """Of a method that is `checked`."""

    @cached_property
    def _comparator(self) -> Comparator:
        return Comparator(self.method, self.templates, self.settings)

    @cached_property
    def checksum(self) -> int:
        """CRC-32 of the packed settings, words and templates, as the board computes it."""
        method = self.method
        records = (
            (method.settings, self.settings),
            (WORD, self.words),
            (method.template, self.templates),
        )
        return zlib.crc32(b"".join(record.pack(batch).tobytes() for record, batch in records))

    @property
    def words(self) -> Array:
        """What the memory of the check holds."""
        return self.check.words if self.method.checked else np.zeros(0, WORD.dtype)

    def classify(self, masks: Array) -> Array:
        """The result of the whole core for each boolean mask."""
        return self.examine(masks).results

    def examine(self, masks: Array) -> Findings:
        """The same, with what the check saw."""
        found = []
        for part in parts(len(masks), BATCH) or [slice(0)]:
            trace = Trace(self.method, masks[part])
            results = self.search(trace.descriptors)
            if self.method.checked:
                found.append(self.check(trace.masks, trace.stances, results, self.settings))
            else:
                found.append(Findings.unchecked(results))
        return Findings(*map(np.concatenate, zip(*found, strict=True)))

    def references_of(self, results: Array) -> Array:
        """For each result, the reference that fitted best, or -1 if the check did not look."""
        if not len(self.check.references) or not len(self.templates):
            return np.full(len(results), -1)
        verdicts, labels = results["verdict"], self.templates["label"][results["template"]]
        tied = near_tie(self.method, results["distance"], results["rival"], self.settings["margin"])
        looked = (verdicts == Verdict.ACCEPTED) | (verdicts == Verdict.DIFFERS)
        looked |= (verdicts == Verdict.AMBIGUOUS) & ~tied
        looked &= self.check.group_sizes[labels] > 0
        return np.where(looked, self.check.directory["first"][labels] + results["place"], -1)

    def overlays(self, masks: Array, results: Array) -> Array:
        """What the check saw when it gave these results, which the hardware does not report."""
        overlays = Findings.unchecked(results).overlays
        if len(looked := np.flatnonzero(self.references_of(results) >= 0)):
            searched, masks = results[looked], masks[looked]
            searched["verdict"] = Verdict.ACCEPTED
            searched["label"] = self.templates["label"][searched["template"]]
            overlays[looked] = self.check(
                masks, stances_of(masks), searched, self.settings
            ).overlays
        return overlays

    def search(self, queries: Array) -> Array:
        """One result for each descriptor. Of equally near templates the lowest index wins."""
        method, none = self.method, self.method.distance.high
        templates = self.templates if len(self.templates) else np.zeros(1, method.template.dtype)
        index = np.zeros(len(queries), np.int64)
        distance, rival = np.full((2, len(queries)), none)
        labels = np.ascontiguousarray(self.templates["label"], np.int16)
        for part, table in self._comparator.slices(queries) if len(self.templates) else ():
            index[part] = table.argmin(axis=1)
            distance[part] = table.min(axis=1)
            rival[part] = exclude(method, table, labels == labels[index[part], None]).min(axis=1)

        empty = queries["empty"] == 1
        distance[empty] = rival[empty] = none
        found = distance != none
        nearest = templates[index]
        reasons = {
            Verdict.EMPTY: empty,
            Verdict.FILTERED: ~found,
            Verdict.TOO_FAR: distance > nearest["radius"],
            Verdict.UNWANTED: nearest["label"] == UNKNOWN,
            Verdict.AMBIGUOUS: near_tie(method, distance, rival, self.settings["margin"]),
        }
        applies = np.array([*reasons.values(), np.ones(len(queries), bool)])
        verdict = np.array([*reasons, Verdict.ACCEPTED])[applies.argmax(axis=0)]
        return method.result(
            label=np.where(verdict == Verdict.ACCEPTED, nearest["label"], UNKNOWN),
            verdict=verdict,
            mirrored=nearest["mirrored"] * found,
            angle=(nearest["angle"] - queries["angle"] & TURN.high) * found,
            template=index * found,
            distance=distance,
            radius=nearest["radius"] * found,
            rival=rival,
            place=0,
        )


class Comparator:
    """Measures descriptors against a fixed, non-empty set of others.

    With `settings`, a pair that fails the filter (equation 13), or is not upright, is at
    `method.distance.high`.
    """

    def __init__(self, method: Method, templates: Array, settings: Array | None = None) -> None:
        self.method, self.settings = method, settings
        self.upright = (
            int(settings["upright"][0]) if settings is not None and method.checked else HALF_TURN
        )
        self.angles = templates["angle"].astype(np.int16) if self.upright < HALF_TURN else None
        self.features = np.ascontiguousarray(templates["features"].T)
        elements = np.ascontiguousarray(templates["elements"].T)
        self.measure = (
            _SquaredEuclidean(elements) if method.euclidean else _CityBlock(method, elements)
        )

    def __call__(self, queries: Array) -> Array:
        """Distances as [query, template]."""
        own = queries["features"][:, :, None]
        gaps = np.maximum(own, self.features) - np.minimum(own, self.features)
        table = self.measure(queries["elements"])
        if not self.method.euclidean:
            table += gaps.sum(axis=1, dtype=table.dtype)
        if self.settings is None:
            return table
        misses = (gaps > self.settings["thresholds"][..., None]).sum(axis=1, dtype=np.uint8)
        failed = misses > int(self.settings["misses"][0])
        if self.angles is not None:
            failed |= (
                turn_size(self.angles - queries["angle"][:, None].astype(np.int16)) > self.upright
            )
        return exclude(self.method, table, failed)

    def slices(self, queries: Array) -> Iterator[tuple[slice, Array]]:
        """The same for any number of queries, a few at a time."""
        for part in parts(len(queries), max(1, PAIRS // self.features.shape[1])):
            yield part, self(queries[part])


def near_tie(method: Method, distance: Array, rival: Array, margin: Array | int) -> Array:
    lead = (rival - distance) * MARGIN.one
    return (rival != method.distance.high) & (lead < margin * (distance + 1))


def exclude(method: Method, table: Array, excluded: Array) -> Array:
    """Set the excluded pairs to "no template", whose bits are all ones."""
    return table | excluded * table.dtype.type(method.distance.high)


class _SquaredEuclidean:
    """|q|² + |t|² - 2 q·t. Single precision holds every term exactly."""

    def __init__(self, templates: Array) -> None:
        self.templates = templates.astype(np.float32)
        self.squares = np.square(self.templates).sum(axis=0)

    def __call__(self, queries: Array) -> Array:
        queries = queries.astype(np.float32)
        squares = np.square(queries).sum(axis=1, keepdims=True)
        return (squares + self.squares - 2 * queries @ self.templates).astype(np.int32)


class _CityBlock:
    """Σq + Σt - 2 Σmin(q, t), summed in bytes for as long as a byte holds it."""

    def __init__(self, method: Method, templates: Array) -> None:
        self.templates = templates
        self.sums = templates.sum(axis=0, dtype=np.int16)
        self.group = BYTE.high // method.element.high

    def __call__(self, queries: Array) -> Array:
        table = queries.sum(axis=1, dtype=np.int16, keepdims=True) + self.sums
        shared = np.zeros_like(table)
        for part in parts(len(self.templates), self.group):
            least = np.minimum(queries[:, part, None], self.templates[part])
            shared += least.sum(axis=1, dtype=np.uint8)
        return table - 2 * shared
