"""Measures the background of a colour picture on a coarse grid, and follows it slowly."""

from typing import Any

from amaranth import Array as Choice
from amaranth import Cat, Const, Mux, Signal, Value, signed
from amaranth.lib import data, stream
from amaranth.lib.wiring import Out

from gspped.model.formats import BYTE, Format
from gspped.model.frames.background import (
    COLUMN_STEP,
    ESTIMATE,
    SETTLING,
    SHARE,
    SLOWNESS,
    VIVID,
)
from gspped.model.frames.colour import CELL as CELL_SIDE
from gspped.model.frames.colour import GRID, NEUTRAL, SLOPE
from gspped.model.frames.formats import LARGEST
from gspped.model.frames.otsu import ROW_STEP

from ..parts.arithmetic import divide
from ..parts.memories import block
from ..parts.pipeline import Job, Pipeline, delayed
from ..parts.streams import Counter, Stage, assign, connect, fire, shape, sink
from .formats import CELL, pulses
from .histogram import bins, spread, survey, survey_ports

CELLS, CHANNELS, LEVELS = GRID * GRID, 3, BYTE.high + 1
SAMPLE = data.StructLayout(
    {"pixel": data.ArrayLayout(shape(BYTE), CHANNELS), "cell": range(CELLS), "near": 1}
)
STATE = data.StructLayout({"page": 1, "seeded": 1, "known": 1})
"""Which of two grids is the latest, whether there is one yet, and whether it has settled."""
_IN_FRAME, _IN_CELL = (side**2 // (ROW_STEP * COLUMN_STEP) for side in (LARGEST, CELL_SIDE))
_TALLY = data.StructLayout(
    dict.fromkeys(("total", "near"), range(_IN_CELL + 1))
    | {"sums": data.ArrayLayout(range(_IN_CELL * BYTE.high + 1), CHANNELS)}
)
_ESTIMATES = data.ArrayLayout(shape(ESTIMATE), CHANNELS)


class Background(Stage):
    """See `survey_ports`. `i`: samples; always ready. `o`: the cells of the next grid, which
    `state` names within `latency` cycles of a whole frame's end.
    """

    def __init__(self, lanes: int) -> None:
        super().__init__(**survey_ports(), i=sink(SAMPLE), o=pulses(CELL), state=Out(STATE))
        m, done = self.m, Signal()
        given = stream.Signature(SAMPLE).create()
        connect(m, self.i, given)
        samples, settling = spread(m, given, lanes)
        start, wanted = survey(m, self, settling, done)

        # A sample has eight cycles: two for each channel's bin, and two to spare.
        turn = Counter(m, 8, Const(1))
        m.d.comb += samples.ready.eq(turn.last)
        sample, present = Signal(SAMPLE, reset_less=True), Signal()
        with m.If(turn.last):
            m.d.sync += [sample.eq(samples.payload), present.eq(samples.valid)]
        medians, found = self._medians(sample, present, turn.value, start)

        steps = stream.Signature(range(CELLS)).create()
        frames, direction = Signal(range(SETTLING + 1)), Signal(2)
        step = Counter(m, CELLS, fire(steps))
        m.d.comb += steps.payload.eq(step.value)
        m.d.sync += steps.valid.eq(found | steps.valid & ~(steps.ready & step.last))
        job = Job(m, steps)
        backwards = job.input ^ direction[0].replicate(len(job.input))
        cell = job.stage(Mux(direction[1], backwards.rotate_left(len(backwards) // 2), backwards))
        swept = stream.Signature(1).create()
        tally = self._tallies(sample, present, turn.first, job, cell, swept.valid)
        backdrop = self._follow(job, cell, tally, medians, wanted & swept.valid)
        job.finish(swept, {"last": swept.payload}, last=job.input == CELLS - 1)
        m.d.comb += [swept.ready.eq(1), self.o.valid.eq(wanted & swept.valid)]
        m.d.comb += [self.o.payload.index.eq(cell), *assign(self.o.payload.backdrop, **backdrop)]

        m.d.sync += done.eq(swept.valid & swept.payload)
        with m.If(done & wanted):
            m.d.sync += [direction.eq(direction + 1), frames.eq(frames + ~self.state.known)]
            m.d.sync += assign(self.state, page=~self.state.page, seeded=1)
            m.d.sync += self.state.known.eq(frames >= SETTLING - 1)
        self.latency = settling + CHANNELS * LEVELS + CELLS * (job.depth + 1) + 16

    def _medians(self, sample: Any, present: Value, turn: Value, start: Value) -> tuple[Any, Value]:
        """Of each channel, and a pulse when they have been found."""
        m, channel = self.m, turn[1:]
        taking, place = Signal(), Signal(range(CHANNELS * LEVELS), reset_less=True)
        m.d.sync += place.eq(Mux(taking, place + 1, 0))
        m.d.sync += taking.eq(start | taking & (place != CHANNELS * LEVELS - 1))
        counting = present & ~turn[0] & (channel < CHANNELS)
        index = Mux(taking, place, Cat(Choice([*sample.pixel, 0])[channel], channel))
        pipe, index, count = bins(m, Format(0, _IN_FRAME), counting, taking, index)
        level, channel, opening, count = pipe.stage(
            index[: BYTE.bits], index[BYTE.bits :], index[: BYTE.bits] == 0, count
        )

        # One less than the samples, and then less twice those that have been passed.
        total, rest = (Signal(signed(len(count) + 2), reset_less=True) for _ in range(2))
        with m.If(self.idle):
            m.d.sync += total.eq(-1)
        with m.Elif(present & (turn == 0)):
            m.d.sync += total.eq(total + 1)
        m.d.sync += rest.eq(Mux(opening, total, rest) - 2 * count)
        medians = Signal(sample.pixel.shape(), reset_less=True)
        for number, median in enumerate(medians):
            with m.If(pipe.valid & (channel == number) & (opening | ~rest[-1])):
                m.d.sync += median.eq(level)
        return medians, pipe.valid_after(1) & ~pipe.valid

    def _tallies(
        self, sample: Any, present: Value, first: Value, job: Job, cell: Value, clear: Value
    ) -> Any:
        """Adds each sample to its cell's _TALLY, from its `first` cycle on. Gives the job the tally
        of its own cell."""
        m, pipe = self.m, Pipeline(self.m, present & first)
        write, read = block(m, _TALLY, CELLS, contents=())
        address = job.stage(Mux(present, sample.cell, cell))
        m.d.comb += [read.addr.eq(address), write.addr.eq(address)]
        job.stage()
        tally = job.stage(read.data)
        near = sample.near
        added = Signal(_TALLY)
        sums = [old + Mux(near, new, 0) for old, new in zip(tally.sums, sample.pixel, strict=True)]
        m.d.comb += assign(added, total=tally.total + 1, near=tally.near + near, sums=sums)
        m.d.comb += write.data.eq(delayed(m, Mux(pipe.valid_after(3), added, 0)))
        m.d.comb += write.en.eq(pipe.valid_after(4) | clear)
        return tally

    def _follow(
        self, job: Job, cell: Value, tally: Any, medians: Any, keep: Value
    ) -> dict[str, Value]:
        """Moves a cell's estimate towards its target, and gives the fields of its BACKDROP."""
        m, state = self.m, self.state
        write, read = block(m, _ESTIMATES, CELLS)
        m.d.comb += [read.addr.eq(cell), write.addr.eq(cell), write.en.eq(keep)]
        side = job.branch()
        # A product would take a multiplier.
        (shares,) = side.sums([tally.near] * SHARE)
        old, shown, opening = side.stage(read.data, shares > tally.total, job.input % GRID == 0)
        means = [divide(job, each * ESTIMATE.one, tally.near, ESTIMATE) for each in tally.sums]
        job.wait()
        targets = Signal(_ESTIMATES, reset_less=True)
        for target, mean, median in zip(targets, means, medians, strict=True):
            with m.If(job.valid & (shown | opening)):
                m.d.sync += target.eq(Mux(shown, mean, median * ESTIMATE.one))
        job.stage()
        ways = job.stage([target - each for target, each in zip(targets, old, strict=True)])
        y, *chromas = estimates = job.stage(
            [
                Mux(state.known, each + way.shift_right(SLOWNESS), target)[: ESTIMATE.bits]
                for each, way, target in zip(old, ways, targets, strict=True)
            ]
        )
        m.d.comb += write.data.eq(Cat(estimates))
        cb, cr = (
            divide(job, (each - NEUTRAL * ESTIMATE.one).shift_left(SLOPE.fraction), y, SLOPE, True)
            for each in chromas
        )
        tints = side.stage([abs(median - NEUTRAL) for median in list(medians)[1:]])
        vivid = side.stage(side.stage(tints[0] + tints[1]) >= VIVID)
        job.wait()
        return {"y": y[ESTIMATE.fraction :], "cb": cb, "cr": cr, "vivid": vivid}
