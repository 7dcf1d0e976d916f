"""Pixels in, runs out, with the threshold that the frames before have led to."""

from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge, Timer

from gspped.hdl.frames import runs as hdl
from gspped.model.formats import Array
from gspped.model.frames.formats import SCAN
from gspped.model.frames.raster import Raster
from gspped.model.frames.runs import runs
from gspped.model.synthetic import patterns

from ..driver import PERIOD_NS, exchange, start
from .stimuli import HEIGHT, LIMITS, WIDTH, Frame, bad_frames, frame, items


def component() -> hdl.Runs:
    return hdl.Runs(LIMITS)


class Bench:
    def __init__(self, dut: Any) -> None:
        self.dut, self.raster, self.count = dut, Raster(), 0

    async def play(self, *frames: Frame) -> Array:
        """Frames that share their settings, with no blanking between them."""
        self.dut.settings.value = frames[0].levels["settings"]
        expected, scans = [], []
        for each in frames:
            found, scan = runs(self.raster(each.lines, each.settings), self.count, LIMITS)
            expected += items(found, scan["rows"][0])
            scans += [scan]
            self.count += 1
        await exchange(
            self.dut,
            {"i": [pixel for each in frames for pixel in each.pixels]},
            {"o": expected, "scan": SCAN.integers(np.concatenate(scans))},
        )
        return scans[-1]


@cocotb.test
async def automatic_threshold(dut: Any) -> None:
    draw, bench, blanking = await start(dut), Bench(dut), component().blanking
    inside = patterns.tricky(HEIGHT, WIDTH)["in a hole"]

    def scene(dark: int, light: int) -> Frame:
        return frame(patterns.grey(inside, draw, dark, light), automatic=True)

    def plain(levels: Array) -> Frame:
        return frame(levels.astype(np.uint8), automatic=True)

    thresholds = []
    for frames in (
        [scene(30, 90)],
        [scene(150, 240)],
        [scene(100, 120)],
        [plain(inside * 0 + 255)],
        [plain(inside * 255)],
        [plain(inside * 32)],
        [plain(inside * 31 + 50)],
        [plain(draw.integers(256, size=inside.shape))],
        [scene(20, 80)._replace(lines=[*scene(20, 80).lines[:20], np.zeros(9, np.uint8)])],
        [scene(20, 80)._replace(lines=scene(20, 80).lines[:20]), scene(170, 230)],
        [scene(60, 140)],
        [frame(scene(20, 200).lines, threshold=77)],
        [scene(60, 140)],
    ):
        thresholds += [(await bench.play(*frames))["threshold"][0]]
        await Timer(blanking * PERIOD_NS, "ns")
        await RisingEdge(dut.clk)
    assert len(set(thresholds)) >= 6, "the frames must move the threshold"


@cocotb.test
async def faults(dut: Any) -> None:
    draw, bench = await start(dut), Bench(dut)
    for each in bad_frames(draw):
        await bench.play(each)
