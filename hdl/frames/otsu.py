"""The automatic threshold, by Otsu's method."""

from amaranth import Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from gspped.model.formats import BYTE, Format
from gspped.model.frames.otsu import CONTRAST, MEAN, SAMPLES

from ..parts.arithmetic import divide
from ..parts.memories import block
from ..parts.pipeline import Job, Pipeline
from ..parts.streams import Stage, assign, shape

LEVELS = BYTE.high + 1
CLASS = data.StructLayout(
    {"count": shape(SAMPLES), "sum": shape(Format(0, SAMPLES.high * BYTE.high))}
)
SPLIT = data.StructLayout({"below": CLASS, "above": CLASS})
MEASURED = data.StructLayout({"threshold": shape(BYTE), "known": 1})


class Otsu(Stage):
    """`begin`, `end`: pulses around a frame; `whole` comes with `end`, which may meet the next
    `begin`. `sample`: count `level`, at most every fourth cycle.

    `measured` changes within `latency` cycles of a whole frame's end. A frame that begins before
    that is not measured.
    """

    def __init__(self) -> None:
        super().__init__(
            begin=In(1),
            end=In(1),
            whole=In(1),
            sample=In(1),
            level=In(shape(BYTE)),
            measured=Out(MEASURED),
        )
        m = self.m
        write, read = block(m, shape(SAMPLES), LEVELS, contents=())
        # A reset leaves the histogram as it is, so it must leave this too.
        dirty = Signal(reset_less=True)
        counting, taking, wanted, level = Signal(), Signal(), Signal(), Signal(shape(BYTE))

        # A sample adds one to its bin; the search takes a bin and leaves zero.
        pipe = Pipeline(m, counting | taking)
        address = pipe.stage(Mux(taking, level, self.level))
        m.d.comb += read.addr.eq(address)
        pipe.stage()
        count = pipe.stage(read.data)
        taken = pipe.valid & pipe.keep_input(taking)
        (weight,) = (product := pipe.branch()).products((count, pipe.keep(address)))
        weighed = product.valid & product.keep_input(taking)
        m.d.comb += [
            write.data.eq(pipe.stage(Mux(pipe.keep_input(taking), 0, count + 1))),
            write.addr.eq(pipe.keep(address)),
            write.en.eq(pipe.valid),
        ]
        settled = pipe.keep_input(self.end)

        splits = stream.Signature(SPLIT).create()
        split = Signal(SPLIT, reset_less=True)
        m.d.comb += splits.payload.eq(split)
        below, above = split.below, split.above
        with m.If(write.en & ~pipe.keep_input(taking)):
            m.d.sync += assign(above, count=above.count + 1, sum=above.sum + write.addr)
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
        m.d.sync += better.eq(scores.payload.score > best.score)

        with m.FSM():
            with m.State("idle"):
                m.d.sync += [split.eq(0), best.eq(0), wanted.eq(0)]
                m.d.comb += counting.eq(self.begin & self.sample & ~dirty)
                with m.If(dirty):
                    m.next = "take"
                with m.Elif(self.begin):
                    m.d.sync += dirty.eq(1)
                    m.next = "count"
            with m.State("count"):
                m.d.comb += counting.eq(self.sample & ~self.end)
                m.d.sync += wanted.eq(self.whole)
                with m.If(self.end):
                    m.next = "settle"
            with m.State("settle"), m.If(settled):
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
                with m.If(better):
                    m.d.sync += best.eq(scores.payload)
                with m.If(level == 0):
                    m.next = "done"
                with m.Else():
                    m.next = "take"
            with m.State("done"):
                m.d.sync += dirty.eq(0)
                with m.If(wanted & best.measured.known):
                    m.d.sync += self.measured.eq(best.measured)
                m.next = "idle"
        self.latency = pipe.depth + LEVELS * (product.depth + job.depth + 3) + 2
