"""Which components are reported, and the account of the others."""

from amaranth import Mux, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In

from gspped.model.frames.formats import COMPONENT, PLACE, SCAN, SUMMARY, Limits

from ..parts.pipeline import delayed
from ..parts.streams import Stage, assign, shape, sink, source
from .components import ENDED
from .runs import HEADER

FINDING = data.UnionLayout({"place": shape(PLACE), "summary": shape(SUMMARY)})
WHOLE = data.StructLayout({"component": shape(COMPONENT), "place": shape(PLACE)})


class Sieve(Stage):
    """`i`: ENDED, of the frame that `header` describes. `o`: a FINDING for each object and then the
    frame's summary. `whole`: the objects that are not cut, once more.

    It takes the frame's `scan` only when `whole` is ready again, which must mean that the runs of
    the last object have been read.
    """

    def __init__(self, limits: Limits) -> None:
        super().__init__(
            i=sink(ENDED),
            header=In(HEADER),
            scan=sink(SCAN),
            o=source(FINDING),
            whole=source(WHOLE),
        )
        m, settings = self.m, self.header.settings
        found = Signal(shape(ENDED), reset_less=True)
        place, summary = (Signal(shape(record), reset_less=True) for record in (PLACE, SUMMARY))
        m.d.sync += assign(
            place,
            frame=self.header.frame,
            width=found.right - found.left,
            height=found.bottom - found.top,
            cut=(found.left == 0)
            | (found.top == 0)
            | (found.right == settings.width)
            | found.lowest,
            **{name: found[name] for name in ("left", "top", "area")},
        )
        small, large, surplus = delayed(
            m,
            found.area < settings.least,
            found.area > settings.greatest,
            summary.objects == limits.objects,
        )
        m.d.comb += self.o.payload.eq(Mux(found.final, summary, place))
        m.d.comb += assign(self.whole.payload, component=found.as_value()[1:], place=place)
        tallies = {"small": small, "large": large, "surplus": surplus}

        with m.FSM():
            with m.State("frame"):
                m.d.sync += assign(summary, summary=1, objects=0, **dict.fromkeys(tallies, 0))
                m.next = "take"
            with m.State("take"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += found.eq(self.i.payload)
                with m.If(self.i.valid):
                    m.next = "measure"
            with m.State("measure"):
                with m.If(found.final):
                    m.next = "drain"
                with m.Else():
                    m.next = "judge"
            with m.State("judge"):
                m.next = "object"
                for name, applies in reversed(tallies.items()):
                    with m.If(applies):
                        m.next = name
            for name in tallies:
                with m.State(name):
                    m.d.sync += summary[name].eq(summary[name] + 1)
                    m.next = "take"
            with m.State("object"):
                m.d.comb += self.whole.valid.eq(~place.cut)
                with m.If(self.whole.ready | place.cut):
                    m.d.sync += summary.objects.eq(summary.objects + 1)
                    m.next = "report"
            with m.State("drain"), m.If(self.whole.ready):
                m.next = "scan"
            with m.State("scan"):
                m.d.comb += self.scan.ready.eq(1)
                m.d.sync += assign(summary, **{n: self.scan.payload[n] for n in SCAN.fields})
                with m.If(self.scan.valid):
                    m.next = "report"
            with m.State("report"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready & found.final):
                    m.next = "frame"
                with m.Elif(self.o.ready):
                    m.next = "take"
