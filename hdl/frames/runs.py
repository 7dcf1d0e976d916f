"""From the backlog's edges to runs, two cycles each."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream

from gspped.model.frames.formats import LARGEST, Fault

from ..parts.pipeline import lookup
from ..parts.streams import (
    Stage,
    Stream,
    assign,
    connect,
    fire,
    handshake,
    registered,
    sink,
    source,
)
from .backlog import MARK, WORD, WORD_PIXELS
from .formats import BEYOND, POSITION, ROW, RUN


class Runs(Stage):
    """`marks`, `words`: from `Backlog`. `rows`: a ROW for each row and for the end of each frame.
    `o`: the RUNs of those rows.
    """

    def __init__(self) -> None:
        super().__init__(marks=sink(MARK), words=sink(WORD), rows=source(ROW), o=source(RUN))
        m = self.m
        marks, kind = _set_bits(m, self.marks, self.marks.payload.kinds.as_value())
        rows, counts = stream.Signature(ROW).create(), stream.Signature(POSITION).create()
        mark, (cut_off, is_row) = marks.payload, (kind == 0, kind == 1)
        handshake(m, marks, rows, counts)
        m.d.comb += assign(rows.payload, final=~is_row, runs=mark.edges + 1 >> 1)
        m.d.comb += assign(
            rows.payload.ending,
            fault=Mux(cut_off, Fault.CUT_OFF, mark.ending.fault),
            goes_on=~cut_off & mark.ending.goes_on,
        )
        m.d.comb += counts.payload.eq(Mux(is_row, mark.edges, 0))
        connect(m, registered(m, rows), self.rows)
        self._pair(registered(m, counts), self._edges())

    def _edges(self) -> Stream:
        """The position of each."""
        m, edges = self.m, self.words.payload.edges
        filled = Cat(edges[low : low + 8].any() for low in range(0, WORD_PIXELS, 8))
        words, byte = _set_bits(m, self.words, filled)
        eights = stream.Signature(data.StructLayout({"edges": 8, "place": POSITION.width - 3}))
        handshake(m, words, found := eights.create())
        word = words.payload
        m.d.comb += found.payload.eq(Cat(word.edges.word_select(byte, 8), byte, word.place))
        found = registered(m, found)
        found, bit = _set_bits(m, found, found.payload.edges)
        handshake(m, found, positions := stream.Signature(POSITION).create())
        m.d.comb += positions.payload.eq(Cat(bit, found.payload.place))
        return registered(m, positions)

    def _pair(self, counts: Stream, edges: Stream) -> None:
        """A run is sent with the start of the next."""
        m, runs = self.m, stream.Signature(RUN).create()
        connect(m, registered(m, runs), self.o)
        start, stop, left = (Signal(POSITION, reset_less=True) for _ in range(3))
        last, pending = Signal(reset_less=True), Signal(reset_less=True)
        m.d.comb += assign(runs.payload, start=start, stop=stop, next=edges.payload)
        with m.If(fire(edges)):
            m.d.sync += [left.eq(left - 1), last.eq(left == 2)]
        with m.FSM():
            with m.State("row"):
                m.d.comb += counts.ready.eq(1)
                m.d.sync += [left.eq(counts.payload), last.eq(counts.payload == 1), pending.eq(0)]
                with m.If(counts.valid & (counts.payload != 0)):
                    m.next = "start"
            with m.State("start"):
                m.d.comb += [edges.ready.eq(runs.ready), runs.valid.eq(edges.valid & pending)]
                with m.If(edges.valid & runs.ready):
                    m.d.sync += [start.eq(edges.payload), stop.eq(LARGEST), pending.eq(1)]
                    with m.If(last):
                        m.next = "end"
                    with m.Else():
                        m.next = "stop"
            with m.State("stop"):
                m.d.comb += edges.ready.eq(1)
                m.d.sync += stop.eq(edges.payload)
                with m.If(edges.valid & last):
                    m.next = "end"
                with m.Elif(edges.valid):
                    m.next = "start"
            with m.State("end"):
                m.d.comb += [runs.valid.eq(1), runs.payload.next.eq(BEYOND)]
                with m.If(runs.ready):
                    m.next = "row"


def _set_bits(m: Module, items: Stream, bits: Value) -> tuple[Stream, Value]:
    """Each item once for each of its `bits` that is set, of which it has at least one. Also gives
    that bit's number, from the lowest up."""
    output = stream.Signature(items.payload.shape()).create()
    item, rest = Signal.like(items.payload, reset_less=True), Signal(len(bits), reset_less=True)
    codes, more = range(1 << len(bits)), Signal()
    m.d.comb += [output.payload.eq(item), items.ready.eq(~output.valid | output.ready & ~more)]
    with m.If(items.ready):
        m.d.sync += [item.eq(items.payload), rest.eq(bits), output.valid.eq(items.valid)]
        m.d.sync += more.eq(lookup((code.bit_count() > 1 for code in codes), bits))
    with m.Elif(output.ready):
        m.d.sync += rest.eq(Cat(bit & rest[:place].any() for place, bit in enumerate(rest)))
        m.d.sync += more.eq(lookup((code.bit_count() > 2 for code in codes), rest))
    return output, lookup(((code & -code or 1).bit_length() - 1 for code in codes), rest)
