"""Chooses the best shift of the best reference of a group, and gives the verdict and the angle."""

from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In

from gspped.model.check.choice import CHOICE, COST, FIRST_SHIFT, HALF_RAY, NUDGE
from gspped.model.check.records import RAYS, TURN_PER_RAY
from gspped.model.descriptor.method import LABEL, PLACE, TURN, UNKNOWN, UPRIGHT
from gspped.model.verdict import Verdict

from ..parts.arithmetic import divide, saturate, within
from ..parts.pipeline import Job, Pipeline, delayed, narrow
from ..parts.streams import Stage, assign, shape, source
from .overlay import REPEATED, SHIFT

_BEST = data.StructLayout(
    {
        **{name: shape(COST) for name in ("before", "at", "after")},
        "turn": shape(TURN),
        "previous": range(RAYS),
        "far_end": 1,
        "axial": 1,
        "mirrored": 1,
        "place": shape(PLACE),
        "label": shape(LABEL),
        "passed": 1,
        "contested": 1,
    }
)
"""`turn`: the angle at a shift of 0. `previous`: the shift before the best one."""


class Choice(Stage):
    """`i`: from `Overlay`. `o`: a CHOICE for each shape, which must be taken before the next."""

    def __init__(self) -> None:
        super().__init__(
            i=In(stream.Signature(SHIFT, always_ready=True)),
            upright=In(shape(UPRIGHT)),
            o=source(CHOICE),
        )
        m, fit, index, pair = self.m, self.i.payload.fit, self.i.payload.index, self.i.payload.pair
        pipe, shift = Pipeline(m, self.i.valid), index[:-1]
        count, previous = (self._last(self.i.valid, value) for value in (fit.mismatches, shift))
        cost, turn, flags, pair, shift = pipe.stage(
            narrow(fit.mismatches + count, shape(COST)),
            (pair.header.angle - pair.job.angle)[: TURN.bits],
            [index == FIRST_SHIFT, index == RAYS + REPEATED - 1, fit.violated],
            pair,
            shift,
        )
        header, elongation = pair.header, pair.job.elongation
        tests, turned = pipe.stage(
            [
                header.shortest <= elongation,
                elongation <= header.longest,
                within(shift[:-1], header.sway),
            ],
            (turn - TURN_PER_RAY * shift)[: TURN.bits],
        )
        tests = pipe.stage([Cat(tests).all(), within(turned, self.upright)])
        first, last, violated = (pipe.keep(flag) for flag in flags)
        pair, counting = pipe.keep(pair), Signal()
        with m.If(pipe.valid):
            m.d.sync += counting.eq(~last & (counting | first))
        rank, eligible, opening = pipe.stage(
            Cat(pipe.keep(cost), violated, ~Cat(tests).all()),
            pipe.valid & (first | counting & ~last),
            pipe.valid & first & (pair.place == 0),
        )

        # This loop has no time to reach far, so all else follows the leader a cycle later.
        leader = Signal.like(rank, reset_less=True)
        leads = opening | eligible & (rank < leader)
        with m.If(leads):
            m.d.sync += leader.eq(rank)
        leads, passes, opening = pipe.stage(leads, eligible & (rank[-2:] == 0), opening)
        cost, turn, pair, shift, last = (
            pipe.keep(each) for each in (cost, turn, pair, shift, last)
        )
        found = stream.Signature(_BEST).create()
        best, header = Signal(_BEST, reset_less=True), pair.header
        with m.If(self._last(pipe.valid, leads)):
            m.d.sync += best.after.eq(cost)
        before, previous = self._last(pipe.valid, cost), pipe.keep_input(previous)
        with m.If(leads):
            m.d.sync += assign(best, before=before, at=cost, turn=turn, previous=previous)
            m.d.sync += assign(best, axial=header.axial, mirrored=header.mirrored, place=pair.place)
            m.d.sync += best.far_end.eq(shift[-1] ^ shift[-2])
        self._claim(best, header.label, opening, passes, pipe.valid & last)
        m.d.sync += found.valid.eq(pipe.valid & last & pair.final)
        m.d.comb += found.payload.eq(best)
        job = Job(m, found)
        self._conclude(job)
        self.latency = pipe.depth + 1 + job.depth

    def _last(self, valid: Value, value: Value) -> Value:
        """The value in the last cycle before this one that was `valid`."""
        held = Signal.like(value, reset_less=True)
        with self.m.If(valid):
            self.m.d.sync += held.eq(value)
        return held

    def _claim(self, best: Any, label: Value, opening: Value, passes: Value, end: Value) -> None:
        """At the `end` of each reference that has passed, its label meets those before it."""
        m, passing = self.m, Signal()
        differs = delayed(m, label != best.label)
        m.d.sync += passing.eq(~end & (passing | passes))
        with m.If(opening):
            m.d.sync += assign(best, passed=0, contested=0)
        with m.Elif(end & passing):
            m.d.sync += assign(
                best, label=label, passed=1, contested=best.contested | best.passed & differs
            )

    def _conclude(self, job: Job) -> None:
        best = job.input
        slope, unsure = job.stage(
            best.before - best.after, best.contested | (best.label == UNKNOWN)
        )
        rise = job.stage(job.stage(Mux(slope < 0, best.after, best.before)) - best.at)
        nudge = divide(job, slope * HALF_RAY, job.stage(saturate(rise, COST)), NUDGE, limit=True)
        job.wait()
        fine = (nudge + HALF_RAY)[: TURN_PER_RAY.bit_length() - 1]
        end_of_axis = Cat(Const(0, TURN.bits - 1), best.far_end)
        turn = job.stage(Mux(best.axial, end_of_axis, Cat(fine, best.previous)))
        job.finish(
            self.o,
            label=Mux(best.passed & ~unsure, best.label, UNKNOWN),
            verdict=Mux(
                best.passed, Mux(unsure, Verdict.AMBIGUOUS, Verdict.ACCEPTED), Verdict.DIFFERS
            ),
            mirrored=best.mirrored,
            angle=(best.turn - turn)[: TURN.bits],
            place=best.place,
        )
