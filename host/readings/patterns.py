"""Taught patterns in a busy picture: its regions at many levels of grey, and groups of them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.trained import Model

from ..answers import Answer
from ..pictures.blobs import blobs, solid
from ..pictures.dust import SPECK
from ..pictures.neighbours import Group, Link, Neighbours, points_of
from ..pictures.regions import Level, levels
from ..pictures.shapes import Search, Shape
from ..pictures.viewport import Box
from ..recogniser import Recogniser
from ..symbols import Symbols, symbols_of
from .choice import Reading, answers_to, best, is_checked

SHORTEST = 18
"""Pixels across a pattern, at least."""
VOTES = 2
"""A pattern passes the check at this many levels. Chance seldom does so twice in one place."""
ALONE = 0.6
"""The share of the levels that show a pattern, at which it must stand alone if its class has to."""
RAISED, BETWEEN = (1, 1.6), (1.27, 2.05)
"""A note on a table is foreshortened, so a group is also tried taller by these factors, and a near
miss by those between. The check's own allowance for tilt closes the gaps."""
NEAR = 1.4
"""Radii within which a miss is near."""
BEYOND, CLOSE = 0.6, 120
"""A neighbour is seen up to this share of a piece's length beyond the gap, at so many points."""
SHIFT = 0.15
"""Boxes are of the same thing if their sides agree within this share of their size."""


@dataclass(frozen=True, eq=False)
class _Layer:
    level: Level
    symbols: Symbols

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.level.points, self.symbols.limits)

    @cached_property
    def surroundings(self) -> Neighbours:
        return Neighbours(self.level.points, self.symbols.limits.loose)

    def has_twin(self, group: Group, name: str) -> bool:
        """Whether it is a piece beside something of its own size."""
        limits = self.symbols.pieces.get(name)
        return bool(limits and self.surroundings.alike(group, limits))

    def is_alone(self, group: Group, limits: Link | None) -> bool:
        return not limits or not self.neighbours.around(group, limits)

    def groups(self, single: Link | None, several: Link | None) -> Iterator[Group]:
        """Those that stand alone within the least that any class asks of one piece, or of more."""
        for group in (frozenset([region]) for region in range(len(self.level.points))):
            if self.is_alone(group, single):
                yield group
        for group, *_ in self.neighbours.linkage(self.symbols.most) if several else ():
            if self.is_alone(group, several):
                yield group


class _Candidate(NamedTuple):
    layer: _Layer
    group: Group
    height: float


class _Hit(NamedTuple):
    layer: _Layer
    answer: Answer
    shape: Shape


def check_has_references(model: Model) -> None:
    if not len(model.guides):
        raise GsppedError(
            "--patterns needs the check, but no class of the model has a reference; "
            "train it with the robust method, on pictures that agree or with a --tolerance"
        )


def read_patterns(recogniser: Recogniser, pixels: Array, search: Search) -> list[Reading]:
    """Only what gets a label is given, since a busy picture has thousands of other shapes."""
    check_has_references(recogniser.model)
    symbols = symbols_of(recogniser.model)
    layers = [_Layer(level, symbols) for level in levels(pixels, search)]
    single = _least([symbols.clearance(name) for name in recogniser.model.examples.names])
    several = _least([symbols.clearance(name) for name in symbols.own])
    candidates = [
        _Candidate(layer, group, height)
        for layer in layers
        for group in layer.groups(single, several)
        if layer.level.offers(group, SHORTEST)
        for height in RAISED[: 1 + (len(group) > 1)]
    ]
    answers = _answered(recogniser, candidates)
    near = {
        each[:2]: None
        for each, answer in answers.items()
        if len(each.group) > 1 and _is_near(answer)
    }
    answers |= _answered(recogniser, [_Candidate(*at, h) for at in near for h in BETWEEN])
    hits = [
        _Hit(layer, answer, layer.level.shape(group))
        for (layer, group, height), answer in answers.items()
        if is_checked(answer) and _has_its_pieces(answer, len(group), height, symbols)
    ]
    chosen = best([_reading(site, layers, symbols) for site in _sites(hits)])
    return [r for r in chosen if r.answer.label and r.shape.area >= (search.min_area or 0)]


def _answered(recogniser: Recogniser, candidates: list[_Candidate]) -> dict[_Candidate, Answer]:
    masks = (layer.level.mask(group, height) for layer, group, height in candidates)
    return dict(zip(candidates, answers_to(recogniser, masks), strict=True))


def _is_near(answer: Answer) -> bool:
    return not answer.label and (answer.distance or np.inf) <= NEAR * (answer.radius or 0)


def _least(limits: list[Link | None]) -> Link | None:
    return Link.narrowest(filter(None, limits)) if limits and all(limits) else None


def _has_its_pieces(answer: Answer, count: int, height: float, symbols: Symbols) -> bool:
    """Pieces may have merged, unless the shape was raised as well."""
    taught = symbols.counts.get(answer.label or "", {1})
    return count in taught or (height == 1 and count < max(taught))


def _sites(hits: list[_Hit]) -> Iterator[list[_Hit]]:
    """The hits of one class in one place, where there are enough of them."""
    sites: dict[str | None, list[list[_Hit]]] = defaultdict(list)
    for hit in hits:
        own = sites[hit.answer.label]
        if site := next((s for s in own if _coincide(s[-1].shape.box, hit.shape.box)), None):
            site.append(hit)
        else:
            own.append([hit])
    for site in chain.from_iterable(sites.values()):
        if len({hit.layer.level.tone for hit in site}) >= VOTES:
            yield site


def _coincide(one: Box, other: Box) -> bool:
    sides = [(x, y, x + width, y + height) for x, y, width, height in (one, other)]
    return max(abs(a - b) for a, b in zip(*sides, strict=True)) <= SHIFT * max(one[2:])


def _reading(site: list[_Hit], layers: list[_Layer], symbols: Symbols) -> Reading:
    """Even one that does not stand alone keeps smaller ones from its place."""
    layer, answer, shape = min(site, key=lambda hit: hit.answer.deviation or 0)
    if limits := symbols.clearance(name := answer.label or ""):
        # Glare may leave a neighbour to be seen only at levels where the check fails.
        alone = [
            _is_clear(other.level, group, limits) and not other.has_twin(group, name)
            for other in layers
            if (other.level.viewport, other.level.dark) == (layer.level.viewport, layer.level.dark)
            and (group := other.level.within(shape.box, SHIFT))
        ]
        if sum(alone) < ALONE * len(alone) or symbols.may_go_on(name, shape):
            answer = answer.withheld("piece")
    # Its holes are regions of the other polarity.
    return Reading(shape, answer, footprint=replace(shape, silhouette=solid(shape.silhouette)))


def _is_clear(level: Level, group: Group, limits: Link) -> bool:
    """Unlike `is_alone`, this also sees a neighbour that has merged with something larger."""
    own, others = level.surroundings(group, limits.span + BEYOND)
    pieces = [
        (w, blob) for found in (own, others) for w, blob in blobs(found, 1 + own.sum() * SPECK)
    ]
    points = [points_of(b, CLOSE) + complex(w[1].start, w[0].start) for w, b in pieces]
    members = frozenset(k for k, (w, blob) in enumerate(pieces) if own[w][blob].any())
    return not Neighbours(np.reshape(points, (-1, CLOSE)), limits).around(members, limits)
