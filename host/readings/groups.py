"""Neighbouring objects, read together as one symbol."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from gspped.model.formats import Array

from ..answers import Answer
from ..pictures.neighbours import POINTS, Neighbours, points_of
from ..pictures.placing import joined
from ..pictures.shapes import Shape
from ..symbols import Symbols
from .choice import Offer, Reading


class Grouping:
    """The shapes of one picture, among them its dust and what the frame cuts."""

    def __init__(self, shapes: Sequence[Shape], symbols: Symbols) -> None:
        self.shapes, self.symbols = shapes, symbols
        self.numbers = {shape: number for number, shape in enumerate(shapes)}

    @cached_property
    def points(self) -> Array:
        points = [points_of(s.silhouette) * s.grain[0] + complex(*s.box[:2]) for s in self.shapes]
        return np.reshape(points, (-1, POINTS))

    @cached_property
    def surroundings(self) -> Neighbours:
        return Neighbours(self.points, self.symbols.limits.loose)

    def offers(self) -> Iterator[Offer]:
        if not self.symbols.own:
            return
        for group in Neighbours(self.points, self.symbols.limits).groups(self.symbols.most):
            members = tuple(self.shapes[number] for number in sorted(group))
            if any(m.usable for m in members) and not any(m.cut for m in members):
                yield self._offer(joined(members), members)

    def _offer(self, shape: Shape, members: tuple[Shape, ...]) -> Offer:
        def judge(answers: list[Answer]) -> list[Reading]:
            return [
                Reading(shape, each, members) for each in answers if each.label in self.symbols.own
            ]

        return Offer([shape.mask], judge)

    def crowded(self, readings: Sequence[Reading]) -> set[Reading]:
        """Those that may be only a part of a symbol, since they do not stand alone."""
        pieces = self.symbols.pieces
        settled = [each for each in readings if each.answer.label not in pieces]
        # What has a label of its own, and is no piece itself, cannot be the rest of a symbol.
        explained = {self.numbers[shape] for each in settled for shape in each.objects}
        found = set()
        for each in readings:
            if limits := self.symbols.clearance(name := each.answer.label or ""):
                group = frozenset(self.numbers[shape] for shape in each.objects)
                touches = name in pieces and each.shape.area < each.objects[0].area
                near = self.surroundings.around(group, limits)
                if name in pieces:
                    near |= self.surroundings.alike(group, pieces[name])
                if touches or near - explained or self.symbols.may_go_on(name, each.shape):
                    found.add(each)
        return found
