"""The objects in a picture, each with its answer."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.mask import fit
from gspped.model.trained import Options

from .answers import Answer
from .pictures import images
from .pictures.reading import find_objects
from .pictures.shapes import Search, Shape
from .pictures.silhouettes import check_not_blank
from .recogniser import Recogniser, batches

NEAR_MISS = 1.25
"""A shape within this many radii gets a second look."""
CUT = Answer(None, "cut", None, None, None, None, None)


@dataclass(frozen=True)
class Detection:
    shape: Shape
    answer: Answer
    """Its verdict may also be `cut` or `wrong_size` and, in a video, `unsteady`."""
    track: int | None = None
    """In a video, the same for one object from frame to frame."""

    def record(self) -> dict[str, Any]:
        shape = self.shape
        x, y = (round(value, 1) for value in shape.centre)
        place = {"x": x, "y": y, "box": list(shape.box), "area": shape.area, "cut": shape.cut}
        return self.answer.record() | place


def detect(
    recogniser: Recogniser, picture: str | os.PathLike[str] | Array, search: Search | None = None
) -> list[Detection]:
    """For an image file, or an array of grey or RGB bytes or of booleans. From top to bottom."""
    if not isinstance(picture, np.ndarray):
        return detect_in_file(recogniser, Path(picture), search)[1]
    pixels = np.atleast_3d(picture)
    if (
        pixels.dtype not in (np.uint8, bool)
        or pixels.shape[2:] not in ((1,), (3,))
        or not pixels.size
    ):
        raise GsppedError("a picture must be an array of grey or RGB bytes, or of booleans")
    search = search or Search.for_model(recogniser.model)
    return classify_shapes(recogniser, find_objects(pixels, search, recogniser.reports))


def detect_in_file(
    recogniser: Recogniser, path: Path, search: Search | None
) -> tuple[Array, list[Detection]]:
    """Also gives the pixels."""
    pixels = images.read_pixels(path)
    with images.about(path):
        check_not_blank(pixels)
        return pixels, detect(recogniser, pixels, search)


def classify_shapes(recogniser: Recogniser, shapes: Sequence[Shape]) -> list[Detection]:
    whole = [shape for shape in shapes if not shape.cut]
    reports = [shape.report for shape in whole if shape.report is not None]
    if reports:
        first = recogniser.explained(np.array(reports))
    else:
        first = _answers(recogniser, [shape.mask for shape in whole])
    answers = dict(zip(whole, first, strict=True))
    for shape, answer in answers.items():
        if is_near_miss(answer):
            answers[shape] = _second_look(recogniser, shape, answer)
    return [_detection(recogniser, shape, answers.get(shape, CUT)) for shape in shapes]


def _detection(recogniser: Recogniser, shape: Shape, answer: Answer) -> Detection:
    return Detection(
        shape, CUT if shape.cut else sized(answer, shape.area, recogniser.model.options)
    )


def is_near_miss(answer: Answer) -> bool:
    return answer.verdict == "too_far" and (answer.distance or 0) <= NEAR_MISS * (
        answer.radius or 0
    )


def _answers(recogniser: Recogniser, masks: Iterable[Array]) -> list[Answer]:
    return [answer for batch in batches(masks) for answer in recogniser.answers(np.array(batch))]


def _second_look(recogniser: Recogniser, shape: Shape, first: Answer) -> Answer:
    """A near miss may be the outline's fault. Another outline counts if all lean the same way."""
    looks = [first, *_answers(recogniser, map(fit, shape.others()))]
    labels = recogniser.model.bank.templates["label"]
    groups = {labels[look.template] for look in looks if look.template is not None}
    if len(groups) > 1 or len({look.label for look in looks} - {None}) > 1:
        return first
    return next((look for look in looks if look.label is not None), first)


def sized(answer: Answer, area: int, options: Options) -> Answer:
    """The answer after the area limits of its class."""
    limits = [limit for limit in options.areas if limit.name == answer.label]
    for limit in limits:
        if limit.holds(area):
            return replace(answer, label=limit.label)
    return withheld(answer, "wrong_size") if limits else answer


def withheld(answer: Answer, verdict: str) -> Answer:
    return replace(answer, label=None, verdict=verdict, angle=None, mirrored=None, symmetry=None)


def in_words(answer: Answer) -> list[str]:
    """The label and the angle, or the rejection and its reason."""
    if answer.label is None:
        return ["cut" if answer is CUT else f"rejected ({answer.verdict.replace('_', ' ')})"]
    if answer.angle is None:
        return [answer.label]
    return [answer.label, f"{answer.angle} degrees{', mirrored' * bool(answer.mirrored)}"]
