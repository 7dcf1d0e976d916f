"""One object's runs as a mask, by the rule of `gspped.model.mask.fit`."""

from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In

from gspped.model.formats import SIDE, Format
from gspped.model.frames.formats import COORDINATE

from ..parts.arithmetic import divide
from ..parts.memories import backlog, sliced
from ..parts.pipeline import Job, Pipeline, delayed, lookup
from ..parts.streams import Counter, Stage, connect, fire, shape, sink, source
from .formats import OBJECT, STROKE, pulses
from .store import TURNS

MASKS = 8
"""Room in the planes and at the output, of which one stays free."""
SCALE = Format.unsigned(2 * COORDINATE.bits + 2, fraction=2 * COORDINATE.bits + 1)
"""Cells for each pixel, rounded up. A position times this is too large by less than ERROR, and the
true product is never that close to a half or a whole unless it is one."""
ERROR = 1 << COORDINATE.bits
SCALED = data.StructLayout({"object": OBJECT, "scale": shape(SCALE)})


class Scale(Stage):
    """`i`: an object. `o`: the same, with its SCALE."""

    def __init__(self) -> None:
        super().__init__(i=sink(OBJECT), o=source(SCALED))
        job = Job(self.m, self.i)
        box = job.input
        longer = job.stage(Mux(job.stage(box.width > box.height), box.width, box.height))
        size = job.stage(Mux(longer < SIDE, SIDE, longer))
        scale = divide(job, Const(SIDE * SCALE.one), size, SCALE)
        job.wait()
        self.m.d.comb += self.o.payload.object.eq(box)
        job.finish(self.o, scale=scale + 1)


class Shrink(Stage):
    """`i`: an object's SCALE. `strokes`: then its runs, in any order, with the `beat` of `Store`.
    `o`: its mask, one row a word, the leftmost pixel in bit 0.

    Each run is painted in one cycle of three. The other two read an earlier mask and clear it.
    """

    def __init__(self) -> None:
        super().__init__(i=sink(SCALE), strokes=pulses(STROKE).flip(), beat=In(1), o=source(SIDE))
        m, stroke = self.m, self.strokes.payload
        scale, busy = Signal(shape(SCALE), reset_less=True), Signal()
        with m.If(~busy):
            m.d.sync += [scale.eq(self.i.payload), busy.eq(fire(self.i))]

        # The two ends of a run and its row are scaled in turn.
        pipe = Pipeline(m, self.strokes.valid)
        final, turns = pipe.mark(stroke.final), [pipe.valid_after(turn) for turn in range(TURNS)]
        asked = pipe.stage(Mux(turns[0], stroke.first, Mux(turns[1], stroke.last, stroke.row)))
        cell, before, through = _cells(pipe, asked, scale)
        with m.If(pipe.valid & pipe.keep(final)):
            m.d.sync += busy.eq(0)
        is_last, start = pipe.valid_after(1), pipe.branch()
        onward = _onward(pipe, pipe.stage(cell + is_last, Mux(is_last, through, before)))
        starts = pipe.stage(onward)
        spans = pipe.stage([first & ~stop for first, stop in zip(starts, onward, strict=True)])

        start.reach(start.depth + TURNS - 1)
        painted = pipe.valid & pipe.keep(final)
        slot = Counter(m, MASKS, start.valid & start.keep(final)).value
        resting = Signal()
        m.d.sync += resting.eq(~Pipeline(m, self.beat).valid_after((start.depth - 1) % TURNS))
        planes = [sliced(m, SIDE, MASKS * SIDE) for _ in ("touched", "sampled")]
        stored = [delayed(m, read.data) for _, read in planes]
        wiping = self._read(planes, stored, resting, painted)
        for plane, old, span, row, hit in zip(
            planes, stored, spans, (cell, before), (Const(1), before[0] ^ through[0]), strict=True
        ):
            self._paint(
                plane,
                start.valid & hit,
                Cat(row[: SIDE.bit_length() - 1], slot),
                old,
                span,
                resting,
            )

        sent = Counter(m, SIDE, fire(self.o))
        waiting, room, come, gone = Signal(range(MASKS)), Signal(), Signal(), Signal()
        m.d.sync += [come.eq(fire(self.i)), gone.eq(fire(self.o) & sent.last)]
        m.d.sync += [waiting.eq(waiting + come - gone), room.eq(~wiping & (waiting != MASKS - 1))]
        m.d.comb += self.i.ready.eq(room & ~busy)

    def _paint(
        self, plane: Any, hit: Value, row: Value, old: Value, span: Value, resting: Value
    ) -> None:
        """Add to a row. Its `old` cells and the `span` come three cycles after its number."""
        m, (write, read) = self.m, plane
        pipe, written = Pipeline(m, hit), Signal(SIDE, reset_less=True)
        with m.If(~resting):
            m.d.sync += read.addr.eq(row)
        row = pipe.stage(pipe.stage(row))
        # The stroke before this one is still on its way to the memory.
        earlier = Signal.like(row, reset_less=True)
        with m.If(pipe.valid):
            m.d.sync += earlier.eq(row)
        again, row = pipe.stage(pipe.valid_after(TURNS) & (row == earlier), row)
        new = span | Mux(again, written, old)
        with m.If(~resting):
            m.d.sync += [written.eq(new), write.data.eq(new)]
            m.d.sync += [write.addr.eq(row), write.en.eq(pipe.valid)]

    def _read(self, planes: Any, stored: list[Value], resting: Value, painted: Value) -> Value:
        """Read and clear each slot that has been `painted`, in the cycles that painting rests.
        Returns whether this is still wiping all of them, as it does after a reset."""
        m, reading, wiping = self.m, Signal(), Signal(init=1)
        row = Counter(m, MASKS * SIDE, reading & resting)
        ready = Counter(m, MASKS, Pipeline(m, painted).valid_after(2)).value
        in_slot, slot = row.value[: -len(ready)], row.value[-len(ready) :]
        with m.If(resting):
            m.d.sync += reading.eq(Mux(reading, ~in_slot.all(), wiping | (slot != ready)))
            m.d.sync += wiping.eq(wiping & ~(reading & row.last))

        def fetch(pipe: Pipeline, plane: Any) -> None:
            """The cells come two stages later."""
            (write, read), address = plane, pipe.keep_input(row.value)
            with m.If(resting):
                m.d.sync += read.addr.eq(address)
            address, valid = pipe.stage(pipe.stage(address)), pipe.valid
            with m.If(resting):
                m.d.sync += [write.data.eq(0), write.addr.eq(address), write.en.eq(valid)]

        out, late = (Pipeline(m, reading, resting) for _ in range(2))
        touched, sampled = stored
        fetch(out, planes[1])
        near = _near_solid(out, out.mark(sampled))
        # The other plane is read just in time to meet that.
        late.reach(out.depth - 2)
        fetch(late, planes[0])
        masks = stream.Signature(SIDE).create()
        m.d.comb += masks.payload.eq(out.stage(out.keep(sampled) | touched & ~near))
        m.d.comb += masks.valid.eq(out.valid & resting & ~out.keep_input(wiping))
        connect(m, backlog(m, masks, MASKS * SIDE), self.o)
        return wiping


def _cells(pipe: Pipeline, pixel: Value, scale: Value) -> list[Value]:
    """A pixel's cell, and how many cells have their centres before it and before the next."""
    (place,) = pipe.products((pixel, scale))
    onward = pipe.stage(place + scale)
    place = pipe.keep(place)
    nearly_half = SCALE.one // 2 - ERROR
    return pipe.stage(
        [
            each[SCALE.fraction :][: SIDE.bit_length()]
            for each in (place, place + nearly_half, onward + nearly_half)
        ]
    )


def _onward(pipe: Pipeline, bounds: list[Value]) -> list[Value]:
    """For each bound, the cells from it on: first by eighths of a row, and then singly."""
    eighth = SIDE // 8
    coarse, fine = pipe.stage(
        [lookup((-1 << k & 0xFF for k in range(16)), bound[3:7]) for bound in bounds],
        [lookup((-1 << k & 0xFF for k in range(eighth)), bound[:3]) for bound in bounds],
    )
    return pipe.stage(
        [
            Cat(
                Mux(passed, -1, Mux(reached, cells, 0))[:eighth]
                for passed, reached in zip([0, *eighths], eighths, strict=False)
            )
            for eighths, cells in zip(coarse, fine, strict=True)
        ]
    )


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
