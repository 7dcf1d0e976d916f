"""The threshold and the background that earlier frames lead to, as the whole finder shows them."""

from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge, Timer

from gspped.model.formats import Array
from gspped.model.frames.background import SETTLING, settled
from gspped.model.frames.colour import BACKDROP, CELL
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import Fault, Found
from gspped.model.synthetic import patterns

from ..driver import PERIOD_NS, exchange, planned, reset, start
from .finder import component as component
from .finder import play
from .stimuli import HEIGHT, LIMITS, WIDTH, Frame, frame


async def rest(dut: Any) -> None:
    await Timer(planned().blanking * PERIOD_NS, "ns")
    await RisingEdge(dut.clk)


async def show(dut: Any, model: Finder, *frames: Frame) -> Found:
    await rest(dut)
    return (await play(dut, model, *frames))[-1]


@cocotb.test
async def automatic_threshold(dut: Any) -> None:
    draw, model = await start(dut), Finder(LIMITS)
    inside = patterns.tricky(HEIGHT, WIDTH - 3)["in a hole"]

    def scene(dark: int, light: int, endless: bool = False) -> Frame:
        return frame(patterns.grey(inside, draw, dark, light), automatic=True, endless=endless)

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
        *([scene(dark, dark + 70, endless=True)] for dark in (20, 50, 80, 110, 140)),
        [scene(60, 140)],
        [plain(np.repeat(draw.integers(256, size=(9, 120)), 16, axis=1))],
        [scene(60, 140)],
    ):
        thresholds += [(await show(dut, model, *frames)).summary["threshold"][0]]
    assert len(set(thresholds)) >= 9, "the frames must move the threshold"


@cocotb.test
async def background(dut: Any) -> None:
    """A front end without colour takes the same frames' luma."""
    draw, model, colour = await start(dut), Finder(LIMITS), planned().config.colour
    y, x = np.mgrid[: CELL + 9, : 2 * CELL + 21]
    inside = (np.hypot(x - 200, y - 60) < 50) | (abs(x - 50) + abs(y - 110) < 20)

    def shot(pixels: Array, **settings: Any) -> Frame:
        return frame(pixels if colour else pixels[..., 0], colour=colour, least=20, **settings)

    def lit(level: float) -> Frame:
        return shot(patterns.coloured(inside, draw, level * (1 - x / 700)), automatic=True)

    broken = lit(1)._replace(lines=[*lit(1).lines[:9], lit(1).lines[0][:20]])
    found = [await show(dut, model, each) for each in (lit(1), broken, *[lit(1)] * SETTLING)]
    if not colour:
        return
    assert [each.summary["fault"][0] for each in found[-2:]] == [Fault.NO_BACKGROUND, Fault.NONE]
    assert found[-1].places["area"].sum() == inside.sum()
    await show(dut, model, lit(1.5))
    await show(dut, model, lit(1.5))

    # Any colours, at thresholds that show up an error of one level in the distance.
    for tones in *draw.integers(256, size=(2, 3)), [3, 255, 0], [180, 130, 125]:
        await reset(dut)
        model = Finder(LIMITS)
        pixels = np.clip(tones + draw.integers(-9, 10, (9, CELL + 30, 3)), 0, 255).astype(np.uint8)
        pixels[4:6] = draw.integers(256, size=pixels[4:6].shape)
        for threshold in *[0] * SETTLING, 25, 120, 254:
            await show(dut, model, shot(pixels, threshold=threshold))

    model.raster.fixed = grid = settled(np.array(lit(1).lines))
    words = [word << 8 | index for index, word in enumerate(BACKDROP.integers(grid.ravel()))]
    await exchange(dut, {"cells": words}, {})
    for _ in range(2):
        assert (await show(dut, model, lit(1))).summary["fault"] == Fault.NONE
