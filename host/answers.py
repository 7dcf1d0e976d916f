"""The core's results as a user sees them: with names, degrees and percentages."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gspped.model.descriptor.method import TURN
from gspped.model.formats import Array
from gspped.model.trained import DEPTH_STEP, Model
from gspped.model.verdict import Verdict

VERDICTS = np.array([verdict.name.lower() for verdict in Verdict])


@dataclass(frozen=True, slots=True)
class Answer:
    label: str | None
    """None for a rejection."""
    verdict: str
    """`accepted`, or the name of another Verdict in lower case."""
    distance: int | None
    """To the nearest template. This and the next two are None if none passed the filter."""
    radius: int | None
    template: int | None
    angle: float | None
    """Degrees counter-clockwise from `source`: the smallest that the `symmetry` allows. It is None
    for a rejection, and for a shape that has no angle."""
    mirrored: bool | None
    """Whether `source` has to be flipped left to right before it is turned."""
    deviation: float | None = None
    """The deepest disagreement with `source`, in percent of the part's length. It is None if the
    check did not look, or if the mask stayed in the FPGA."""
    tolerance: float | None = None
    """The deviation that the check allows, if it looked."""
    symmetry: int | None = None
    """How many turns of a labelled part look alike, or 0 if all do. `paper` does not know."""
    source: str | None = None
    """The taught picture that gave the label, or that the check found the shape to differ from."""
    picture: int | None = field(default=None, repr=False)
    """Its number among the model's examples, since two may have one name."""

    def record(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__ if name != "picture"}

    def withheld(self, verdict: str) -> Answer:
        return replace(self, label=None, verdict=verdict, angle=None, mirrored=None, symmetry=None)


CUT = Answer(None, "cut", None, None, None, None, None)


def answers_of(model: Model, results: Array, overlays: Array | None = None) -> list[Answer]:
    """For any records that have the fields of a result. The deviations need the `overlays`."""
    examples, references = model.examples, model.bank.references_of(results)
    labelled, looked = results["verdict"] == Verdict.ACCEPTED, references >= 0
    found, pictures = (
        results["distance"] != model.bank.method.distance.high,
        model.pictures(results),
    )

    known = model.symmetries is not None
    symmetries = (
        np.ones(len(results), int) if model.symmetries is None else model.symmetries[pictures]
    )
    periods = 360 / np.maximum(symmetries, 1)
    angles = np.round(results["angle"] * 360 / (TURN.high + 1) % periods, 1)
    tolerances = np.append(model.guides["tolerance"], 0)[references]
    deviations = np.zeros(len(results)) if overlays is None else model.deviations(overlays)

    def where(given: Array, values: Array) -> list[Any]:
        return np.where(given, values.astype(object), np.array(None)).tolist()

    def named(given: Array, names: tuple[str, ...], indices: Array) -> list[str | None]:
        return [
            None if index < 0 else names[index] for index in np.where(given, indices, -1).tolist()
        ]

    return list(
        map(
            Answer,
            named(labelled, examples.names, results["label"]),
            VERDICTS[results["verdict"]].tolist(),
            *(where(found, results[name]) for name in ("distance", "radius", "template")),
            where(labelled & (symmetries > 0), angles * (angles < periods)),
            where(labelled, results["mirrored"] == 1),
            where(looked & (overlays is not None), np.round(deviations * DEPTH_STEP, 1)),
            where(looked, np.round(tolerances * DEPTH_STEP, 1)),
            where(labelled & known, symmetries),
            named(labelled | looked, examples.sources, pictures),
            where(labelled | looked, pictures),
            strict=True,
        )
    )
