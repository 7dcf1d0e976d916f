"""What training starts from, and what it ends with."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from .bank import Bank
from .descriptor.method import METHODS, PAPER, UNKNOWN, Method
from .errors import GsppedError
from .formats import Array

UNKNOWN_FOLDER = "_unknown"
LEARNED = "learned online"
"""The source of an example that no one has labelled."""
LARGEST_CAPACITY = 16_384
Progress = Callable[[Any, str], Iterable[Any]]
"""Wraps a sized iterable, to show how far the step of that name has come."""


def silent(items: Any, step: str) -> Iterable[Any]:
    return items


@dataclass(frozen=True, eq=False)
class Examples:
    """The taught pictures, and the shapes that were learnt online."""

    names: tuple[str, ...]
    """Of the classes, by label."""
    masks: Array
    labels: Array
    """UNKNOWN for a shape to reject."""
    sources: tuple[str, ...]
    """Where each mask came from."""

    @classmethod
    def of(cls, masks: Array, classes: list[str], sources: list[str] | None = None) -> "Examples":
        """From a class name for each mask. UNKNOWN_FOLDER names the shapes to reject."""
        names = tuple(dict.fromkeys(name for name in classes if name != UNKNOWN_FOLDER))
        sources = sources or [f"{name} #{index}" for index, name in enumerate(classes)]
        if not names:
            raise GsppedError("there is no picture of any class to learn from")
        if len(names) > UNKNOWN:
            raise GsppedError(f"{len(names)} classes are too many: the limit is {UNKNOWN}")
        masks = np.asarray(masks, bool)
        for index in np.flatnonzero(~masks.any(axis=(1, 2))):
            raise GsppedError(f"{sources[index]}: there is no shape in it")
        numbers = {name: label for label, name in enumerate(names)} | {UNKNOWN_FOLDER: UNKNOWN}
        return cls(names, masks, np.array([numbers[name] for name in classes]), tuple(sources))

    def name(self, label: int) -> str:
        return UNKNOWN_FOLDER if label == UNKNOWN else self.names[label]

    @property
    def taught(self) -> Array:
        """For each example, whether a user labelled it."""
        return np.array([source != LEARNED for source in self.sources], bool)

    def with_learnt(self, masks: Array, labels: Array) -> "Examples":
        return replace(
            self,
            masks=np.vstack([self.masks, masks]),
            labels=np.concatenate([self.labels, labels]),
            sources=self.sources + (LEARNED,) * len(masks),
        )

    def extended(self, masks: Array, name: str, sources: list[str]) -> "Examples":
        """With more pictures of a class, old or new. The old classes keep their labels."""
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
        # JSON and argparse deliver lists.
        object.__setattr__(self, "areas", tuple(AreaLimit(*limit) for limit in self.areas))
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


def as_templates(method: Method, descriptors: Array, **fields: Any) -> Array:
    """Templates with the fields of `descriptors`, except where `fields` has others."""
    shared = {name: descriptors[name] for name in ("elements", "features", "angle")}
    return method.template(**shared | {"radius": 0, "mirrored": 0} | fields)
