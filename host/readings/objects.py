"""The best reading of the objects on a plain background."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from gspped.model.mask import fit

from ..answers import CUT, Answer
from ..pictures.blobs import CROSS, blobs, solid
from ..pictures.placing import part_of
from ..pictures.shapes import Shape
from ..recogniser import Recogniser
from ..symbols import symbols_of
from .choice import Offer, Reading, answers_to, best, is_close, read
from .groups import Grouping
from .splits import split

NEAR_MISS = 1.25
"""Within this many radii, a miss may be the outline's fault."""
TOUCHING = replace(CUT, verdict="touching")


def read_objects(recogniser: Recogniser, shapes: Sequence[Shape], least: float) -> list[Reading]:
    """Each object is accounted for, but dust only if it is labelled. Parts have a `least` area."""
    whole = [shape for shape in shapes if not shape.cut and (shape.usable or shape.area >= least)]
    first = dict(zip(whole, answers_to(recogniser, (s.mask for s in whole)), strict=True))
    grouping = Grouping(shapes, symbols_of(recogniser.model))
    readings, offers = [], list(grouping.offers())
    for shape in shapes:
        answer = first.get(shape, CUT)
        if answer.label is not None:
            readings += [Reading(shape, answer, (shape,))] * (shape.usable or is_close(answer))
        elif not shape.dust:
            offers += [*_outlines(recogniser, shape, answer), *split(shape, least), *_layers(shape)]

    chosen = best(readings + read(recogniser, offers))
    crowded = grouping.crowded(chosen)
    found = [replace(r, answer=r.answer.withheld("piece")) if r in crowded else r for r in chosen]
    taken: dict[Shape, list[Shape]] = {}
    for reading in chosen:
        for shape in reading.objects:
            taken.setdefault(shape, []).append(reading.shape)
    for shape in shapes:
        if shape in taken:
            rests = _rests(shape, taken[shape], least)
            found += [Reading(rest, CUT if rest.cut else TOUCHING) for rest in rests]
        elif not shape.dust:
            answer = first.get(shape, CUT)
            found.append(Reading(shape, answer.withheld("ambiguous") if answer.label else answer))
    return found


def is_near_miss(answer: Answer) -> bool:
    reach = NEAR_MISS * (answer.radius or 0)
    return answer.verdict == "too_far" and (answer.distance or 0) <= reach


def _outlines(recogniser: Recogniser, shape: Shape, first: Answer) -> Iterator[Offer]:
    """A tighter and a looser outline of a near miss. They count if all lean the same way."""
    labels = recogniser.model.bank.templates["label"]

    def judge(answers: list[Answer]) -> list[Reading]:
        groups = {labels[each.template] for each in (first, *answers) if each.template is not None}
        return [
            Reading(shape, each, (shape,)) for each in answers if each.label and len(groups) == 1
        ]

    if is_near_miss(first):
        yield Offer([fit(other) for other in shape.others()], judge)


def _layers(shape: Shape) -> Iterator[Offer]:
    layers = [layer for layer in shape.layers() if layer.usable]

    def judge(answers: list[Answer]) -> list[Reading]:
        pairs = zip(layers, answers, strict=True)
        return [Reading(layer, answer, (shape,)) for layer, answer in pairs if is_close(answer)]

    yield Offer([layer.mask for layer in layers], judge)


def _rests(shape: Shape, taken: list[Shape], least: float) -> Iterator[Shape]:
    """What is left of an object beside the parts that were found in it."""
    if max(part.area for part in taken) >= shape.area:
        return
    left, top = shape.viewport.corner(shape.box)
    covered = np.zeros(shape.silhouette.shape, np.uint8)
    for part in taken:
        x, y = np.subtract(shape.viewport.corner(part.box), (left, top))
        shift = np.array([[1, 0, x], [0, 1, y]], float)
        moved = cv2.warpAffine(solid(part.silhouette).view(np.uint8), shift, covered.shape[::-1])
        covered[moved > 0] = 1
    rest = shape.crisp > cv2.dilate(covered, CROSS, iterations=2)
    for (rows, columns), blob in blobs(rest, least / shape.grain.prod()):
        yield part_of(shape, blob, columns.start, rows.start)
