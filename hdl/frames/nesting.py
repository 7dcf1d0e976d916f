"""Works out which runs belong together, in one pass.

Components cannot cross, so along a row they nest like brackets. A stack holds those of the row
above that have opened and not yet closed. What is known of a component so far is its blob, and
that lies at the index of its latest run, which is its root.
"""

from types import SimpleNamespace

from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import data

from ..parts.memories import block
from ..parts.pipeline import Pipeline, delayed
from ..parts.ring import read_until
from ..parts.streams import Stage, assign, connect, sink, source
from .formats import INDEX, PUT, ROW_RUNS, RUN, pulses
from .pairs import ABOVE, STEP

ORDER = data.StructLayout(
    dict.fromkeys(("new", "upper", "ended", "fresh", "cut"), 1)
    | {"source": INDEX, "target": INDEX, "put": PUT}
)
"""Merge a `new` run, or else the blob at `source`, into the blob in hand, and store that at
`target`. If `fresh`, nothing is in hand. An `upper` blob is from the row above. One that has
`ended` is passed on instead."""
STORED = 5
"""Cycles after which an order's blob can be read again."""
_GROUP = data.StructLayout({"root": INDEX, "first": INDEX, "touched": 1, "tied": 1})
"""An open component. Once a lower run has `touched` it, `root` and `first` are its last and first
run in that row. It is `tied` if that has joined it to the one before it on the stack."""


class Nesting(Stage):
    """`i`: STEPs, of which most take two cycles. `o`: ORDERs. `above`: the runs of the last row."""

    def __init__(self) -> None:
        super().__init__(i=sink(STEP), o=pulses(ORDER), above=source(ABOVE))
        m, step, order = self.m, self.i.payload, self.o.payload
        lower, upper, shown = Signal(INDEX), Signal(INDEX), Signal(INDEX)
        (set_run, runs), (set_first, firsts), (set_last, lasts) = (
            block(m, each, len(INDEX)) for each in (RUN, 1, 1)
        )
        read = SimpleNamespace(addr=Signal(INDEX), en=Signal(), data=Signal(ABOVE))
        for port in runs, firsts, lasts:
            m.d.comb += [port.addr.eq(read.addr), port.en.eq(read.en)]
        m.d.comb += read.data.eq(Cat(runs.data, firsts.data, lasts.data))
        connect(m, read_until(m, read, shown), self.above)
        m.d.comb += [
            set_run.addr.eq(lower),
            set_run.data.eq(step.run),
            set_run.en.eq(step.new & self.i.valid),
        ]

        # Of the lower run: whether it belongs to the top of the stack, and the first run of its
        # component. `in_hand`: the blob at the top's root need not be read.
        top, pushing, popping = Signal(_GROUP, reset_less=True), Signal(), Signal()
        under, under_known = self._stack(top, pushing, popping)
        joined, in_hand, merged = Signal(), Signal(), Signal()
        first = Signal(INDEX, reset_less=True)
        # The top has a root that is `apart` from the lower run, and that blob may be `away`.
        apart, away = Signal(), Signal()
        meets = step.looks & apart
        own_first = Mux(step.new, lower, first)
        m.d.sync += [self.o.valid.eq(0), set_first.en.eq(0), set_last.en.eq(0)]
        m.d.sync += assign(order, new=0, upper=0, ended=0, fresh=0, cut=step.cut, source=upper)
        m.d.sync += order.target.eq(Mux(step.contact | step.new, lower, top.root))
        m.d.sync += order.put.eq(Cat(step.address, step.run.start, step.run.stop, step.line))
        waited = Signal(range(STORED + 1), reset_less=True)
        published = Pipeline(m, self.i.valid & self.i.ready & step.row_end).valid_after(1)
        with m.If(published):
            m.d.sync += shown.eq(lower)

        with m.FSM():
            with m.State("touch"):
                m.d.sync += waited.eq(0)
                with m.If(self.i.valid & step.looks & away):
                    m.next = "fetch"
                with m.Elif(self.i.valid):
                    m.d.comb += pushing.eq(step.opens)
                    m.d.sync += [self.o.valid.eq(step.new), merged.eq(meets)]
                    m.d.sync += assign(order, new=1, fresh=~meets)
                    # Two parts of this row turn out to be one.
                    m.d.sync += [set_last.en.eq(meets & step.contact)]
                    m.d.sync += [set_first.en.eq(meets & step.contact & ~step.new)]
                    earliest = Mux(meets, top.first, own_first)
                    with m.If(step.contact):
                        m.d.sync += assign(top, root=lower, first=earliest, touched=1)
                    with m.Elif(step.opens):
                        m.d.sync += top.touched.eq(0)
                    with m.If(step.opens):
                        m.d.sync += top.tied.eq(joined)
                    with m.If(step.contact | step.new):
                        m.d.sync += first.eq(earliest)
                    with m.If(step.contact | step.new | step.opens):
                        m.d.sync += in_hand.eq(step.contact)
                    m.d.sync += joined.eq(step.contact)
                    m.next = "leave"
                m.d.sync += [set_last.addr.eq(top.root), set_last.data.eq(0)]
                m.d.sync += [set_first.addr.eq(first), set_first.data.eq(0)]
            with m.State("fetch"):
                m.d.sync += waited.eq(waited + 1)
                m.d.sync += assign(order, source=top.root, fresh=step.new | ~step.contact)
                with m.If(waited == STORED):
                    m.d.sync += [self.o.valid.eq(1), in_hand.eq(1), away.eq(0)]
                    m.next = "touch"
            with m.State("leave"):
                m.d.sync += [set_last.addr.eq(lower), set_last.data.eq(1)]
                m.d.sync += [set_first.addr.eq(lower), set_first.data.eq(~merged)]
                m.d.sync += assign(order, upper=1, ended=~top.touched)
                with m.If(under_known | ~step.closes):
                    m.d.comb += [self.i.ready.eq(1), popping.eq(step.closes)]
                    m.d.sync += [self.o.valid.eq(step.loads)]
                    m.d.sync += [set_last.en.eq(step.new), set_first.en.eq(step.new)]
                    m.d.sync += [
                        lower.eq(lower + step.lower_done),
                        upper.eq(upper + step.upper_done),
                    ]
                    parted = step.closes & ~top.tied
                    m.d.sync += joined.eq(joined & ~step.lower_done & ~parted)
                    still = top.touched & (~joined | step.lower_done)
                    m.d.sync += apart.eq(Mux(parted, under.touched, still))
                    m.d.sync += away.eq(Mux(parted, under.touched, still & ~in_hand))
                    with m.If(parted):
                        m.d.sync += [top.eq(under), in_hand.eq(0)]
                    with m.Elif(step.closes):
                        m.d.sync += top.tied.eq(under.tied)
                    m.next = "touch"

    def _stack(self, top: Signal, pushing: Value, popping: Value) -> tuple[Signal, Signal]:
        """Keeps the groups under the `top`. Returns the next one, and whether that is at hand."""
        m, under = self.m, Signal(_GROUP, reset_less=True)
        write, read = block(m, _GROUP, 1 << (ROW_RUNS // 2 + 1).bit_length())
        m.d.comb += [write.addr.eq(read.addr + 1), write.data.eq(top), write.en.eq(pushing)]
        m.d.sync += read.addr.eq(read.addr + Cat(pushing | popping, popping).as_signed())
        pipe, known, found = Pipeline(m, popping), Signal(init=1), delayed(m, read.data)
        arrived = pipe.valid_after(3) & ~pipe.valid_after(1)
        with m.If(pushing):
            m.d.sync += [under.eq(top), known.eq(1)]
        with m.Elif(popping):
            m.d.sync += known.eq(0)
        with m.Elif(~known):
            m.d.sync += [under.eq(found), known.eq(arrived)]
        return under, known
