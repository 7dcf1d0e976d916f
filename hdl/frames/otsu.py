"""The automatic threshold, by Otsu's method."""

from amaranth import Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from gspped.model.formats import BYTE, Format
from gspped.model.frames.otsu import COLUMN_STEP, CONTRAST, MEAN, SAMPLES

from ..parts.arithmetic import divide
from ..parts.pipeline import Job, Pipeline, delayed
from ..parts.streams import Stage, assign, fire, regroup, shape
from .histogram import bins, spread, survey, survey_ports

LEVELS = BYTE.high + 1
CLASS = data.StructLayout(
    {"count": shape(SAMPLES), "sum": shape(Format(0, SAMPLES.high * BYTE.high))}
)
SPLIT = data.StructLayout({"below": CLASS, "above": CLASS})
SAMPLE = data.StructLayout({"level": shape(BYTE), "present": 1})
MEASURED = data.StructLayout({"threshold": shape(BYTE), "known": 1})


class Otsu(Stage):
    """See `survey_ports`. `samples`: those of one beat.

    `measured` changes within `latency` cycles of a whole frame's end.
    """

    def __init__(self, lanes: int) -> None:
        super().__init__(
            **survey_ports(),
            samples=In(data.ArrayLayout(SAMPLE, -(-lanes // COLUMN_STEP))),
            measured=Out(MEASURED),
        )
        m = self.m
        taking, level, even = Signal(), Signal(shape(BYTE)), Signal()
        beats = stream.Signature(self.samples.shape().size).create()
        m.d.comb += [beats.payload.eq(self.samples), beats.valid.eq(self.samples[0].present)]
        waiting, settling = spread(m, beats, lanes)
        samples = regroup(m, waiting, SAMPLE.size)
        m.d.sync += even.eq(~even)
        m.d.comb += samples.ready.eq(even)
        sample = delayed(m, SAMPLE(samples.payload))
        counting = Pipeline(m, fire(samples)).valid_after(1) & sample.present

        # A sample adds one to its bin; the search takes a bin and leaves zero.
        product, index, count = bins(m, SAMPLES, counting, taking, Mux(taking, level, sample.level))
        taken = product.valid
        (weight,) = product.products((count, index))
        weighed = product.valid

        splits = stream.Signature(SPLIT).create()
        split = Signal(SPLIT, reset_less=True)
        m.d.comb += splits.payload.eq(split)
        below, above = split.below, split.above
        with m.If(counting):
            m.d.sync += assign(above, count=above.count + 1, sum=above.sum + sample.level)
        with m.If(taken):
            m.d.sync += [below.count.eq(below.count + count), above.count.eq(above.count - count)]
        with m.If(weighed):
            m.d.sync += [below.sum.eq(below.sum + weight), above.sum.eq(above.sum - weight)]

        job = Job(m, splits)
        classes = job.input.below, job.input.above
        low, high = (
            divide(job, each.sum.shift_left(MEAN.fraction), each.count, MEAN) for each in classes
        )
        job.wait()
        gap = job.stage((high - low)[: MEAN.bits])
        (score,) = job.products(tuple(job.products((gap, gap), tuple(c.count for c in classes))))
        scores = stream.Signature(
            data.StructLayout({"score": len(score), "measured": MEASURED})
        ).create()
        middle, clear = (low + high) >> MEAN.fraction + 1, gap >= CONTRAST * MEAN.one
        job.finish(scores, score=score, measured=middle[: BYTE.bits] | clear << BYTE.bits)
        best, better = Signal.like(scores.payload, reset_less=True), Signal(reset_less=True)
        improving = Signal()
        m.d.sync += [better.eq(scores.payload.score > best.score), improving.eq(0)]

        done = Signal()
        search, wanted = survey(m, self, settling, done)
        with m.If(improving):
            m.d.sync += best.eq(scores.payload)
        with m.If(delayed(m, self.idle)):
            m.d.sync += [split.eq(0), best.eq(0)]
        with m.FSM():
            with m.State("idle"), m.If(search):
                m.next = "take"
            with m.State("take"):
                m.d.comb += taking.eq(1)
                m.d.sync += level.eq(level + 1)
                m.next = "weigh"
            with m.State("weigh"), m.If(weighed):
                m.next = "split"
            with m.State("split"):
                m.d.comb += splits.valid.eq(1)
                m.next = "score"
            with m.State("score"), m.If(scores.valid):
                m.next = "compare"
            with m.State("compare"):
                m.d.comb += scores.ready.eq(1)
                m.d.sync += improving.eq(better)
                with m.If(level == 0):
                    m.next = "done"
                with m.Else():
                    m.next = "take"
            with m.State("done"):
                m.d.comb += done.eq(1)
                with m.If(wanted & best.measured.known):
                    m.d.sync += self.measured.eq(best.measured)
                m.next = "idle"
        self.latency = settling + LEVELS * (product.depth + job.depth + 3) + 8
