"""The pieces that the projections add up: sums of strengths over a cell, or over a row of one."""

from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value

from gspped.model.edges import DIRECTIONS
from gspped.model.formats import Format
from gspped.model.projections import CELL, CELLS
from gspped.model.threshold import STRENGTH

from . import packed
from .config import Config
from .pipeline import Pipeline, narrow
from .streams import Counter, shape

_STRIP = Format(0, CELL * STRENGTH.high)
WHOLE = Format(0, CELL * _STRIP.high)


@dataclass
class Pieces:
    """Those of a few cells side by side, in reading order, `config.words` times a shape."""

    valid: Value
    sums: list[list[Value]]
    """As [direction][cell]."""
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
    strips = [pixel[direction] for direction in range(DIRECTIONS) for pixel in strengths]
    while len(strips) > DIRECTIONS * config.pixels // CELL:
        strips = pipe.stage(packed.add(strips))
    strips = [narrow(strip, shape(_STRIP)) for strip in strips]
    if config.pixels < CELL * CELL:
        return Pieces(pipe.valid, _by_direction(strips), 1, pipe.depth)
    return _whole_cells(pipe, config, strips)


def _whole_cells(pipe: Pipeline, config: Config, strips: list[Value]) -> Pieces:
    m, period = pipe.m, CELL * config.row_words
    column = Counter(m, config.row_words, pipe.valid)
    row = Counter(m, CELL, pipe.valid & column.last)

    # A row of cells goes round, a word's worth at a time, and gains a row of pixels each turn.
    ring = [
        [Signal(shape(WHOLE), reset_less=True) for _ in strips] for _ in range(config.row_words)
    ]
    unfinished = shape(Format(0, WHOLE.high - _STRIP.high))
    so_far = [Mux(row.first, 0, narrow(cell, unfinished)) for cell in ring[0]]
    grown = packed.add([term for pair in zip(so_far, strips, strict=True) for term in pair])
    with m.If(pipe.valid):
        m.d.sync += Cat(ring).eq(Cat(ring[1:], grown))

    # The finished row leaves a few cells at a time, while the next one is summed.
    finished, leaving = Signal(), Signal()
    step = Counter(m, period, leaving)
    m.d.sync += [
        finished.eq(pipe.valid & column.last & row.last),
        leaving.eq(finished | leaving & ~step.last),
    ]
    count, sums = CELLS // period, []
    for parts in zip(*map(_by_direction, ring), strict=True):
        cells = Signal(CELLS * WHOLE.bits, reset_less=True)
        m.d.sync += cells.eq(Mux(finished, Cat(parts), cells[count * WHOLE.bits :]))
        sums.append([cells.word_select(index, WHOLE.bits) for index in range(count)])
    return Pieces(leaving, sums, CELL, pipe.depth + 1 + period)


def _by_direction(values: list[Value]) -> list[list[Value]]:
    size = len(values) // DIRECTIONS
    return [values[start : start + size] for start in range(0, len(values), size)]
