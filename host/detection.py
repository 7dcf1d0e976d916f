"""The objects in a picture, each with its answer."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.trained import Options

from .answers import CUT, Answer
from .pictures import images
from .pictures.reading import find_objects
from .pictures.shapes import Search, Shape
from .pictures.silhouettes import check_not_blank
from .recogniser import Recogniser
from .units import PIXELS, Units


@dataclass(frozen=True)
class Detection:
    shape: Shape
    answer: Answer
    """The host adds the verdicts `cut`, `touching`, `piece`, `wrong_size` and `unsteady`."""
    track: int | None = None
    """In a video, the same for one object from frame to frame."""

    def record(self, units: Units = PIXELS) -> dict[str, Any]:
        shape = self.shape
        (x, y), box = map(units.length, shape.centre), [*map(units.length, shape.box)]
        place = {"x": x, "y": y, "box": box, "area": units.area(shape.area), "cut": shape.cut}
        return self.answer.record() | place


def detect(
    recogniser: Recogniser, picture: str | os.PathLike[str] | Array, search: Search | None = None
) -> list[Detection]:
    """For an image file, or an array of grey or RGB bytes or of booleans. From top to bottom."""
    if not isinstance(picture, np.ndarray):
        return in_file(partial(detect, recogniser, search=search), Path(picture))[0]
    pixels = np.atleast_3d(picture)
    if (
        pixels.dtype not in (np.uint8, bool)
        or pixels.shape[2:] not in ((1,), (3,))
        or not pixels.size
    ):
        raise GsppedError("a picture must be an array of grey or RGB bytes, or of booleans")
    search = search or Search.for_model(recogniser.model)
    return [
        Detection(shape, sized(answer, shape.area, recogniser.model.options))
        for shape, answer in _read(recogniser, pixels, search)
    ]


def in_file[Found](
    find: Callable[[Array], Found], path: Path, keep: bool = False
) -> tuple[Found, Array | None]:
    """What is found in a file's pixels, and those if they are to be kept."""
    pixels = images.read_pixels(path)
    with images.about(path):
        check_not_blank(pixels)
        return find(pixels), pixels if keep else None


def _read(recogniser: Recogniser, pixels: Array, search: Search) -> list[tuple[Shape, Answer]]:
    # These load OpenCV, which `classify` does without.
    from .readings.objects import read_objects
    from .readings.patterns import read_patterns
    from .symbols import symbols_of

    if search.whole_frames:
        shapes = find_objects(pixels, search, recogniser.reports)
        reports = np.array([shape.report for shape in shapes if not shape.cut])
        answers = iter(recogniser.explained(reports) if len(reports) else ())
        return [(shape, CUT if shape.cut else next(answers)) for shape in shapes]
    if search.patterns:
        readings = read_patterns(recogniser, pixels, search)
    else:
        # Parts that touch may be too large only together.
        anything = replace(search, max_area=None)
        shapes = find_objects(pixels, anything, finer=symbols_of(recogniser.model).finer)
        readings = read_objects(recogniser, shapes, search.least_area(pixels))
    found = {reading.shape: reading.answer for reading in readings}
    return [(shape, found[shape]) for shape in search.chosen(found)]


def sized(answer: Answer, area: int, options: Options) -> Answer:
    """The answer after the area limits of its class."""
    limits = [limit for limit in options.areas if limit.name == answer.label]
    for limit in limits:
        if limit.holds(area):
            return replace(answer, label=limit.label)
    return answer.withheld("wrong_size") if limits else answer


def in_words(answer: Answer) -> list[str]:
    """The label and the angle, or the rejection and its reason."""
    if answer.label is None:
        return ["cut" if answer == CUT else f"rejected ({answer.verdict.replace('_', ' ')})"]
    if answer.angle is None:
        return [answer.label]
    return [answer.label, f"{answer.angle} degrees{', mirrored' * bool(answer.mirrored)}"]
