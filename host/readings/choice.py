"""Offers of outlines, their readings, and the choice among those that overlap."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from gspped.model.formats import Array

from ..answers import Answer
from ..pictures.shapes import Shape
from ..recogniser import Recogniser, batches

OVERLAP = 0.15
"""Two readings exclude each other if this share of one lies on the other."""
CLOSE = 3.5
"""A deviation in percent, which photographs of one rigid part stay within."""
ALIKE = 0.7
"""Two readings are of the same thing if this share of each lies on the other."""


@dataclass(frozen=True, eq=False)
class Reading:
    shape: Shape
    answer: Answer
    objects: tuple[Shape, ...] = ()
    """The objects of the picture that it is made of, or was taken from."""
    footprint: Shape | None = None
    """What it takes up, if that is more than its shape."""

    @property
    def extent(self) -> Shape:
        return self.footprint or self.shape


@dataclass(frozen=True, eq=False)
class Offer:
    masks: Sequence[Array]
    judge: Callable[[list[Answer]], Iterable[Reading]]
    """Takes the answer to each mask, and gives the readings that those bear out."""


def answers_to(recogniser: Recogniser, masks: Iterable[Array]) -> list[Answer]:
    return [answer for batch in batches(masks) for answer in recogniser.answers(np.array(batch))]


def read(recogniser: Recogniser, offers: Sequence[Offer]) -> list[Reading]:
    """The masks of all offers go to the device together."""
    answers = iter(answers_to(recogniser, (mask for offer in offers for mask in offer.masks)))
    return [each for offer in offers for each in offer.judge([*islice(answers, len(offer.masks))])]


def is_checked(answer: Answer) -> bool:
    """Among many outlines, chance fits a class sooner or later unless the check has looked."""
    return answer.label is not None and answer.tolerance is not None


def is_close(answer: Answer) -> bool:
    """A part of a stranger may well pass a wide tolerance, so a piece has to fit closely."""
    return is_checked(answer) and (answer.deviation or 0) <= CLOSE


def best(readings: Sequence[Reading]) -> list[Reading]:
    """The largest reading of each place, unless the same thing also reads as another class."""
    ranked = sorted(readings, key=lambda each: -each.extent.area)
    boxes = np.array([each.extent.box for each in ranked]).reshape(-1, 4)
    near, far = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    beaten, kept = np.zeros(len(ranked), bool), []
    for index, reading in enumerate(ranked):
        if beaten[index]:
            continue
        own, doubted = reading.extent, False
        meet = ((near[index + 1 :] < far[index]) & (far[index + 1 :] > near[index])).all(axis=1)
        for rival in index + 1 + np.flatnonzero(meet):
            other = ranked[rival]
            share = other.extent.share_on(own)
            beaten[rival] |= share > OVERLAP
            if share > ALIKE and other.answer.label != reading.answer.label:
                # A symbol's largest piece is not the same thing as the symbol.
                doubted |= len(other.objects) == len(reading.objects) and (
                    other.shape.share_on(reading.shape)
                    > ALIKE
                    < reading.shape.share_on(other.shape)
                )
        kept += [reading] * (not doubted)
    return kept
