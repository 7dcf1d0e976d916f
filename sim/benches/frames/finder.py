"""Pixels in; places, summaries and masks out."""

import random
from dataclasses import replace
from typing import Any

import cocotb
import numpy as np

from gspped.hdl.frames import finder as hdl
from gspped.model import mask
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import PLACE, SUMMARY, Fault, Found
from gspped.model.synthetic import patterns

from ..driver import HALTING, exchange, reset, start
from .stimuli import HEIGHT, LIMITS, WIDTH, Frame, bad_frames, frame, good_frames


def component() -> hdl.Finder:
    return hdl.Finder(LIMITS)


def outputs(*frames: Found) -> dict[str, list[int]]:
    masks = np.vstack([found.masks[found.places["cut"] == 0] for found in frames])
    return {
        "o": [
            word
            for found in frames
            for word in PLACE.integers(found.places) + SUMMARY.integers(found.summary)
        ],
        "masks": mask.pack(masks).view("<u8").ravel().tolist(),
    }


async def play(dut: Any, model: Finder, *frames: Frame, **options: Any) -> list[Found]:
    """Frames that share their settings, with no blanking between them."""
    dut.settings.value = frames[0].levels["settings"]
    found = [model(each.lines, each.settings) for each in frames]
    pixels = [pixel for each in frames for pixel in each.pixels]
    await exchange(dut, {"i": pixels}, outputs(*found), **options)
    return found


def blobs(random: np.random.Generator) -> Frame:
    return frame(patterns.grey(random.random((HEIGHT, WIDTH)) < 0.35, random), least=12)


@cocotb.test
async def patterns_and_faults(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    summaries = []
    for each in *good_frames(draw), *bad_frames(draw), blobs(draw):
        summaries += [(await play(dut, model, each))[0].summary]
    summary = np.concatenate(summaries)
    assert set(summary["fault"]) == set(Fault) - {Fault.CUT_OFF}
    assert all(summary[name].any() for name in ("small", "large", "surplus"))


@cocotb.test
async def gaps_and_back_pressure(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    for _ in range(2):
        await play(dut, model, blobs(draw), blobs(draw), densities=HALTING)


@cocotb.test
async def frames_that_are_cut_off(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    for rows, extra in (HEIGHT // 2, 0), (HEIGHT // 2, 20), (HEIGHT - 1, WIDTH - 1):
        whole = blobs(draw)
        cut, _ = await play(dut, model, Frame(whole.lines[:rows], whole.settings, extra), whole)
        assert cut.summary["fault"] == Fault.CUT_OFF


@cocotb.test
async def frames_without_room_are_skipped_and_counted(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    frames = [blobs(draw) for _ in range(6)]
    found = [model(each.lines, each.settings) for each in frames]
    dut.settings.value = frames[0].levels["settings"]
    dut.o__ready.value = dut.masks__ready.value = 0
    await exchange(dut, {"i": [pixel for each in frames[:5] for pixel in each.pixels]}, {})
    await exchange(dut, {}, outputs(*found[:2]))
    found[5].summary["skipped"] = 3
    await exchange(dut, {"i": frames[5].pixels}, outputs(found[5]))


@cocotb.test
async def reset_in_mid_frame(dut: Any) -> None:
    """What is left of the frame is ignored, and the next is exact."""
    draw = await start(dut)
    for _ in range(3):
        lost, stop = blobs(draw), random.randrange(1, HEIGHT * WIDTH)
        await play(dut, Finder(LIMITS), lost, stop_after=stop)
        await reset(dut)
        await exchange(dut, {"i": lost.pixels[stop:]}, {"o": [], "masks": []})
        other = blobs(draw)
        await play(dut, Finder(LIMITS), other._replace(settings=replace(other.settings, least=9)))
        await reset(dut)
