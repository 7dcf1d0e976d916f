"""The comparator bank: filter, distance, nearest template and its radius (AL-NN, section 5)."""

import enum
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .descriptor.method import MARGIN, TURN, UNKNOWN, Method
from .formats import BYTE, Array, parts

PAIRS = 1 << 16
"""Distances computed at once. No table of all pairs is ever held."""


class Verdict(enum.IntEnum):
    """Why a shape got its label or none. The first reason that applies is given."""

    ACCEPTED = 0
    EMPTY = 1
    FILTERED = 2
    """No template passed the filter."""
    TOO_FAR = 3
    """The nearest template's radius does not reach the shape."""
    UNWANTED = 4
    """The nearest template is one of a shape to reject."""
    AMBIGUOUS = 5
    """Another class is nearly as close."""


@dataclass(frozen=True, eq=False)
class Bank:
    """All that the hardware holds of a model."""

    method: Method
    templates: Array
    settings: Array
    """A batch of one."""

    @cached_property
    def _comparator(self) -> Comparator:
        return Comparator(self.method, self.templates, self.settings)

    @cached_property
    def checksum(self) -> int:
        """CRC-32 of the packed settings and templates, as the board computes it."""
        start = zlib.crc32(self.method.settings.pack(self.settings).tobytes())
        return zlib.crc32(self.method.template.pack(self.templates).tobytes(), start)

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
            Verdict.AMBIGUOUS: (rival != none)
            & ((rival - distance) * MARGIN.one < self.settings["margin"] * (distance + 1)),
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
        )


class Comparator:
    """Measures descriptors against a fixed, non-empty set of others.

    With `settings`, a pair that fails the filter (equation 13) is at `method.distance.high`.
    """

    def __init__(self, method: Method, templates: Array, settings: Array | None = None) -> None:
        self.method, self.settings = method, settings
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
        return exclude(self.method, table, misses > int(self.settings["misses"][0]))

    def slices(self, queries: Array) -> Iterator[tuple[slice, Array]]:
        """The same for any number of queries, a few at a time."""
        for part in parts(len(queries), max(1, PAIRS // self.features.shape[1])):
            yield part, self(queries[part])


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
