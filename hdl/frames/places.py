"""Turns the entries that have waited into the records of objects and frames."""

from amaranth import Mux, Signal, signed
from amaranth.lib import data

from gspped.model.frames.formats import PLACE, SUMMARY

from ..parts.streams import Stage, assign, shape, sink, source
from .formats import OBJECT, POSITION, TOTALS
from .sieve import ENTRY, OPENING, TALLIES

FINDING = data.UnionLayout({"place": shape(PLACE), "summary": shape(SUMMARY)})


class Places(Stage):
    """`i`: from `Sieve`. `o`: a FINDING for each object and then the frame's summary.
    `whole`: each object that is not cut, after its finding.
    """

    def __init__(self) -> None:
        super().__init__(i=sink(ENTRY), o=source(FINDING), whole=source(OBJECT))
        m = self.m
        entry, opening = Signal(ENTRY, reset_less=True), Signal(OPENING, reset_less=True)
        found, closing = entry.body.object, entry.body.closing
        top = Signal(signed(POSITION.width + 1), reset_less=True)
        frame = Signal.like(opening.frame, reset_less=True)
        place, summary = Signal(shape(PLACE)), Signal(shape(SUMMARY))
        own = {name: found[name] for name in ("left", "width", "height", "area", "cut")}
        m.d.comb += assign(place, frame=frame, top=top, **own)
        m.d.comb += assign(
            summary,
            summary=1,
            **{name: opening[name] for name in ("frame", "skipped", "threshold")},
            **{name: closing.totals[name] for name in TOTALS.members},
            **{name: closing[name] for name in TALLIES},
        )
        m.d.comb += self.o.payload.eq(Mux(entry.closes, summary, place))
        m.d.comb += self.whole.payload.eq(found)

        with m.FSM():
            with m.State("take"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += entry.eq(self.i.payload)
                with m.If(self.i.valid):
                    m.next = "bottom"
            with m.State("bottom"):
                m.d.sync += top.eq((found.line - opening.line)[: POSITION.width])
                m.d.sync += frame.eq(opening.frame)
                with m.If(entry.opens):
                    m.d.sync += opening.eq(entry.body.opening)
                    m.next = "take"
                with m.Elif(entry.closes):
                    m.next = "report"
                with m.Else():
                    m.next = "top"
            with m.State("top"):
                m.d.sync += top.eq(top - found.height)
                m.next = "frame"
            # In an endless picture, an object belongs to the frame that has its top row.
            with m.State("frame"):
                with m.If(top[-1]):
                    m.d.sync += [top.eq(top + opening.height), frame.eq(frame - 1)]
                with m.Else():
                    m.next = "report"
            with m.State("report"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready & (entry.closes | found.cut)):
                    m.next = "take"
                with m.Elif(self.o.ready):
                    m.next = "pass"
            with m.State("pass"):
                m.d.comb += self.whole.valid.eq(1)
                with m.If(self.whole.ready):
                    m.next = "take"
