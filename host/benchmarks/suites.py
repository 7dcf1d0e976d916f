"""The data folder of the benchmarks: `suites/NAME/{train,test}` and `data/mpeg7`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gspped.model.descriptor.method import UNKNOWN
from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.trained import Examples

from ..pictures.folders import read_examples
from ..pictures.reading import read_mask

Row = dict[str, Any]


@dataclass(frozen=True)
class Suite:
    name: str
    test: str = "test"
    mirror: bool = False

    def __str__(self) -> str:
        return f"{self.name}/{self.test}"

    def folder(self, data: Path) -> Path:
        """That of the test."""
        return data / "suites" / self.name / self.test

    def training(self, data: Path) -> Examples:
        return _read(data / "suites" / self.name / "train")

    def testing(self, data: Path) -> tuple[Array, Array]:
        """Masks, and their labels as the training folder numbers them."""
        found = _read(self.folder(data))
        numbers = {name: label for label, name in enumerate(self.training(data).names)}
        return found.masks, np.array([numbers.get(found.name(k), UNKNOWN) for k in found.labels])


VIEWS = Suite("views")
LOOK_ALIKES = Suite("look-alikes")
SUITES = (
    LOOK_ALIKES,
    VIEWS,
    Suite("views", "test-damaged"),
    Suite("one-shot"),
    Suite("cutouts"),
    Suite("mpeg7-open", mirror=True),
    Suite("leaves", mirror=True),
)

_read = cache(read_examples)


def mpeg7(data: Path) -> Examples:
    """The class of a file is its name up to the last hyphen."""
    files = sorted((data / "data" / "mpeg7").glob("*.png"))
    if not files:
        raise GsppedError(f"there are no images in {data / 'data' / 'mpeg7'}")
    masks = [read_mask(f, "dark" if f.name == "rat-09.png" else "light") for f in files]
    return Examples.of(np.array(masks), [file.stem.rsplit("-", 1)[0].lower() for file in files])


def percent(share: float) -> float:
    return round(100 * share, 2)
