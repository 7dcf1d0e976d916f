"""One object's runs as a mask, by the rule of `gspped.model.mask.fit`."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream

from gspped.model.formats import FLAG, SIDE, Record
from gspped.model.frames.formats import COORDINATE

from ..parts.memories import backlog, block
from ..parts.pipeline import Pipeline
from ..parts.streams import Counter, Stage, assign, connect, fire, shape, sink, source

BOX = Record(width=COORDINATE, height=COORDINATE)
STROKE = Record(first=COORDINATE, last=COORDINATE, row=COORDINATE, final=FLAG)
"""A run, from the corner of its object's box."""
MASKS = 8
"""Room at the output, of which one stays free."""
_CELLS = data.StructLayout({"cell": range(SIDE), "centres": range(SIDE + 1), "is_centre": 1})
"""For a pixel along either side: its cell, and how many cells have their centres before it."""


class Shrink(Stage):
    """`i`: an object's box. `strokes`: then its runs, in any order, at most one in four cycles.
    `o`: its mask, one row a word, the leftmost pixel in bit 0.

    Besides its runs, an object takes a cycle for each pixel of its longer side, and about 80 more.
    """

    def __init__(self) -> None:
        super().__init__(i=sink(BOX), strokes=sink(STROKE), o=source(SIDE))
        m = self.m
        box = Signal(shape(BOX), reset_less=True)
        size, pixel, last_pixel = (Signal(shape(COORDINATE), reset_less=True) for _ in range(3))
        measuring, reading = Signal(), Signal()
        m.d.sync += [pixel.eq(Mux(measuring, pixel + 1, 0)), last_pixel.eq(size - 1)]
        set_table, table = block(m, _CELLS, 1 << COORDINATE.bits)
        m.d.comb += [set_table.addr.eq(pixel), set_table.en.eq(measuring)]
        m.d.comb += set_table.data.eq(_cells(m, size, measuring))

        # The two ends of a run and its row pass through the table in turn.
        stroke = Signal(shape(STROKE), reset_less=True)
        with m.If(self.strokes.ready):
            m.d.sync += stroke.eq(self.strokes.payload)
        pipe = Pipeline(m, fire(self.strokes))
        pipe.stage()
        turns, final = [pipe.valid_after(turn) for turn in range(3)], pipe.mark(stroke.final)
        asked = pipe.stage(Mux(turns[0], stroke.first, Mux(turns[1], stroke.last, stroke.row)))
        m.d.comb += table.addr.eq(asked)
        pipe.stage()
        entry, is_last = pipe.stage(table.data), pipe.valid_after(1)
        bounds = pipe.stage(entry.cell + is_last, entry.centres + (entry.is_centre & is_last))
        bounds = pipe.stage(bounds)
        onward, rows, hits = pipe.stage(
            [(Const(-1, SIDE) << bound)[:SIDE] for bound in bounds],
            [entry.cell, entry.centres],
            [Const(1), entry.is_centre],
        )
        starts = pipe.stage(onward)
        planes = [block(m, SIDE, SIDE) for _ in ("touched", "sampled")]
        spans, stored = pipe.stage(
            [start & ~stop for start, stop in zip(starts, onward, strict=True)],
            [read.data for _, read in planes],
        )
        for (write, _), old, span, at, hit in zip(planes, stored, spans, rows, hits, strict=True):
            # The planes are cleared while the table is filled.
            m.d.sync += [
                write.data.eq(Mux(measuring, 0, old | span)),
                write.addr.eq(Mux(measuring, pixel, pipe.keep(at))),
                write.en.eq(measuring | pipe.valid & pipe.keep(hit)),
            ]
        painted = pipe.valid & pipe.keep(final)

        row = Counter(m, SIDE, reading)
        out = Pipeline(m, reading)
        touched, sampled = stored
        m.d.comb += planes[1][1].addr.eq(Mux(reading, row.value, rows[1]))
        out.stage()
        out.stage()
        near = _near_solid(out, out.mark(sampled))
        # The other plane is read just in time to meet that.
        late = Pipeline(m, reading)
        for _ in range(out.depth - 2):
            late.stage()
        m.d.comb += planes[0][1].addr.eq(Mux(late.valid, late.keep_input(row.value), rows[0]))
        masks = stream.Signature(SIDE).create()
        m.d.comb += masks.payload.eq(out.stage(out.keep(sampled) | touched & ~near))
        m.d.comb += masks.valid.eq(out.valid)
        connect(m, backlog(m, masks, MASKS * SIDE), self.o)

        sent = Counter(m, SIDE, fire(self.o))
        waiting, gone = Signal(range(MASKS)), Signal()
        m.d.sync += [gone.eq(fire(self.o) & sent.last), waiting.eq(waiting + painted - gone)]
        with m.FSM():
            with m.State("idle"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += box.eq(self.i.payload)
                with m.If(self.i.valid):
                    m.next = "longer side"
            with m.State("longer side"):
                m.d.sync += size.eq(Mux(box.width > box.height, box.width, box.height))
                m.next = "least side"
            with m.State("least side"):
                with m.If(size // SIDE == 0):
                    m.d.sync += size.eq(SIDE)
                m.next = "wait for room"
            with m.State("wait for room"), m.If(waiting != MASKS - 1):
                m.d.sync += measuring.eq(1)
                m.next = "measure"
            with m.State("measure"), m.If(pixel == last_pixel):
                m.d.sync += [measuring.eq(0), self.strokes.ready.eq(1)]
                m.next = "paint"
            with m.State("paint"):
                with m.If(self.strokes.valid & self.strokes.ready):
                    m.d.sync += self.strokes.ready.eq(0)
                with m.Elif(turns[2] & ~stroke.final):
                    m.d.sync += self.strokes.ready.eq(1)
                with m.If(painted):
                    m.next = "settle"
            with m.State("settle"):
                m.d.sync += reading.eq(1)
                m.next = "read"
            with m.State("read"), m.If(row.last):
                m.d.sync += reading.eq(0)
                m.next = "idle"


def _cells(m: Module, size: Signal, running: Value) -> Any:
    """The _CELLS of pixel p in the p-th cycle of `running`, without a division."""
    cells = Signal(_CELLS, reset_less=True)
    # SIDE (p + 1) - (cell + 1) size, and (2 centres + 1) size - 2 SIDE (p + 1)
    past_cell, to_centre, cell_step, centre_step = (
        Signal(signed(COORDINATE.bits + 2), reset_less=True) for _ in range(4)
    )
    next_cell, is_centre = ~past_cell[-1], to_centre[-1]
    m.d.sync += [cell_step.eq(SIDE - size), centre_step.eq(2 * (size - SIDE))]
    with m.If(running):
        m.d.sync += past_cell.eq(past_cell + Mux(next_cell, cell_step, SIDE))
        m.d.sync += to_centre.eq(to_centre + Mux(is_centre, centre_step, -2 * SIDE))
        m.d.sync += assign(cells, cell=cells.cell + next_cell, centres=cells.centres + is_centre)
    with m.Else():
        m.d.sync += [cells.eq(0), past_cell.eq(SIDE - size), to_centre.eq(size - 2 * SIDE)]
    return cells.as_value() | is_centre << _CELLS["is_centre"].offset


def _near_solid(pipe: Pipeline, sampled: Value) -> Value:
    """The cells in or next to a solid 2x2 block. The rows of a plane come without a gap."""
    # An earlier stage holds the row below.
    both = pipe.stage(sampled) & sampled
    solid = pipe.stage(Mux(pipe.valid & pipe.valid_after(-1), both & both >> 1, 0))
    wide = pipe.stage((solid >> 1 | solid | solid << 1 | solid << 2)[:SIDE])
    near = wide
    for _ in range(3):
        near = wide | pipe.branch().stage(near)
    pipe.stage()
    return near
