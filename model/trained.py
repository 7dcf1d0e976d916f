"""What training starts from, and what it ends with."""

import json
import reprlib
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from itertools import compress, permutations
from typing import Any, NamedTuple

import numpy as np

from .arrays import as_masks
from .bank import Bank
from .descriptor.method import METHODS, PAPER, UNKNOWN, Method
from .errors import GsppedError
from .formats import Array

UNKNOWN_FOLDER = "_unknown"
LEARNED = "learned online"
"""The source of an example that no one has labelled."""
LARGEST_CAPACITY = 16_384
KINDS: dict[Any, str] = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
}
Progress = Callable[[Any, str], Iterable[Any]]
"""Wraps a sized iterable, to show how far the step of that name has come."""


def silent(items: Any, step: str) -> Iterable[Any]:
    return items


@dataclass(frozen=True, eq=False)
class Examples:
    """The taught pictures, and the shapes that were learnt online. Checked when made."""

    names: tuple[str, ...]
    """Of the classes, by label."""
    masks: Array
    labels: Array
    """UNKNOWN for a shape to reject."""
    sources: tuple[str, ...]
    """Where each mask came from."""

    def __post_init__(self) -> None:
        for name in "names", "sources":
            object.__setattr__(self, name, _texts(getattr(self, name), f"the {name}"))
        object.__setattr__(self, "masks", as_masks(self.masks))
        object.__setattr__(self, "labels", np.asarray(self.labels))
        names, labels = self.names, self.labels
        for what, count in ("class names", labels.size), ("sources", len(self.sources)):
            if count != len(self.masks):
                raise GsppedError(f"there are {len(self.masks)} masks, but {count} {what}")
        if not names:
            raise GsppedError("there is no picture of any class to learn from")
        if len(names) > UNKNOWN:
            raise GsppedError(f"{len(names)} classes are too many: the limit is {UNKNOWN}")
        if len(set(names) - {"", UNKNOWN_FOLDER}) != len(names):
            raise GsppedError("each class needs a name of its own")
        known = np.isin(labels, [*range(len(names)), UNKNOWN])
        if labels.ndim != 1 or labels.dtype.kind != "i" or not known.all():
            raise GsppedError("each label must be the number of a class")
        for label in set(range(len(names))) - set(labels[self.taught].tolist()):
            raise GsppedError(f"there is no taught picture of {names[label]}")
        if (labels[~self.taught] == UNKNOWN).any():
            raise GsppedError(f"a shape to reject cannot have the source '{LEARNED}'")
        for index in np.flatnonzero(~self.masks.any(axis=(1, 2))):
            raise GsppedError(f"{self.sources[index]}: there is no shape in it")

    @classmethod
    def of(
        cls, masks: Array, classes: Iterable[str], sources: Iterable[str] | None = None
    ) -> Examples:
        """From a class name for each mask. UNKNOWN_FOLDER names the shapes to reject."""
        classes = _texts(classes, "the class names")
        names = tuple(dict.fromkeys(name for name in classes if name != UNKNOWN_FOLDER))
        if sources is None:
            sources = [f"{name} #{index}" for index, name in enumerate(classes)]
        numbers = {name: label for label, name in enumerate(names)} | {UNKNOWN_FOLDER: UNKNOWN}
        labels = np.array([numbers[name] for name in classes])
        return cls(names, masks, labels, _texts(sources, "the sources"))

    def name(self, label: int) -> str:
        return UNKNOWN_FOLDER if label == UNKNOWN else self.names[label]

    @property
    def taught(self) -> Array:
        """For each example, whether a user labelled it."""
        return np.array([source != LEARNED for source in self.sources], bool)

    def without_learnt(self) -> Examples:
        taught = self.taught
        sources = tuple(compress(self.sources, taught))
        return Examples(self.names, self.masks[taught], self.labels[taught], sources)

    def with_learnt(self, masks: Array, labels: Array) -> Examples:
        return replace(
            self,
            masks=np.vstack([self.masks, masks]),
            labels=np.concatenate([self.labels, labels]),
            sources=self.sources + (LEARNED,) * len(masks),
        )

    def extended(self, masks: Array, name: str, sources: list[str]) -> Examples:
        """With more pictures of a class, old or new. The old classes keep their labels."""
        masks = as_masks(masks)
        classes = [*map(self.name, self.labels), *[name] * len(masks)]
        return self.of(np.vstack([self.masks, masks]), classes, [*self.sources, *sources])


class AreaLimit(NamedTuple):
    """A shape of a class gets `label` if its area is from `least` to below `greatest` pixels."""

    name: str
    label: str
    least: float
    greatest: float | None

    def holds(self, area: float) -> bool:
        return self.least <= area and (self.greatest is None or area < self.greatest)


@dataclass(frozen=True)
class Options:
    method: str = "robust"
    mirror: bool = False
    """Whether a mirror image belongs to the same class."""
    capacity: int = 1024
    vigilance: float = 1.0
    """Scales every radius. Above 1 more is labelled, and more of it wrongly."""
    cutoff: float = 0.0
    """A template removes those of its class within this share of its radius."""
    search_filter: bool = False
    """`paper` only: search for the filter thresholds, which are otherwise standard deviations."""
    seed: int = 0
    areas: tuple[AreaLimit, ...] = ()
    """For the host to apply, since a mask has lost its size. A class without any takes all."""
    reading: dict[str, Any] = field(default_factory=dict, hash=False)
    """How the pictures were read: plain JSON values, which only the host interprets."""

    def __post_init__(self) -> None:
        # JSON and argparse deliver lists, and NumPy delivers numbers that JSON cannot write.
        for each in fields(self):
            if each.type in KINDS:
                value = _plain(getattr(self, each.name), each.type, f"the option {each.name}")
                object.__setattr__(self, each.name, value)
        object.__setattr__(self, "areas", tuple(_area_limit(*limit) for limit in self.areas))
        try:
            # A copy, in the form that it will have when it comes back from the file.
            reading = json.loads(json.dumps({**self.reading}, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise GsppedError(f"the reading options must be plain JSON values: {error}") from error
        object.__setattr__(self, "reading", reading)
        for limit in self.areas:
            if limit.least < 0 or not limit.holds(limit.least):
                raise GsppedError(f"no area lies within the limits of {limit.label}")
        for first, second in permutations(self.areas, 2):
            if first.name == second.name and first.holds(second.least):
                raise GsppedError(f"the area limits of {first.label} and {second.label} overlap")
        if self.method not in METHODS:
            raise GsppedError(f"the method must be {' or '.join(METHODS)}, not {self.method}")
        if not 1 <= self.capacity <= LARGEST_CAPACITY:
            raise GsppedError(f"the capacity must be 1 to {LARGEST_CAPACITY}, not {self.capacity}")
        if not 0 < self.vigilance <= 10:
            raise GsppedError(f"the vigilance must be above 0 and at most 10, not {self.vigilance}")
        if not 0 <= self.cutoff <= 1:
            raise GsppedError(f"the cutoff must be 0 to 1, not {self.cutoff}")
        if self.search_filter and self.method != PAPER.name:
            raise GsppedError("only the paper method has filter thresholds to search for")
        if self.seed < 0:
            raise GsppedError(f"the seed must not be negative, as {self.seed} is")


@dataclass(frozen=True, eq=False)
class Model:
    examples: Examples
    options: Options
    bank: Bank
    origins: Array
    """For each template, the example that it stands for."""


def as_templates(method: Method, descriptors: Array, **others: Any) -> Array:
    """Templates with the fields of `descriptors`, except for the `others`."""
    shared = {name: descriptors[name] for name in ("elements", "features", "angle")}
    return method.template(**shared | {"radius": 0, "mirrored": 0} | others)


def _plain(value: Any, kind: Any, what: str) -> Any:
    """The value as one of KINDS, provided that this does not change it."""
    with suppress(TypeError, ValueError, OverflowError):
        if kind(value) == value:
            return kind(value)
    raise GsppedError(f"{what} must be {KINDS[kind]}, not {reprlib.repr(value)}")


def _texts(values: Iterable[str], what: str) -> tuple[str, ...]:
    if isinstance(values, str | Set | Mapping) or not np.iterable(values):
        raise GsppedError(f"{what} must be a list, not {reprlib.repr(values)}")
    return tuple(_plain(value, str, f"each of {what}") for value in values)


def _area_limit(name: str, label: str, least: float, greatest: float | None) -> AreaLimit:
    name, label = _texts([name, label], "the names in an area limit")
    greatest = None if greatest is None else _plain(greatest, float, "an area limit")
    return AreaLimit(name, label, _plain(least, float, "an area limit"), greatest)
