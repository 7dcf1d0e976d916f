"""The pieces that the projections add up: sums of strengths over a cell, or over a row of one."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from gspped.model.descriptor.edges import DIRECTIONS
from gspped.model.descriptor.projections import CELL, CELLS
from gspped.model.descriptor.threshold import STRENGTH
from gspped.model.formats import Format

from ..config import Config
from ..parts import packed
from ..parts.packed import Rows
from ..parts.pipeline import Pipeline, narrow
from ..parts.streams import Counter, shape

_STRIP = Format(0, CELL * STRENGTH.high)
WHOLE = Format(0, CELL * _STRIP.high)


@dataclass
class Pieces:
    """Those of a few cells side by side, in reading order, `config.words` times a shape."""

    valid: Value
    sums: Rows
    """As [cell][direction]."""
    rows: int
    """The height of a piece."""
    latency: int
    """From the last word of a shape to its last pieces."""


def pieces(m: Module, config: Config, valid: Value, strengths: Any) -> Pieces:
    """The pieces of edge words, which are never stalled.

    Each piece of a cycle needs running sums of its own, which are costly. So words that are wide
    enough are summed to whole cells, of which there are fewer.
    """
    pipe = Pipeline(m, valid)
    strips = packed.sums(pipe, [list(pixel) for pixel in strengths], until=config.pixels // CELL)
    strips = [[narrow(value, shape(_STRIP)) for value in strip] for strip in strips]
    if config.pixels < CELL * CELL:
        return Pieces(pipe.valid, strips, 1, pipe.depth)
    return _whole_cells(pipe, config, strips)


def _whole_cells(pipe: Pipeline, config: Config, strips: Rows) -> Pieces:
    m, period, cell = pipe.m, CELL * config.row_words, shape(WHOLE.times(DIRECTIONS))
    column = Counter(m, config.row_words, pipe.valid)
    row = Counter(m, CELL, pipe.valid & column.last)

    # A row of cells goes round, a word's worth at a time, and gains a row of pixels each turn.
    ring, cells = (Signal(data.ArrayLayout(cell, CELLS), reset_less=True) for _ in range(2))
    unfinished = shape(Format(0, WHOLE.high - _STRIP.high))
    so_far = [
        [Mux(row.first, 0, narrow(value, unfinished)) for value in ring[index]]
        for index in range(len(strips))
    ]
    with m.If(pipe.valid):
        m.d.sync += ring.eq(Cat(ring[len(strips) :], packed.add(so_far, strips)))

    # The finished row leaves a few cells at a time, while the next one is summed.
    count, finished, leaving = CELLS // period, Signal(), Signal()
    step = Counter(m, period, leaving)
    m.d.sync += [
        finished.eq(pipe.valid & column.last & row.last),
        leaving.eq(finished | leaving & ~step.last),
        cells.eq(Mux(finished, ring, cells[count:])),
    ]
    return Pieces(leaving, [cells[index] for index in range(count)], CELL, pipe.depth + 1 + period)
