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
MOST_RUNS = 32_768


class Fault(enum.IntEnum):
    """Why a frame was not searched to its last row."""

    NONE = 0
    BAD_SIZE = 1
    BAD_LINE = 2
    CUT_OFF = 3
    TOO_MANY_RUNS = 4
    OVERLOAD = 5
    NO_BACKGROUND = 6


FAULT = Format(0, max(Fault))


@dataclass(frozen=True)
class Limits:
    runs: int = MOST_RUNS
    """That the store holds."""
    objects: int = 1024
    """That one frame reports."""


LIMITS = Limits()

SETTINGS = Record(
    width=COORDINATE,
    height=COORDINATE,
    least=AREA,
    greatest=AREA,
    threshold=BYTE,
    automatic=FLAG,
    dark=FLAG,
    colour=FLAG,
    endless=FLAG,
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
    colour: bool = False
    """Pixels are YCbCr, and the threshold applies to their distance from the background."""
    endless: bool = False
    """The next frame goes on where this one ends, and has its size."""

    def __post_init__(self) -> None:
        for name, field in SETTINGS.fields.items():
            if not field.low <= getattr(self, name) <= field.high:
                raise GsppedError(
                    f"a frame's {name} must be at most {field.high}, and not negative"
                )

    @property
    def record(self) -> Array:
        return SETTINGS(**{name: [value] for name, value in asdict(self).items()})


COLOUR = Record(y=BYTE, cb=BYTE, cr=BYTE)
RUN = Record(start=COORDINATE, stop=COORDINATE, row=Format(-1, LARGEST))
"""The pixels of a row from `start` to just before `stop`."""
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
OFFSET = Format(0, LARGEST << 4, fraction=4)
CENTRE = Record(x=OFFSET, y=OFFSET)
"""An object's centroid, from the middle of its box's first pixel. Of a cut object only a part is
known, so it gives the centre of its box."""
LOCATION = Record(**PLACE.fields, **CENTRE.fields)


class Found(NamedTuple):
    places: Array
    """A LOCATION for each object."""
    masks: Array
    """One for each place. That of a cut object is empty, so that it cannot get a label."""
    summary: Array


def object_record(method: Method) -> Record:
    """A report is one of these or a SUMMARY, padded to the same size. Its first bit says which."""
    result = {name: field for name, field in method.result.fields.items() if name != "place"}
    return Record(**PLACE.fields, **result)


def detail_record(method: Method) -> Record:
    """What else is known of an object. It travels beside the report."""
    result = {name: field for name, field in method.result.fields.items() if name == "place"}
    return Record(**CENTRE.fields, **result)
