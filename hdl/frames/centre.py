"""One object's centroid."""

from amaranth import Signal
from amaranth.lib import data, stream

from gspped.model.frames.formats import AREA, CENTRE, LARGEST, OFFSET

from ..parts.arithmetic import divide
from ..parts.pipeline import Job, Pipeline
from ..parts.streams import Stage, fire, shape, sink, source
from .formats import STROKE, pulses

_SUMS = data.StructLayout(
    {"area": shape(AREA)} | dict.fromkeys(CENTRE.fields, range(2 * LARGEST * AREA.high))
)
"""Of twice each pixel's position."""


class Centre(Stage):
    """`i`: an object's area. `strokes`: then its runs. `o`: its CENTRE."""

    def __init__(self) -> None:
        super().__init__(i=sink(AREA), strokes=pulses(STROKE).flip(), o=source(CENTRE))
        m, stroke = self.m, self.strokes.payload
        pipe = Pipeline(m, self.strokes.valid)
        across, span, row = pipe.stage(
            stroke.first + stroke.last, (stroke.last - stroke.first)[:-1], stroke.row
        )
        length, across, row = pipe.stage((span + 1)[:-1], across, row)
        moments = pipe.products((length, across), (length, 2 * row))

        sums, found, busy = (
            Signal(_SUMS, reset_less=True),
            stream.Signature(_SUMS).create(),
            Signal(),
        )
        m.d.comb += [self.i.ready.eq(~busy), found.payload.eq(sums)]
        with m.If(pipe.valid):
            m.d.sync += [sums[n].eq(sums[n] + each) for n, each in zip("xy", moments, strict=True)]
        with m.If(~busy):
            m.d.sync += [sums.eq(0), sums.area.eq(self.i.payload), busy.eq(self.i.valid)]
        m.d.sync += found.valid.eq(
            pipe.valid & pipe.keep_input(stroke.final) | found.valid & ~found.ready
        )
        with m.If(fire(found)):
            m.d.sync += busy.eq(0)

        job = Job(m, found)
        offsets = {
            name: divide(
                job, job.input[name].shift_left(OFFSET.fraction - 1), job.input.area, OFFSET
            )
            for name in CENTRE.fields
        }
        job.wait()
        job.finish(self.o, **offsets)
