"""The simulated board on a test folder: agreement with the model, and time on the link."""

import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from gspped.boards.presets import PRESETS
from gspped.hdl.config import Config
from gspped.model.descriptor.method import METHODS, ROBUST
from gspped.model.formats import SIDE
from gspped.model.trained import Options
from gspped.sim.board import SimulatedBoard, compiled
from gspped.sim.wire import LOW_LATENCY_TIMER, USUAL_TIMER, TimedWire

from ..devices.board import Board
from .accuracy import trained
from .suites import LOOK_ALIKES, VIEWS, Row

LARGE_MASKS = 500
"""Of noise, which run lengths cannot shorten."""


def agreement(data: Path) -> Iterator[Row]:
    """Every field of every result, for each method and preset that is built."""
    for suite, (name, method) in product([VIEWS, LOOK_ALIKES], METHODS.items()):
        masks, _ = suite.testing(data)
        bank = trained(suite.training(data), Options(name)).bank
        for preset in PRESETS if method is ROBUST else ["standard"]:
            config = Config(method, PRESETS[preset].pixels, PRESETS[preset].lanes)
            board = Board(SimulatedBoard(compiled(config)), bank)
            start = time.perf_counter()
            results = board.classify(masks)
            seconds = time.perf_counter() - start
            yield {
                "test": str(suite),
                "method": name,
                "preset": preset,
                "shapes": len(masks),
                "results that differ": int(np.count_nonzero(results != bank.classify(masks))),
                "shapes/s simulated": round(len(masks) / seconds),
            }
            board.close()


def link(data: Path) -> Iterator[Row]:
    masks, _ = VIEWS.testing(data)
    bank = trained(VIEWS.training(data), Options(ROBUST.name)).bank
    large = np.random.default_rng(0).random((LARGE_MASKS, SIDE, SIDE)) < 0.5
    clock_hz = float(PRESETS["standard"].clock_mhz) * 1e6
    for timer in LOW_LATENCY_TIMER, USUAL_TIMER:
        wire = TimedWire(SimulatedBoard(compiled(Config())), clock_hz, timer)
        board = Board(wire, bank)
        row: Row = {"latency timer, ms": round(timer * 1e3), "load, s": round(wire.now, 2)}
        for name, batch in ("shapes", masks), ("large masks", large):
            start = wire.now
            board.classify(batch)
            row[f"{name}/s"] = round(len(batch) / (wire.now - start))
        board.close()
        yield row
