"""The three layers of the screen. Each gives its pixel LATENCY cycles after the beam's place."""

from typing import Any

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, enum, memory

from gspped.model.camera.view import HEIGHT, WIDTH

from ..parts.memories import block
from ..parts.pipeline import Pipeline
from ..parts.routine import Routine
from ..parts.streams import Stream
from . import font

LATENCY = 4
BOXES = 128
"""That are drawn in one frame."""


class Ink(enum.Enum, shape=2):  # type: ignore[call-arg]
    NONE = 0
    PLAIN = 1
    LABELLED = 2
    REJECTED = 3


COLUMN, ROW = range(WIDTH + 1), range(HEIGHT + 1)
BOX = data.StructLayout({"left": COLUMN, "top": ROW, "right": COLUMN, "bottom": ROW, "ink": Ink})
"""Its sides are all drawn."""
CURSOR = data.StructLayout({"column": 7, "row": 5})
LETTER = data.StructLayout({"at": CURSOR, "code": 7, "ink": Ink})
RGB = data.ArrayLayout(8, 3)
_CELLS = WIDTH // 8
_PATCH = data.StructLayout({"lumas": data.ArrayLayout(6, 4), "cb": 6, "cr": 6})
"""Eight pixels by two."""


def picture(m: Module, beam: Any, pairs: Stream, seen: Stream, two_tone: Value) -> Value:
    """The sensor's `pairs` at half their resolution or, if `two_tone`, all that was `seen`."""
    pair, column, row = pairs.payload, Signal(range(WIDTH)), Signal(range(2 * HEIGHT))
    here, line = Mux(pair.first, 0, column), Mux(pair.first, 0, row)
    patch, address, lanes = Signal(_PATCH), Signal(range(_CELLS * HEIGHT // 2)), Signal(2)
    m.d.sync += lanes.eq(0)
    with m.If(pairs.valid):
        m.d.sync += [column.eq(Mux(pair.last, 0, here + 1)), row.eq(line + pair.last)]
    with m.If(two_tone):
        found = seen.payload
        m.d.sync += patch.eq(Cat(found.inside, Const(0, _PATCH.size // 2 - 8)).replicate(2))
        m.d.sync += address.eq((found.row >> 1) * _CELLS + found.column)
        m.d.sync += lanes.eq(seen.valid << found.row[0])
    with m.Elif(pairs.valid & ~line[0] & (line < HEIGHT) & (here < WIDTH // 2)):
        m.d.sync += patch.lumas.eq(Cat(*patch.lumas[1:], pair.y0[2:]))
        m.d.sync += [address.eq((line >> 1) * _CELLS + (here >> 2)), lanes.eq(0b11)]
        with m.If(here[:2] == 2):
            m.d.sync += [patch.cb.eq(pair.cb[2:]), patch.cr.eq(pair.cr[2:])]

    pipe, halves = Pipeline(m, Const(1)), []
    wanted = pipe.stage((beam.y >> 1) * _CELLS + (beam.x >> 3))
    for lane, enable in enumerate(lanes):
        write, read = block(m, _PATCH.size // 2, _CELLS * HEIGHT // 2)
        m.d.comb += [write.addr.eq(address), write.en.eq(enable), read.addr.eq(wanted)]
        m.d.comb += write.data.eq(patch.as_value().word_select(lane, len(write.data)))
        halves.append(read.data)
    pipe.stage()
    x, odd = pipe.keep_input(beam.x[:3]), pipe.keep_input(beam.y[0])
    word = _PATCH(Cat(halves))
    luma, cb, cr, inside = pipe.stage(
        word.lumas[x >> 1], word.cb, word.cr, Mux(odd, *reversed(halves)).bit_select(x, 1)
    )
    y, cb, cr = Cat(luma[-2:], luma), 4 * cb - 126, 4 * cr - 126
    channels = y + (45 * cr >> 5), y - (11 * cb + 23 * cr >> 5), y + (57 * cb >> 5)
    colour = Cat(Mux(each < 0, 0, Mux(each > 255, 255, each))[:8] for each in channels)
    return pipe.stage(Mux(two_tone, Mux(inside, 0x909090, 0), colour))


def text(m: Module, beam: Any, letters: Stream, page: Value) -> tuple[Value, Value]:
    """The ink of the beam's cell, and whether its letter has a dot there. `letters` go to the
    `page` that is not shown."""
    pipe, letter = Pipeline(m, Const(1)), letters.payload
    write, read = block(m, LETTER.size - CURSOR.size, 2 << CURSOR.size, [])
    m.d.comb += [write.addr.eq(Cat(letter.at, ~page)), write.en.eq(letters.valid)]
    m.d.comb += write.data.eq(Cat(letter.code, letter.ink))
    m.d.comb += read.addr.eq(Cat(beam.x[3:], beam.y[4:9], page))
    rows = np.packbits(font.glyphs(), axis=-1, bitorder="little").ravel().tolist()
    m.submodules.font = rom = memory.Memory(shape=font.WIDTH, depth=len(rows), init=rows)
    dots = rom.read_port()
    pipe.stage()
    m.d.comb += dots.addr.eq(Cat(pipe.keep_input(beam.y[:4]), read.data[:7]))
    ink = pipe.stage(read.data[7:])
    return pipe.stage(pipe.stage(ink, dots.data.bit_select(pipe.keep_input(beam.x[:3]), 1)))


def boxes(m: Module, beam: Any, given: Stream, page: Value, turn: Value) -> Value:
    """The ink of the box at the beam. Those that are `given` appear once the page takes its `turn`.

    While one row is shown, the next is drawn: a dot for each side, and a stroke for each edge.
    """
    write, read = block(m, BOX, 2 * BOXES)
    filled, count, index = (Signal(range(BOXES + 1)) for _ in range(3))
    m.d.comb += [write.addr.eq(Cat(filled[:-1], ~page)), write.data.eq(given.payload)]
    m.d.comb += [write.en.eq(given.valid & ~filled[-1]), read.addr.eq(Cat(index[:-1], page))]
    m.d.sync += filled.eq(Mux(turn, 0, filled + write.en))
    with m.If(turn):
        m.d.sync += count.eq(filled)

    box, r, due = read.data, Routine(m), Signal.like(count)
    at, dot, stroke = Signal(COLUMN), Signal(), Signal()
    spans = (box.top <= beam.next) & (beam.next <= box.bottom)
    edge = (box.top == beam.next) | (box.bottom == beam.next)

    def draw() -> None:
        r.until(beam.x == 0, due.eq(count))
        with r.count(index, due):
            r.do(comb=[at.eq(box.left), dot.eq(spans), stroke.eq(edge)])
            r.do(comb=[at.eq(box.right), dot.eq(spans)])

    r.run(draw)

    pipe = Pipeline(m, Const(1))
    x, odd = pipe.stage(beam.x, beam.y[0])

    def row_of(drawing: Value, word: Value) -> Value:
        """Two rows take turns, and each is wiped behind the beam."""
        rows = []
        for parity in range(2):
            write, read = block(m, len(word), 1 << len(x), [])
            shown = beam.next[0] != parity
            m.d.comb += [write.addr.eq(Mux(shown, x, at)), write.data.eq(Mux(shown, 0, word))]
            m.d.comb += [write.en.eq(shown | drawing), read.addr.eq(beam.x)]
            rows.append(read.data)
        return Mux(odd, *reversed(rows))

    side, begun = row_of(dot, Cat(box.ink)), row_of(stroke, Cat(box.ink, box.right))
    ink, end = Signal(2), Signal(COLUMN)
    with m.If((x == 0) | (begun[2:] > end)):
        m.d.sync += Cat(ink, end).eq(begun)
    side, x = pipe.stage(side, x)
    return pipe.stage(pipe.stage(Mux(side, side, Mux(x < end, ink, 0))))
