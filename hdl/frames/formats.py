"""What passes between the stages of the front end, apart from the model's own records."""

from typing import Any

from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Member, Out

from gspped.model.formats import BYTE
from gspped.model.frames.colour import BACKDROP, GRID
from gspped.model.frames.formats import (
    AREA,
    COLOUR,
    COORDINATE,
    COUNT,
    FAULT,
    LARGEST,
    MOST_RUNS,
    SETTINGS,
)

from ..config import Config
from ..parts.streams import shape, sink

POSITION = shape(COORDINATE)
BEYOND = (1 << COORDINATE.bits) - 1
"""Stands for the start of the run after a row's last."""
ROW_RUNS = LARGEST // 2
INDEX = range(1 << (ROW_RUNS + 2).bit_length())
"""Counts the runs round and round, and tells apart those of a row and a bit."""
ADDRESS, LENGTH = range(MOST_RUNS), range(MOST_RUNS + 1)
"""Of a run in the store, and of a list of them."""

CELL = data.StructLayout({"index": range(GRID * GRID), "backdrop": shape(BACKDROP)})
HEADER = data.StructLayout(
    {"frame": shape(COUNT), "skipped": shape(COUNT), "settings": shape(SETTINGS)}
)
RUN = data.StructLayout({"start": POSITION, "stop": POSITION, "next": POSITION})
"""One that reaches the right edge stops at LARGEST. `next` is the start of the one after it."""
ENDING = data.StructLayout({"fault": shape(FAULT), "goes_on": 1})
ROW = data.StructLayout({"final": 1, "runs": range(ROW_RUNS + 1), "ending": ENDING})
"""A row or, if `final`, the end of a frame."""
TOTALS = data.StructLayout({"fault": shape(FAULT), "rows": POSITION, "runs": shape(COUNT)})

LIST = data.StructLayout({"head": ADDRESS, "tail": ADDRESS, "length": LENGTH})
CHANGE = data.StructLayout({"free": 1, "list": LIST})
"""Give a list back to the store or, if not `free`, link its tail to its head."""
KEPT = data.StructLayout({"start": POSITION, "stop": POSITION, "line": POSITION})
"""A run in the store. `line` counts the rows of all frames, round and round."""
PUT = data.StructLayout({"address": ADDRESS, "run": KEPT})
OBJECT = data.StructLayout(
    dict.fromkeys(("left", "width", "height", "line"), POSITION)
    | {"area": shape(AREA), "cut": 1, "head": ADDRESS, "length": LENGTH}
)
"""`line` is the one below it."""
STROKE = data.StructLayout({"first": POSITION, "last": POSITION, "row": POSITION, "final": 1})
"""A run, from the corner of its object's box."""


def beat(config: Config) -> data.StructLayout:
    """`first` of a frame, and `last` of a line. The leftmost pixel is in the lowest bits, and a
    line's last beat is padded. A grey level takes the place of the luma."""
    pixel = shape(COLOUR if config.colour else BYTE)
    return data.StructLayout(
        {"pixels": data.ArrayLayout(pixel, config.frame_pixels), "first": 1, "last": 1}
    )


def pulses(payload: Any) -> Member:
    """An output stream that cannot be held up."""
    return Out(stream.Signature(payload, always_ready=True))


def video_ports(config: Config) -> dict[str, Member]:
    """`i`: beats; always ready. `settings`: taken at each frame's first beat. `receiving`: inside
    a frame. With colour, `cells` writes a background that replaces the measured one until a reset.
    """
    ports = {"i": sink(beat(config)), "settings": In(shape(SETTINGS)), "receiving": Out(1)}
    return ports | ({"cells": sink(CELL)} if config.colour else {})
