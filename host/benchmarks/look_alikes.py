"""What the check adds: siblings that are told apart, and angles that mean something."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gspped.model.trained import UNKNOWN_FOLDER, Options

from ..answers import Answer
from ..pictures.folders import read_examples
from ..recogniser import Recogniser
from .accuracy import trained
from .suites import LOOK_ALIKES, Row, percent

DEGREES = 2


def look_alikes(data: Path) -> Iterator[Row]:
    folder = data / "suites" / LOOK_ALIKES.name
    views = read_examples(folder / "test")

    # The file of a look-alike is named after its class, up to the last underscore.
    names = [
        Path(source).name.rpartition("_")[0] if name == UNKNOWN_FOLDER else name
        for name, source in zip(map(views.name, views.labels), views.sources, strict=True)
    ]
    answers = Recogniser(trained(read_examples(folder / "train-siblings"))).answers(views.masks)
    given = np.array([answer.label or "" for answer in answers])
    yield {
        "test": "taught with the siblings",
        "shapes": len(names),
        "right, %": percent(np.mean(given == names)),
        "wrong": int(np.count_nonzero((given != names) & (given != ""))),
    }

    truth = true_angles(data)
    answers = Recogniser(trained(LOOK_ALIKES.training(data), Options())).answers(views.masks)
    errors = [
        angle_error(answer, truth[source])
        for source, answer in zip(views.sources, answers, strict=True)
        if source in truth and answer.label is not None
    ]
    close = np.array(errors) <= DEGREES
    yield {
        "test": f"angles within {DEGREES} degrees",
        "shapes": len(close),
        "right, %": percent(close.mean()),
        "wrong": int(np.count_nonzero(~close)),
    }


def true_angles(data: Path) -> dict[str, float]:
    """For each known view, by its path in the test folder."""
    with (LOOK_ALIKES.folder(data).parent / "angles.csv").open() as file:
        return {row["file"]: float(row["degrees"]) for row in csv.DictReader(file)}


def angle_error(answer: Answer, degrees: float) -> float:
    """Up to the part's symmetry."""
    period = 360 / (answer.symmetry or 1)
    turn = 0 if answer.angle is None else answer.angle - degrees
    return abs((turn + period / 2) % period - period / 2)
