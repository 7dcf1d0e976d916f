"""The store of runs. It fills at the pace of the pixels, and is read at leisure."""

from amaranth import Cat, Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from gspped.model.frames.formats import (
    COORDINATE,
    COUNT,
    LARGEST,
    PIXEL,
    RUN_INDEX,
    SCAN,
    SETTINGS,
    Fault,
    Limits,
)

from ..parts.memories import backlog, deep
from ..parts.pipeline import Pipeline, delayed
from ..parts.streams import Stage, Stream, assign, fire, forward, registered, shape, sink, source
from .raster import Raster

ROW_BITS = (LARGEST // 2 + 2).bit_length()
"""So many low bits of their indices tell apart the runs across a frame, even from two rows."""
SPAN = data.StructLayout({"start": shape(COORDINATE), "stop": shape(COORDINATE)})
ITEM = data.StructLayout({"span": SPAN, "row_end": 1, "final": 1})
"""A run, or the end of a row, with no span. A frame ends with one more row, which is `final`."""
HEADER = data.StructLayout(
    {"frame": shape(COUNT), "skipped": shape(COUNT), "settings": shape(SETTINGS)}
)
_MARK = data.StructLayout({"value": ROW_BITS, "final": 1})
"""How many runs there were by the end of a row or, if `final`, the frame's fault."""


def video_ports() -> dict:
    """`i`: pixels; always ready. `settings`: taken at each frame's first pixel.
    `receiving`: inside a frame."""
    return {"i": sink(PIXEL), "settings": In(shape(SETTINGS)), "receiving": Out(1)}


class Runs(Stage):
    """See `video_ports`. `o`: the ITEMs of one frame, while `header` describes it. `scan`: then
    its SCAN. Taking that frees the frame's half of the store, and lets the next one follow.
    A frame that begins while both halves are in use is skipped.

    Until then, a pulse on `look` asks for the run at `index`, and one on `seen` brings its `span`.
    """

    def __init__(self, limits: Limits) -> None:
        super().__init__(
            **video_ports(),
            o=source(ITEM),
            header=Out(HEADER),
            scan=source(SCAN),
            look=In(1),
            index=In(shape(RUN_INDEX)),
            seen=Out(1),
            span=Out(SPAN),
        )
        m = self.m
        m.submodules.raster = raster = Raster()
        forward(m, video_ports(), self, raster)
        self.blanking = raster.blanking
        index_bits = limits.runs.bit_length() - 1
        headers, marks, written = self._fill(raster, index_bits)
        m.d.comb += [self.header.eq(headers.payload), headers.ready.eq(fire(self.scan))]

        scan, item = self.scan.payload, self.o.payload
        half, wanted, mark = Signal(), Signal(), Signal(_MARK, reset_less=True)
        pipe = Pipeline(m, self.look | wanted)
        address = pipe.stage(Cat(Mux(self.look, self.index, scan.runs)[:index_bits], half))
        m.d.comb += self.span.eq(deep(pipe, address, **written))
        m.d.comb += self.seen.eq(pipe.valid & pipe.keep_input(self.look))
        m.d.comb += assign(scan, frame=self.header.frame, skipped=self.header.skipped)
        m.d.comb += assign(scan, threshold=self.header.settings.threshold, fault=mark.value)
        runs, rows = Signal.like(scan.runs), Signal.like(scan.rows)
        m.d.comb += assign(scan, runs=runs, rows=rows)

        with m.FSM():
            with m.State("row"):
                m.d.comb += marks.ready.eq(1)
                m.d.sync += mark.eq(marks.payload)
                with m.If(marks.valid):
                    m.next = "check"
            with m.State("check"):
                row_end = mark.final | (runs[:ROW_BITS] == mark.value)
                m.d.sync += assign(item, span=0, row_end=row_end, final=mark.final)
                m.next = "ask"
            with m.State("ask"):
                m.d.comb += wanted.eq(~item.row_end)
                with m.If(item.row_end):
                    m.next = "end row"
                with m.Elif(~self.look):
                    m.next = "read"
            with m.State("read"):
                m.d.sync += item.span.eq(self.span)
                with m.If(pipe.valid & ~self.seen):
                    m.d.sync += runs.eq(runs + 1)
                    m.next = "run"
            with m.State("run"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "check"
            with m.State("end row"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready & item.final):
                    m.next = "scan"
                with m.Elif(self.o.ready):
                    m.d.sync += rows.eq(rows + 1)
                    m.next = "row"
            with m.State("scan"):
                m.d.comb += self.scan.valid.eq(1)
                with m.If(self.scan.ready):
                    m.next = "next frame"
            with m.State("next frame"):
                m.d.sync += [half.eq(~half), runs.eq(0), rows.eq(0)]
                m.next = "row"

    def _fill(self, raster: Raster, index_bits: int) -> tuple[Stream, Stream, dict]:
        """Returns the headers of the stored frames, their marks, and the writes to the store."""
        m, events = self.m, raster.o
        # There is room for two headers, one for each half.
        headers = stream.Signature(HEADER).create()
        frame, skipped = Signal(shape(COUNT)), Signal(shape(COUNT))
        m.d.comb += headers.valid.eq(events.begin)
        m.d.comb += assign(headers.payload, frame=frame, skipped=skipped, settings=raster.current)
        with m.If(events.begin):
            m.d.sync += [frame.eq(frame + 1), skipped.eq(Mux(headers.ready, 0, skipped + 1))]

        in_run, start = Signal(), Signal(shape(COORDINATE), reset_less=True)
        with m.If(events.pixel):
            m.d.sync += in_run.eq(events.inside & ~events.row_end)
            with m.If(events.begin | ~in_run):
                m.d.sync += start.eq(events.column)
        span, found, admitted = Signal(SPAN, reset_less=True), Signal(), Signal()
        m.d.sync += assign(
            span, start=Mux(in_run, start, events.column), stop=events.column + events.inside
        )
        m.d.sync += found.eq(
            events.pixel & ~events.begin & Mux(events.inside, events.row_end, in_run)
        )
        m.d.sync += admitted.eq(fire(headers))
        later, latest = Signal.like(events), Signal.like(events)
        m.d.sync += [later.eq(events), latest.eq(later)]

        half, count = Signal(init=1), Signal(index_bits + 1)
        storing, spilled, write = Signal(), Signal(), Signal()
        m.d.sync += write.eq(storing & found & ~count[-1])
        at, word = delayed(m, Cat(count[:-1], half), span.as_value())
        with m.If(later.begin):
            m.d.sync += [storing.eq(admitted), half.eq(half ^ admitted), count.eq(0), spilled.eq(0)]
        with m.Elif(found & count[-1]):
            m.d.sync += spilled.eq(1)
        with m.Elif(found):
            m.d.sync += count.eq(count + 1)

        marks, marking = stream.Signature(_MARK).create(), Signal()
        m.d.sync += marks.valid.eq(marking & (latest.end | latest.row_end))
        m.d.sync += assign(
            marks.payload,
            value=Mux(latest.end, latest.fault, Mux(spilled, Fault.TOO_MANY_RUNS, count)),
            final=latest.end | spilled,
        )
        with m.If(latest.begin):
            m.d.sync += marking.eq(storing)
        with m.Elif(latest.end | latest.row_end & spilled):
            m.d.sync += marking.eq(0)
        room = 1 << (2 * (LARGEST + 1)).bit_length()
        return (
            registered(m, headers),
            backlog(m, marks, room),
            {"write": write, "at": at, "word": word},
        )
