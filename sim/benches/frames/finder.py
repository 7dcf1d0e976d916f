"""Pixels in; places, summaries, masks and centroids out."""

import random
from dataclasses import replace
from typing import Any

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge
from numpy.random import Generator

from gspped.hdl.config import Config
from gspped.hdl.frames import finder as hdl
from gspped.hdl.frames.levels import HEADERS
from gspped.model import mask
from gspped.model.formats import Array
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import CENTRE, LARGEST, PLACE, SUMMARY, Fault, Found
from gspped.model.synthetic import patterns

from ..driver import AFTERMATH, HALTING, exchange, planned, reset, start
from .stimuli import (
    HEIGHT,
    LIMITS,
    WIDTH,
    Frame,
    bad_frames,
    frame,
    good_frames,
    sized_frames,
    two_tone,
)


def component(config: Config) -> hdl.Finder:
    return hdl.Finder(replace(config, runs=LIMITS.runs), LIMITS.objects)


def outputs(*frames: Found) -> dict[str, list[int]]:
    places, masks = (np.concatenate(each) for each in [*zip(*frames, strict=True)][:2])
    whole = places["cut"] == 0
    return {
        "o": [
            word
            for found in frames
            for word in PLACE.integers(found.places) + SUMMARY.integers(found.summary)
        ],
        "masks": mask.pack(masks[whole]).view("<u8").ravel().tolist(),
        "centres": CENTRE.integers(places[whole]),
    }


def beats(dut: Any, *frames: Frame) -> dict[str, list[int]]:
    """Of frames that share their settings, with no blanking between them."""
    dut.settings.value = frames[0].packed_settings
    return {"i": [beat for each in frames for beat in each.beats(planned().config)]}


async def play(dut: Any, model: Finder, *frames: Frame, **options: Any) -> list[Found]:
    found = [model(each.lines, each.settings) for each in frames]
    await exchange(dut, beats(dut, *frames), outputs(*found), **options)
    return found


def blobs(random: Generator, rows: int = HEIGHT) -> Frame:
    return frame(patterns.grey(random.random((rows, WIDTH)) < 0.35, random), least=12)


@cocotb.test
async def patterns_and_faults(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    summaries = []
    for each in *good_frames(draw), *bad_frames(draw), blobs(draw):
        summaries += [(await play(dut, model, each))[0].summary]
    summary = np.concatenate(summaries)
    assert {Fault.BAD_SIZE, Fault.BAD_LINE, Fault.TOO_MANY_RUNS} < set(summary["fault"])
    assert all(summary[name].any() for name in ("small", "large", "surplus"))


@cocotb.test
async def noise_of_every_density(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    for density in 0.1, 0.25, 0.35, 0.42, 0.5, 0.6, 0.9:
        inside = np.pad(draw.random((50, 70)) < density, 1)
        await play(dut, model, two_tone(inside, least=round(60 * density**2)))


@cocotb.test
async def every_size(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    for each in sized_frames(draw):
        # Short lines need some blanking, or this small a backlog overflows.
        (found,) = await play(dut, model, each, densities=(min(1, each.settings.width / 80),))
        assert found.masks.any()


@cocotb.test
async def gaps_and_back_pressure(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    for _ in range(2):
        await play(dut, model, blobs(draw), blobs(draw), densities=HALTING)


@cocotb.test
async def frames_that_are_cut_off(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    for rows, extra in (HEIGHT // 2, 0), (HEIGHT // 2, 2), (HEIGHT - 1, 4):
        whole = blobs(draw)
        cut, _ = await play(dut, model, Frame(whole.lines[:rows], whole.settings, extra), whole)
        assert cut.summary["fault"] == Fault.CUT_OFF
    dot = two_tone(np.ones((2, 2), bool))
    await play(dut, model, dot._replace(lines=dot.lines[:1]), dot, dot)


def belt(inside: Array, height: int, **settings: Any) -> list[Frame]:
    """An endless picture, whose beats never say where a frame begins."""
    parts = np.split(inside, len(inside) // height)
    return [two_tone(part, endless=True, **settings)._replace(marked=False) for part in parts]


@cocotb.test
async def endless_pictures(dut: Any) -> None:
    model, draw = Finder(LIMITS), await start(dut)
    for height in 1, 7, 30:
        frames = belt(draw.random((210 // (1 + 9 * (height == 1)), 40)) < 0.36, height, least=9)
        if height == 7:
            frames[9] = frames[9]._replace(
                lines=[*frames[9].lines[:3], np.zeros(3, np.uint8), *frames[9].lines[4:]]
            )
        for first in range(0, len(frames), 3):
            await play(dut, model, *frames[first : first + 3])
        last = frames[0]
        await play(
            dut, model, last._replace(settings=replace(last.settings, endless=False, width=9))
        )

    # Neither the belt's edge nor a streak fills the store, and one that is too long is counted.
    inside = np.zeros((2 * LARGEST, 12), bool)
    inside[:, 0] = inside[1:-9, 11] = inside[5 : 5 + LARGEST, 10] = inside[2000:2030, 3:6] = True
    found = [(await play(dut, model, each))[0] for each in belt(inside, 480)]
    assert sum(each.summary["large"] for each in found) == 1 and found[4].masks.any()


@cocotb.test
async def overload_gives_faults_and_never_a_partial_mask(dut: Any) -> None:
    """Whatever rows the frames were given up at, they are what the model makes of so many."""
    draw = await start(dut)
    rows = 3 * HEIGHT
    frames = [blobs(draw, rows) for _ in range(HEADERS)]
    dut.o__ready.value = dut.masks__ready.value = dut.centres__ready.value = 0
    await exchange(dut, beats(dut, *frames[:-1]), {})
    got: dict[str, list[int]] = {"o": [], "masks": [], "centres": []}
    quiet = 0
    for name in got:
        dut[f"{name}__ready"].value = 1
    while (quiet := quiet + 1) < 20 * AFTERMATH:
        await RisingEdge(dut.clk)
        for name in (name for name in got if dut[f"{name}__valid"].value):
            got[name].append(int(dut[f"{name}__payload"].value))
            quiet = 0

    packed = b"".join(word.to_bytes(SUMMARY.size, "little") for word in got["o"] if word & 1)
    model, summaries, found = Finder(LIMITS), SUMMARY.unpack(packed), []
    searched = dict(summaries[["frame", "rows"]].tolist()) | {len(frames) - 1: rows}
    skipped = 0
    for number, each in enumerate(frames):
        wanted = model(each.lines[: searched.get(number, 0)], each.settings)
        wanted.summary["fault"] = Fault.OVERLOAD * (wanted.summary["rows"] < rows)
        wanted.summary["skipped"], skipped = skipped, (skipped + 1) * (number not in searched)
        found += [wanted] * (number in searched)
    assert set(summaries["fault"]) == {Fault.NONE, Fault.OVERLOAD}
    assert got == outputs(*found[:-1]) and len(found) < len(frames)
    await exchange(dut, beats(dut, frames[-1]), outputs(found[-1]))


@cocotb.test
async def reset_in_mid_frame(dut: Any) -> None:
    """What is left of the frame is ignored, and the next is exact."""
    draw = await start(dut)
    for _ in range(3):
        lost = blobs(draw)
        given = beats(dut, lost)["i"]
        stop = random.randrange(1, len(given))
        await play(dut, Finder(LIMITS), lost, stop_after=stop)
        await ClockCycles(dut.clk, random.randrange(1, 1500))
        await reset(dut)
        await exchange(dut, {"i": given[stop:]}, {"o": [], "masks": []})
        other = blobs(draw)
        await play(dut, Finder(LIMITS), other._replace(settings=replace(other.settings, least=9)))
        await reset(dut)
