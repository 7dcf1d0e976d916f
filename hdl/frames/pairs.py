"""Walks along each row and the one above it, and says which runs touch."""

from typing import Any

from amaranth import Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from gspped.model.frames.formats import COUNT, Fault

from ..parts.arithmetic import saturate
from ..parts.pipeline import delayed
from ..parts.streams import Stage, Stream, assign, connect, registered, sink, source
from .formats import ADDRESS, BEYOND, HEADER, LENGTH, POSITION, ROW, RUN, TOTALS, pulses

ABOVE = data.StructLayout({"run": RUN, "first": 1, "last": 1})
"""A run of the row above, which may be the `first` or the `last` of its component there."""
STEP = data.StructLayout(
    dict.fromkeys(("contact", "opens", "looks", "loads", "closes", "upper_done"), 1)
    | dict.fromkeys(("new", "lower_done", "row_end", "cut"), 1)
    | {"run": RUN, "address": ADDRESS, "line": POSITION}
)
"""One upper run, one lower run, or two that are in `contact`. Each is `done` at its last step.

The upper run's component `opens` here, or else the step `looks` at what it has touched so far. It
`loads` its blob at the first step of its last run, and `closes` at the last step. A lower run is
`new` at its first step. `cut`: the row is a picture's first, or lies below its last.
"""
DRAINED = 16
"""Cycles after which the last step has passed through all later stages."""


class Pairs(Stage):
    """`headers`, `rows`, `lower`: the frames and their runs. `upper`: those of the row before.
    `addresses`: free places in the store. `o`: STEPs, two cycles each, while there is `room`.

    A row is searched only if its runs fit into the `capacity` beside those that have not been
    `freed`. `begin` and `end` pulse around each frame, while no step is under way.
    """

    def __init__(self, capacity: int) -> None:
        super().__init__(
            headers=sink(HEADER),
            rows=sink(ROW),
            lower=sink(RUN),
            upper=sink(ABOVE),
            addresses=sink(ADDRESS),
            freed=In(LENGTH),
            room=In(1),
            o=source(STEP),
            header=Out(HEADER),
            line=Out(POSITION),
            begin=Out(1),
            end=pulses(TOTALS),
        )
        m, totals, steps = self.m, self.end.payload, stream.Signature(STEP).create()
        connect(m, registered(m, steps), self.o)
        row, fits, empty = Signal(ROW, reset_less=True), Signal(), Signal(reset_less=True)
        joined, spilled, top, has_runs = Signal(), Signal(), Signal(), Signal()
        upper_left, lower_left = Signal(), Signal()
        calm = Signal(range(DRAINED + 1))
        m.d.sync += calm.eq(Mux(steps.valid | self.o.valid, 0, calm + ~calm[-1]))
        drained = calm[-1] & ~steps.valid

        # Of the store: what has been given out and freed, round and round, and what is left.
        given, freed, left = Signal(LENGTH), Signal(LENGTH, init=capacity), Signal(LENGTH)
        m.d.sync += [freed.eq(freed + self.freed), left.eq(freed - given)]
        m.d.sync += [fits.eq(row.runs <= left), empty.eq(row.runs == 0)]
        runs = Signal(COUNT.bits + 1, reset_less=True)
        m.d.comb += totals.runs.eq(saturate(runs, COUNT))
        m.d.sync += [self.begin.eq(0), self.end.valid.eq(0)]
        discarding, walked = Signal(), Signal()
        m.d.sync += walked.eq(0)
        with m.If(walked):
            m.d.sync += [totals.rows.eq(totals.rows + 1), self.line.eq(self.line + 1), top.eq(0)]
        stepping, row_end = self._step(steps, upper_left, lower_left, discarding)
        m.d.comb += assign(steps.payload, line=self.line, cut=top | row.final)

        with m.FSM():
            with m.State("frame"):
                m.d.comb += self.headers.ready.eq(self.room)
                m.d.sync += [self.header.eq(self.headers.payload), runs.eq(0), totals.rows.eq(0)]
                m.d.sync += [top.eq(~joined), spilled.eq(0)]
                with m.If(self.headers.valid & self.room):
                    m.d.sync += self.begin.eq(1)
                    m.next = "row"
            with m.State("row"):
                m.d.comb += self.rows.ready.eq(1)
                m.d.sync += row.eq(self.rows.payload)
                with m.If(self.rows.valid):
                    m.next = "weigh"
            with m.State("weigh"):
                with m.If(row.final):
                    m.d.sync += totals.fault.eq(Mux(spilled, Fault.TOO_MANY_RUNS, row.ending.fault))
                    m.d.sync += joined.eq(row.ending.goes_on & ~spilled)
                    m.next = "close"
                with m.Else():
                    m.next = "admit"
            with m.State("admit"):
                with m.If(spilled & empty):
                    m.next = "row"
                with m.Elif(spilled):
                    m.next = "discard"
                with m.Elif(fits):
                    m.d.sync += [given.eq(given + row.runs), has_runs.eq(~empty)]
                    m.d.sync += runs.eq(runs[:-1] + row.runs | runs[-1] << COUNT.bits)
                    m.d.sync += [upper_left.eq(has_runs), lower_left.eq(~empty)]
                    m.next = "walk"
                with m.Else():
                    m.d.sync += spilled.eq(drained)
            with m.State("walk"), m.If(~upper_left & ~lower_left | stepping & row_end):
                m.d.sync += walked.eq(1)
                m.next = "row"
            with m.State("discard"):
                m.d.comb += discarding.eq(1)
                with m.If(self.lower.valid & (self.lower.payload.next == BEYOND)):
                    m.next = "row"
            with m.State("close"):
                with m.If(~joined):
                    m.d.sync += [upper_left.eq(has_runs), has_runs.eq(0)]
                m.next = "drain"
            with m.State("drain"), m.If(~upper_left & drained & self.room):
                m.d.sync += self.end.valid.eq(1)
                m.next = "sum up"
            with m.State("sum up"):
                m.next = "frame"

    def _step(
        self, steps: Stream, upper_left: Signal, lower_left: Signal, discarding: Signal
    ) -> tuple[Any, Any]:
        """One cycle compares and the next one steps, while either row has runs left. Returns
        whether this is a step, and whether that is the row's last."""
        m, above, lower = self.m, self.upper.payload, self.lower.payload
        upper, stepping = above.run, steps.valid
        upper_new, lower_new = Signal(init=1), Signal(init=1)
        ready = (
            (upper_left | lower_left)
            & (self.upper.valid | ~upper_left)
            & (self.lower.valid & (self.addresses.valid | ~lower_new) | ~lower_left)
        )
        going = ready & steps.ready & self.room & ~stepping
        has_upper = upper_left & ~(lower_left & (lower.stop < upper.start))
        has_lower = lower_left & ~(upper_left & (upper.stop < lower.start))
        upper_done, lower_done, new = Signal(), Signal(), Signal()
        m.d.sync += [
            stepping.eq(going),
            upper_done.eq(going & has_upper & (~lower_left | (lower.next > upper.stop))),
            lower_done.eq(going & has_lower & (~upper_left | (upper.next > lower.stop))),
            new.eq(going & has_lower & lower_new),
        ]
        has_upper, has_lower, upper_last, lower_last = delayed(
            m, has_upper, has_lower, upper.next == BEYOND, lower.next == BEYOND
        )
        upper_stays = upper_left & ~(upper_done & upper_last)
        lower_stays = lower_left & ~(lower_done & lower_last)
        row_end = ~upper_stays & ~lower_stays
        m.d.sync += [upper_left.eq(upper_stays), lower_left.eq(lower_stays)]
        with m.If(stepping):
            m.d.sync += upper_new.eq(upper_done | upper_new & ~has_upper)
            m.d.sync += lower_new.eq(lower_done | lower_new & ~has_lower)

        m.d.comb += [self.upper.ready.eq(upper_done), self.addresses.ready.eq(new)]
        m.d.comb += self.lower.ready.eq(lower_done | discarding)
        opens = has_upper & upper_new & above.first
        m.d.comb += assign(
            steps.payload,
            contact=has_upper & has_lower,
            opens=opens,
            looks=has_upper & ~opens & (has_lower | above.last),
            loads=has_upper & upper_new & above.last,
            closes=upper_done & above.last,
            upper_done=upper_done,
            new=new,
            lower_done=lower_done,
            row_end=row_end,
            run=lower,
            address=self.addresses.payload,
        )
        return stepping, row_end
