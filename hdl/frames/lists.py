"""The lists that tie each component's runs together."""

from amaranth import Signal
from amaranth.lib.wiring import In, Out

from gspped.model.frames.formats import COMPONENT, COORDINATE, RUN_INDEX, Limits

from ..parts.memories import deep
from ..parts.pipeline import Pipeline
from ..parts.streams import Stage, assign, shape, sink, source
from .components import LINK, LINKING
from .runs import SPAN
from .shrink import STROKE


class Lists(Stage):
    """`i`: a component; ready when the last one is done. `o`: its runs as STROKEs, in no order.

    `linking` comes from `Components`. `look`, `index`, `seen` and `span` go to `Runs`.
    """

    def __init__(self, limits: Limits) -> None:
        super().__init__(
            i=sink(COMPONENT),
            o=source(STROKE),
            linking=In(LINKING),
            look=Out(1),
            index=Out(shape(RUN_INDEX)),
            seen=In(1),
            span=In(SPAN),
        )
        m, linking = self.m, self.linking
        left, beyond_left, top, row = (Signal(shape(COORDINATE), reset_less=True) for _ in range(4))
        index_bits = limits.runs.bit_length() - 1
        # `index` holds still for longer than this takes, since the store of runs is as slow.
        link = LINK(
            deep(
                Pipeline(m, self.look),
                self.index[:index_bits],
                write=linking.write,
                at=linking.at[:index_bits],
                word=linking.link.as_value(),
            )
        )
        m.d.sync += [self.look.eq(0), beyond_left.eq(left + 1)]
        with m.FSM():
            with m.State("idle"):
                new = self.i.payload
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [left.eq(new.left), top.eq(new.top), row.eq(new.bottom - 1)]
                m.d.sync += [self.index.eq(new.last), self.look.eq(self.i.valid)]
                with m.If(self.i.valid):
                    m.next = "read"
            with m.State("read"):
                m.d.sync += assign(
                    self.o.payload,
                    first=self.span.start - left,
                    last=self.span.stop - beyond_left,
                    row=row - top,
                    final=link.end,
                )
                with m.If(self.seen):
                    m.d.sync += [self.index.eq(link.index), row.eq(link.row)]
                    m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready & self.o.payload.final):
                    m.next = "idle"
                with m.Elif(self.o.ready):
                    m.d.sync += self.look.eq(1)
                    m.next = "read"
