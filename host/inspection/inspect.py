"""How far each object departs from its taught picture, and whether that is too far."""

import math
import os
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.outline import loops_of
from gspped.model.trained import Model

from ..detection import Detection, detect
from ..pictures.shapes import Search
from ..pictures.tracing import traced
from ..recogniser import Recogniser
from ..units import PIXELS, Units
from .pose import Figure, pose

LIMIT = 1.0
"""The default, in percent of the part's length."""
GRAIN = 2
"""The default is at least this many pixels, of the object or of its taught picture."""
SLACK = 10
"""Degrees by which the turn may exceed the range of an upright model."""
HOW_TO_ADD = "train it again from its folder of pictures"


@dataclass(frozen=True)
class Inspection(Detection):
    """Lengths are in pixels. They are None for an object that resembles no taught picture."""

    length: float | None = None
    deviation: float | None = None
    """The greatest distance between its outline and the taught one."""
    limit: float | None = None
    where: tuple[float, float] | None = None
    """The x and y of that deviation."""

    @property
    def passed(self) -> bool:
        if self.answer.label is None or self.deviation is None or self.limit is None:
            return False
        return self.deviation <= self.limit

    def record(self, units: Units = PIXELS) -> dict[str, Any]:
        """Without a scale, the deviation and the limit are in percent of the length."""
        x, y = self.where or (None, None)
        per_pixel = units.scale or 100 / (self.length or 1)
        fine = {"deviation": self.deviation, "limit": self.limit}
        return super().record(units) | {
            **{name: None if v is None else round(v * per_pixel, 4) for name, v in fine.items()},
            "length": units.length(self.length),
            "deviation_x": units.length(x),
            "deviation_y": units.length(y),
            "passed": self.passed,
        }


def check_has_outlines(model: Model, name: object = "the model") -> None:
    if not any(map(len, model.examples.outlines)):
        raise GsppedError(
            f"{name} has no outlines to inspect with, since it is from an earlier release or was "
            f"taught masks only; {HOW_TO_ADD}: gspped train FOLDER -o MODEL"
        )


def inspect(
    recogniser: Recogniser,
    picture: str | os.PathLike[str] | Array,
    search: Search | None = None,
    *,
    limit: float | None = None,
    scale: float | None = None,
) -> list[Inspection]:
    """As `detect`. The `limit` is in percent of a part's length or, given the `scale` in
    millimetres per pixel, in millimetres."""
    model, units = recogniser.model, Units(scale)
    check_has_outlines(model)
    check_limit(limit)
    # The FPGA's front end keeps the outline to itself.
    search = search or Search.for_model(model, whole_frames=False)
    if search.whole_frames:
        raise GsppedError("inspection finds the objects on the host, not with --whole-frames")
    return [_inspected(model, found, limit, units) for found in detect(recogniser, picture, search)]


def check_limit(limit: float | None) -> None:
    if limit is not None and not 0 < limit < math.inf:
        raise GsppedError(f"the limit must be above 0, not {limit:g}")


@lru_cache(64)
def _taught(corners: bytes, dtype: np.dtype) -> Figure:
    return Figure(loops_of(np.frombuffer(corners, dtype)))


def _inspected(model: Model, found: Detection, limit: float | None, units: Units) -> Inspection:
    shape, answer, examples = found.shape, found.answer, model.examples
    if answer.picture is None or not (loops := traced(shape)):
        return Inspection(shape, answer)
    if not len(outline := examples.outlines[answer.picture]):
        if answer.label is None:
            return Inspection(shape, answer)
        raise GsppedError(f"the model has no outline of {answer.source}; {HOW_TO_ADD}")
    figure, taught = Figure(loops), _taught(outline.tobytes(), outline.dtype)
    hands = [taught, taught.mirrored][: 1 + model.options.mirror]
    within = (model.options.upright or 180) + SLACK
    best, mirrored = min(
        ((pose(figure, hand, within), hand is not taught) for hand in hands),
        # A part that is its own mirror image keeps the hand that the check gave it.
        key=lambda each: each[0].misfit * (1 + (each[1] != answer.mirrored)),
    )
    taught, zoom = hands[mirrored], abs(best.factor)

    # What was added is far from the taught outline, and what is missing is far from the object's.
    expected = (taught.points - best.shift) / best.factor
    added = taught.distances(best.factor * figure.points + best.shift) / zoom
    # A pinhole is no deeper than it is wide.
    depths = np.minimum(
        np.concatenate([added, figure.distances(expected)]),
        np.concatenate([figure.extents, taught.extents / zoom]),
    )
    place = np.concatenate([figure.points, expected])[depths.argmax()]
    length = taught.length / zoom
    if limit is None:
        allowed = max(LIMIT / 100 * length, GRAIN, GRAIN / zoom)
    else:
        allowed = limit / units.scale if units.scale else limit / 100 * length
    if answer.label is not None:
        # A gear with fine teeth is round in a mask.
        symmetry = answer.symmetry or taught.symmetry
        period = 360 / (symmetry or 1)
        angle = round(best.turn % period, 2) % period if symmetry else None
        answer = replace(answer, angle=angle, symmetry=symmetry, mirrored=mirrored)
    where = float(place.real), float(place.imag)
    return Inspection(shape, answer, None, length, float(depths.max()), allowed, where)
