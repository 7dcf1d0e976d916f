"""The objects in a picture, each with its answer."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.examples import Options
from gspped.model.formats import Array

from . import images
from .recogniser import Answer, Recogniser, batches
from .shapes import Search, Shape
from .silhouettes import check_not_blank

CUT = Answer(None, "cut", None, None, None, None, None)


@dataclass(frozen=True)
class Detection:
    shape: Shape
    answer: Answer
    """Its verdict may also be `cut` or `wrong_size` and, in a video, `unsteady` or `held`."""
    track: int | None = None
    """In a video, the same for one object from frame to frame."""

    def record(self) -> dict[str, Any]:
        shape = self.shape
        x, y = (round(value, 1) for value in shape.centre)
        place = {"x": x, "y": y, "box": list(shape.box), "area": shape.area, "cut": shape.cut}
        return asdict(self.answer) | place


def detect(
    recogniser: Recogniser, picture: str | os.PathLike[str] | Array, search: Search | None = None
) -> list[Detection]:
    """For an image file, or an array of grey or RGB bytes or of booleans. From top to bottom."""
    from .scenes import find_objects

    if not isinstance(picture, np.ndarray):
        pixels = images.read_pixels(os.fspath(picture))
        with images.about(os.fspath(picture)):
            check_not_blank(pixels)
            return detect(recogniser, pixels, search)
    pixels = np.atleast_3d(picture)
    if (
        pixels.dtype not in (np.uint8, bool)
        or pixels.shape[2:] not in ((1,), (3,))
        or not pixels.size
    ):
        raise GsppedError("a picture must be an array of grey or RGB bytes, or of booleans")
    return classify_shapes(recogniser, find_objects(pixels, search or Search()))


def classify_shapes(recogniser: Recogniser, shapes: Sequence[Shape]) -> list[Detection]:
    whole = batches(shape.mask for shape in shapes if not shape.cut)
    answers = (answer for masks in whole for answer in recogniser.answers(np.array(masks)))
    options = recogniser.model.options
    return [
        Detection(shape, CUT if shape.cut else sized(next(answers), shape.area, options))
        for shape in shapes
    ]


def sized(answer: Answer, area: int, options: Options) -> Answer:
    """The answer after the area limits of its class."""
    limits = [limit for limit in options.areas if limit.name == answer.label]
    for limit in limits:
        if limit.holds(area):
            return replace(answer, label=limit.label)
    return withheld(answer, "wrong_size") if limits else answer


def withheld(answer: Answer, verdict: str) -> Answer:
    return replace(answer, label=None, verdict=verdict, angle=None, mirrored=None)


def in_words(answer: Answer) -> list[str]:
    """The label and the angle, or the rejection and its reason."""
    if answer.label is None:
        return ["cut" if answer is CUT else f"rejected ({answer.verdict.replace('_', ' ')})"]
    if answer.angle is None:
        return [answer.label]
    return [answer.label, f"{answer.angle} degrees{', mirrored' * bool(answer.mirrored)}"]
