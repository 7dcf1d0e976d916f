"""The simulated board on a test folder: agreement with the model, and time on the link."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gspped.boards.presets import PRESETS
from gspped.hdl.config import Config
from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.method import METHODS, ROBUST
from gspped.model.trained import Options
from gspped.sim.board import SimulatedBoard, compiled
from gspped.sim.wire import TimedWire

from ..devices.board import Board
from .accuracy import trained
from .suites import VIEWS, Row, percent


def agreement(data: Path) -> Iterator[Row]:
    """Every field of every result, for each method and preset that is built."""
    masks, _ = VIEWS.testing(data)
    for name, method in METHODS.items():
        bank = trained(VIEWS.training(data), Options(name)).bank
        queries = describe(method, masks)
        for preset in PRESETS if method is ROBUST else ["standard"]:
            config = Config(method, PRESETS[preset].pixels, PRESETS[preset].lanes)
            board = Board(SimulatedBoard(compiled(config)), bank)
            start = time.perf_counter()
            results = board.classify(masks)
            seconds = time.perf_counter() - start
            yield {
                "method": name,
                "preset": preset,
                "shapes": len(masks),
                "results that differ": int(np.count_nonzero(results != bank.search(queries))),
                "shapes/s simulated": round(len(masks) / seconds),
            }
            board.close()


def link(data: Path) -> Iterator[Row]:
    masks, _ = VIEWS.testing(data)
    bank = trained(VIEWS.training(data), Options(ROBUST.name)).bank
    wire = TimedWire(SimulatedBoard(compiled(Config())), float(PRESETS["standard"].clock_mhz) * 1e6)
    board = Board(wire, bank)
    loaded, busy = wire.now, wire.busy
    board.classify(masks)
    yield {
        "templates": len(bank.templates),
        "load, s": round(loaded, 3),
        "shapes/s": round(len(masks) / (wire.now - loaded)),
        "line busy, %": percent((wire.busy - busy) / (wire.now - loaded)),
    }
    board.close()
