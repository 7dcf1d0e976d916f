"""What training starts from, and what it ends with."""

import enum
import json
import reprlib
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import compress, permutations
from typing import Any, NamedTuple

import numpy as np

from .arrays import as_masks
from .bank import Bank
from .check.overlay import unpacked
from .check.records import RINGS, SPOKES
from .descriptor.method import HALF_TURN, METHODS, PAPER, UNKNOWN, Method
from .errors import GsppedError
from .formats import Array, Format, Record
from .outline import CORNER, NO_OUTLINE

UNKNOWN_FOLDER = "_unknown"
LEARNED = "learned online"
"""The source of an example that no one has labelled."""
LARGEST_CAPACITY = 16_384
NO_CHECK = 50
"""A tolerance of this many percent, or more, turns the check off."""
DEPTH, DEPTH_STEP = Format.unsigned(10), 0.1
"""A distance from a picture's outline, in steps of this many percent of the part's length."""
GUIDE = Record(origin=Format.unsigned(32), tolerance=DEPTH, depths=DEPTH.times(SPOKES * RINGS))
"""What only the host knows of a reference: its example, and the depth of each of its points."""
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
    outlines: tuple[Array, ...] = ()
    """For `inspect`. It is empty for a shape of which only the mask is known."""

    def __post_init__(self) -> None:
        for name in "names", "sources":
            object.__setattr__(self, name, _texts(getattr(self, name), f"the {name}"))
        object.__setattr__(self, "masks", as_masks(self.masks))
        object.__setattr__(self, "labels", np.asarray(self.labels))
        outlines = tuple(self.outlines) or (NO_OUTLINE,) * len(self.masks)
        object.__setattr__(self, "outlines", outlines)
        if any(getattr(outline, "dtype", None) != CORNER.dtype for outline in outlines):
            raise GsppedError("the outlines must be those of other examples")
        names, labels = self.names, self.labels
        counts = labels.size, len(self.sources), len(outlines)
        for what, count in zip(("class names", "sources", "outlines"), counts, strict=True):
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
        cls,
        masks: Array,
        classes: Iterable[str],
        sources: Iterable[str] | None = None,
        outlines: Iterable[Array] = (),
    ) -> Examples:
        """From a class name for each mask. UNKNOWN_FOLDER names the shapes to reject."""
        classes = _texts(classes, "the class names")
        names = tuple(dict.fromkeys(name for name in classes if name != UNKNOWN_FOLDER))
        if sources is None:
            sources = [f"{name} #{index}" for index, name in enumerate(classes)]
        numbers = {name: label for label, name in enumerate(names)} | {UNKNOWN_FOLDER: UNKNOWN}
        labels = np.array([numbers[name] for name in classes])
        return cls(names, masks, labels, _texts(sources, "the sources"), tuple(outlines))

    def name(self, label: int) -> str:
        return UNKNOWN_FOLDER if label == UNKNOWN else self.names[label]

    @property
    def taught(self) -> Array:
        """For each example, whether a user labelled it."""
        return np.array([source != LEARNED for source in self.sources], bool)

    def without_learnt(self) -> Examples:
        taught = self.taught
        sources, outlines = (
            tuple(compress(self.sources, taught)),
            tuple(compress(self.outlines, taught)),
        )
        return Examples(self.names, self.masks[taught], self.labels[taught], sources, outlines)

    def with_learnt(self, masks: Array, labels: Array) -> Examples:
        return replace(
            self,
            masks=np.vstack([self.masks, masks]),
            labels=np.concatenate([self.labels, labels]),
            sources=self.sources + (LEARNED,) * len(masks),
            outlines=self.outlines + (NO_OUTLINE,) * len(masks),
        )

    def extended(
        self, masks: Array, name: str, sources: list[str], outlines: Iterable[Array] = ()
    ) -> Examples:
        """With more pictures of a class, old or new. The old classes keep their labels."""
        masks = as_masks(masks)
        classes = [*map(self.name, self.labels), *[name] * len(masks)]
        outlines = self.outlines + (tuple(outlines) or (NO_OUTLINE,) * len(masks))
        return self.of(np.vstack([self.masks, masks]), classes, [*self.sources, *sources], outlines)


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
    """Scales every radius and tolerance. Above 1 more is labelled, and more of it wrongly."""
    cutoff: float = 0.0
    """A template removes those of its class within this share of its radius."""
    search_filter: bool = False
    """`paper` only: search for the filter thresholds, which are otherwise standard deviations."""
    seed: int = 0
    areas: tuple[AreaLimit, ...] = ()
    """For the host to apply, since a mask has lost its size. A class without any takes all."""
    reading: dict[str, Any] = field(default_factory=dict, hash=False)
    """How the pictures were read: plain JSON values, which only the host interprets."""
    tolerance: float | None = None
    """Of the check, in percent of a part's length. Without it, each class learns its own."""
    upright: float | None = None
    """The degrees by which a shape may be turned from its taught picture. Without it, any."""

    def __post_init__(self) -> None:
        # JSON and argparse deliver lists, and NumPy delivers numbers that JSON cannot write.
        for each in fields(self):
            value = getattr(self, each.name)
            kind = float if each.type == float | None and value is not None else each.type
            if kind in KINDS:
                object.__setattr__(self, each.name, _plain(value, kind, f"the option {each.name}"))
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
        if self.tolerance is not None and not 0 < self.tolerance <= 100:
            raise GsppedError(
                f"the tolerance must be above 0 and at most 100, not {self.tolerance}"
            )
        if self.upright is not None and not 1 <= self.upright <= 180:
            raise GsppedError(f"upright must be 1 to 180 degrees, not {self.upright}")
        for name in "tolerance", "upright":
            if getattr(self, name) is not None and not METHODS[self.method].checked:
                raise GsppedError(f"the {self.method} method does not have the option {name}")

    @property
    def upright_turn(self) -> int:
        """`upright` in the unit of the hardware."""
        return round((self.upright or 180) / 180 * HALF_TURN)


class Clash(enum.StrEnum):
    TURNED = "turned"
    """The picture is a turned copy of the class. Neither class gets a label."""
    ALIKE = "alike"
    """The check cannot tell the picture from the class, so a shape like both gets no label."""
    PROPORTIONS = "proportions"
    """Only the ratio of length to width tells the picture from the class."""
    UNWANTED = "unwanted"
    """The picture is to be rejected, but looks just like the class."""


class Conflict(NamedTuple):
    """Between a class and a taught picture that is not of that class."""

    clash: Clash
    label: int
    example: int


class Trial(NamedTuple):
    """Counts of shapes that were held out of a model, and of what it made of them."""

    known: int
    right: int
    mistaken: int
    strangers: int
    """Their whole class was held out."""
    admitted: int
    tightened: bool
    """Whether the model was tightened. The counts are from after that."""

    @property
    def precision(self) -> float:
        """The share of right labels, if as many strangers come as known shapes."""
        wrong = self.mistaken + self.admitted * self.known / max(self.strangers, 1)
        return self.right / (self.right + wrong) if wrong else 1.0


@dataclass(frozen=True, eq=False)
class Model:
    examples: Examples
    options: Options
    bank: Bank
    origins: Array
    """For each template, the example that it stands for."""
    guides: Array = field(default_factory=lambda: np.zeros(0, GUIDE.dtype))
    """A GUIDE for each reference."""
    symmetries: Array | None = None
    """For each taught example that an angle may refer to, how many of its turns look alike."""
    conflicts: tuple[Conflict, ...] = ()
    trial: Trial | None = None

    def deviations(self, overlays: Array) -> Array:
        """The depth of the deepest point at which each shape disagrees with its reference."""
        depths = self._depths[overlays["reference"]] * unpacked(overlays["wrong"])
        return depths.max(axis=(1, 2))

    @cached_property
    def _depths(self) -> Array:
        """As [reference, ring, spoke], and then zeros for the shapes that have no reference."""
        depths = self.guides["depths"].reshape(-1, SPOKES, RINGS).swapaxes(1, 2)
        return np.pad(depths, ((0, 1), (0, 0), (0, 0))).astype(np.int16, order="C")

    @property
    def classes(self) -> Array:
        """For each template, its class. The label that it carries is that of the class's group."""
        return self.examples.labels[self.origins]

    @cached_property
    def taught_bank(self) -> Bank:
        """Without the templates that were learnt online, which come last."""
        return replace(self.bank, templates=self.bank.templates[self.examples.taught[self.origins]])

    def pictures(self, results: Array) -> Array:
        """For each result, the taught example that its angle refers to."""
        references = self.bank.references_of(results)
        checked = np.append(self.guides["origin"], 0)[references]
        return np.where(references >= 0, checked, self._anchors[results["template"]])

    @cached_property
    def _anchors(self) -> Array:
        """`origins`, but a learnt template has that of the taught one that gave it its angle."""
        anchors, learnt = self.origins.copy(), ~self.examples.taught[self.origins]
        shapes = self.examples.masks[self.origins[learnt]]
        anchors[learnt] = self.origins[self.taught_bank.classify(shapes)["template"]]
        return anchors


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
