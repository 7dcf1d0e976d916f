"""Runs in, components out. The bench of the finder checks their lists."""

from typing import Any

import cocotb

from gspped.hdl.frames import components as hdl
from gspped.model.frames.components import components
from gspped.model.frames.formats import COMPONENT, Fault, Limits
from gspped.model.frames.raster import Picture
from gspped.model.frames.runs import runs

from ..driver import HALTING, exchange, start
from .stimuli import items


def component() -> hdl.Components:
    return hdl.Components()


@cocotb.test
async def noise_of_every_density(dut: Any) -> None:
    draw = await start(dut)
    for densities in (1,), HALTING:
        given, ended = [], []
        for density, rows in (0.1, 20), (0.3, 20), (0.5, 0), (0.42, 40), (0.55, 20), (0.9, 20):
            inside = draw.random((rows, 90)) < density
            found, _ = runs(Picture(inside, 0, Fault.NONE), 0, Limits())
            given += items(found, rows)
            ended += [word << 1 for word in COMPONENT.integers(components(found, rows)[0])] + [1]
        await exchange(dut, {"i": given}, {"o": ended}, densities)
