"""Runs in any order in, masks out, at sizes on both sides of each change in the rule."""

from typing import Any

import cocotb
import numpy as np
from numpy.random import Generator

from gspped.hdl.frames import shrink as hdl
from gspped.model import mask
from gspped.model.formats import Array
from gspped.model.frames.formats import LARGEST, Fault, Limits
from gspped.model.frames.raster import Picture
from gspped.model.frames.runs import runs
from gspped.model.synthetic import shapes

from ..driver import HALTING, exchange, start

SIZES = 1, 2, 63, 64, 65, 66, 97, 127, 128, 129, 200, 641, LARGEST


def component() -> hdl.Shrink:
    return hdl.Shrink()


def silhouette(size: int, draw: Generator) -> Array:
    """A solid part, hairlines and specks, which reach all four sides."""
    inside = shapes.draw(shapes.disc(0.6, *draw.uniform(-0.5, 0.5, 2)), size)
    inside[tuple(draw.integers(size, size=(2, 60)))] = inside[draw.integers(size)] = True
    other = size if draw.random() < 0.5 else draw.integers(size) + 1
    inside = (inside[:other] if draw.random() < 0.5 else inside[:, :other]).copy()
    inside[0, 0] = inside[-1, -1] = True
    return inside


@cocotb.test
async def every_size(dut: Any) -> None:
    draw = await start(dut)
    for densities, sizes in ((1,), SIZES), (HALTING, draw.integers(40, 260, 12).tolist()):
        objects = [silhouette(size, draw) for size in sizes]
        strokes = []
        for inside in objects:
            found = draw.permutation(runs(Picture(inside, 0, Fault.NONE), 0, Limits())[0])
            final = np.arange(len(found)) == len(found) - 1
            strokes += hdl.STROKE.integers(
                hdl.STROKE(
                    first=found["start"], last=found["stop"] - 1, row=found["row"], final=final
                )
            )
        height, width = np.array([inside.shape for inside in objects]).T
        masks = mask.pack(np.array([mask.fit(inside) for inside in objects]))
        await exchange(
            dut,
            {"i": hdl.BOX.integers(hdl.BOX(width=width, height=height)), "strokes": strokes},
            {"o": masks.view("<u8").ravel().tolist()},
            densities,
        )


@cocotb.test
async def finished_masks_wait_unharmed(dut: Any) -> None:
    await start(dut)
    widths = np.arange(1, 2 * hdl.MASKS)
    boxes = hdl.BOX.integers(hdl.BOX(width=widths, height=1))
    strokes = hdl.STROKE.integers(hdl.STROKE(last=widths - 1, first=0, row=0, final=1))
    rows = [row for width in widths.tolist() for row in [(1 << width) - 1] + [0] * 63]
    dut.o__ready.value = 0
    await exchange(dut, {"i": boxes[: hdl.MASKS], "strokes": strokes[: hdl.MASKS - 1]}, {})
    rest = {"i": boxes[hdl.MASKS :], "strokes": strokes[hdl.MASKS - 1 :]}
    await exchange(dut, rest, {"o": rows}, (0.1,))
