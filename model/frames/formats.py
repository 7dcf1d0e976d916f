"""What goes into the front end, what passes between its stages, and what it reports."""

import enum
from dataclasses import asdict, dataclass
from typing import NamedTuple

from ..descriptor.method import Method
from ..errors import GsppedError
from ..formats import BYTE, FLAG, Array, Format, Record

LARGEST = 1920
"""Pixels along either side of a frame."""
COORDINATE = Format(0, LARGEST)
AREA = Format(0, LARGEST * LARGEST)
COUNT = Format.unsigned(16)
RUN_INDEX = Format.unsigned(15)
"""A run's place among those of its frame, in raster order."""


class Fault(enum.IntEnum):
    """Why a frame was not searched to its last row."""

    NONE = 0
    BAD_SIZE = 1
    BAD_LINE = 2
    CUT_OFF = 3
    TOO_MANY_RUNS = 4


FAULT = Format(0, max(Fault))


@dataclass(frozen=True)
class Limits:
    """For one frame. `runs` is a power of two."""

    runs: int = RUN_INDEX.high + 1
    objects: int = 1024


LIMITS = Limits()

SETTINGS = Record(
    width=COORDINATE,
    height=COORDINATE,
    least=AREA,
    greatest=AREA,
    threshold=BYTE,
    automatic=FLAG,
    dark=FLAG,
)


@dataclass(frozen=True)
class Settings:
    """Taken at the start of each frame."""

    width: int
    height: int
    least: int = 0
    greatest: int = AREA.high
    """The areas of the objects to report, both included."""
    threshold: int = 127
    automatic: bool = False
    """Use the threshold that was last measured in an earlier frame, once there is one."""
    dark: bool = False
    """Objects are at or below the threshold, and not above it."""

    def __post_init__(self) -> None:
        for name, field in SETTINGS.fields.items():
            if not field.low <= getattr(self, name) <= field.high:
                raise GsppedError(
                    f"a frame's {name} must be at most {field.high}, and not negative"
                )

    @property
    def record(self) -> Array:
        return SETTINGS(**{name: [value] for name, value in asdict(self).items()})


PIXEL = Record(level=BYTE, first=FLAG, last=FLAG)
"""`first` of a frame, and `last` of a line."""
RUN = Record(start=COORDINATE, stop=COORDINATE, row=COORDINATE)
"""The pixels of a row from `start` to just before `stop`."""
COMPONENT = Record(
    left=COORDINATE,
    right=COORDINATE,
    top=COORDINATE,
    bottom=COORDINATE,
    area=AREA,
    last=RUN_INDEX,
    lowest=FLAG,
)
"""`right` and `bottom` lie just outside. `lowest`: it reaches the last row that was searched."""
SCAN = Record(frame=COUNT, skipped=COUNT, threshold=BYTE, fault=FAULT, rows=COORDINATE, runs=COUNT)
"""`rows` and `runs` are those searched. `skipped` frames before this one found no room."""

PLACE = Record(
    summary=FLAG,
    frame=COUNT,
    left=COORDINATE,
    top=COORDINATE,
    width=COORDINATE,
    height=COORDINATE,
    area=AREA,
    cut=FLAG,
)
SUMMARY = Record(
    summary=FLAG, **SCAN.fields, objects=COUNT, small=COUNT, large=COUNT, surplus=COUNT
)
"""`objects` were reported. The others were too `small` or too `large`, or a `surplus` of them."""


class Found(NamedTuple):
    places: Array
    masks: Array
    """One for each place. That of a cut object is empty, so that it cannot get a label."""
    summary: Array


def object_record(method: Method) -> Record:
    """A report is one of these or a SUMMARY, padded to the same size. Its first bit says which."""
    return Record(**PLACE.fields, **method.result.fields)
