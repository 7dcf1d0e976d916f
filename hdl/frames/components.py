"""Connected components of runs, in one pass.

Each run points to a later one of its component, or is its root: the last so far, which holds the
box and the area. So a component is complete when the row below has gone past its root without
touching it, and only the runs along the edge of the pass need to be remembered.
"""

from amaranth import Cat, Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import Out

from gspped.model.formats import FLAG, Record
from gspped.model.frames.formats import AREA, COMPONENT, COORDINATE, RUN_INDEX

from ..parts.memories import backlog, block
from ..parts.pipeline import delayed
from ..parts.streams import Stage, assign, shape, sink, source
from .runs import ITEM, ROW_BITS

ENDED = Record(final=FLAG, **COMPONENT.fields)
"""A component or, if `final`, the end of the frame."""
LINK = data.StructLayout({"index": shape(RUN_INDEX), "row": shape(COORDINATE), "end": 1})
"""From a run to the next of its component's list, which begins at the root."""
LINKING = data.StructLayout({"write": 1, "at": shape(RUN_INDEX), "link": LINK})
_NODE = data.StructLayout({"index": shape(RUN_INDEX), "odd_row": 1})
_PARENT = data.StructLayout({"node": _NODE, "none": 1})
_BLOB = data.StructLayout(
    dict.fromkeys(("left", "right", "top"), shape(COORDINATE))
    | {"area": shape(AREA), "tail": shape(RUN_INDEX)}
)


class Components(Stage):
    """`i`: ITEMs. `o`: ENDED, in the order of the components' last runs.
    `linking`: writes that have completed a component's list by the time that it is offered.
    """

    def __init__(self) -> None:
        super().__init__(i=sink(ITEM), o=source(ENDED), linking=Out(LINKING))
        m = self.m
        item, blob = Signal(ITEM, reset_less=True), Signal(_BLOB, reset_less=True)
        row, row_above = (Signal(shape(COORDINATE), reset_less=True) for _ in range(2))
        index, index_above = (Signal(shape(RUN_INDEX), reset_less=True) for _ in range(2))
        node = Signal(_NODE, reset_less=True)

        passing = stream.Signature(ITEM).create()
        m.d.comb += passing.payload.eq(item)
        m.d.sync += passing.valid.eq(0)
        above = backlog(m, passing, 1 << ROW_BITS)
        upper, span = above.payload, item.span

        # These follow `node`, two cycles behind.
        set_parent, parents = block(m, _PARENT, 1 << ROW_BITS)
        set_blob, blobs = block(m, _BLOB, 1 << ROW_BITS)
        parent, other = delayed(m, parents.data, blobs.data)
        m.d.comb += [parents.addr.eq(node.index), blobs.addr.eq(node.index)]
        m.d.comb += [set_blob.addr.eq(index), set_blob.data.eq(blob)]
        m.d.comb += assign(set_parent.data.node, index=index, odd_row=row[0])
        m.d.comb += set_parent.addr.eq(Mux(set_parent.data.none, index, node.index))

        ahead, behind, spent, arrived, *wider = delayed(
            m,
            upper.row_end | ~item.row_end & (upper.span.start > span.stop),
            item.row_end | (upper.span.stop < span.start),
            upper.span.stop <= span.stop,
            parent.node.index[:ROW_BITS] == index[:ROW_BITS],
            other.left < blob.left,
            other.right > blob.right,
            other.top < blob.top,
        )
        m.d.comb += assign(
            self.o.payload,
            **{name: other[name] for name in ("left", "right", "top", "area")},
            bottom=row,
            last=index_above,
            lowest=item.final,
        )
        linking = self.linking
        m.d.sync += linking.write.eq(0)

        with m.FSM():
            with m.State("first"):
                # What lies above the first row is an empty one.
                m.d.sync += [item.row_end.eq(1), passing.valid.eq(1)]
                m.next = "frame"
            with m.State("frame"):
                m.d.sync += [row.eq(0), index.eq(0), index_above.eq(0)]
                m.next = "item"
            with m.State("item"):
                new = self.i.payload.span
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [item.eq(self.i.payload), passing.valid.eq(self.i.valid)]
                m.d.sync += assign(blob, left=new.start, right=new.stop, top=row, tail=index)
                m.d.sync += blob.area.eq(new.stop - new.start)
                m.d.sync += assign(node, index=index_above, odd_row=~row[0])
                with m.If(self.i.valid):
                    m.next = "look above"
            with m.State("look above"), m.If(above.valid):
                m.next = "compare"
            with m.State("compare"):
                with m.If(ahead & item.row_end):
                    m.next = "end row"
                with m.Elif(ahead):
                    m.next = "end run"
                with m.Elif(behind):
                    m.next = "leave"
                with m.Else():
                    m.next = "arrive"

            # The way from a touched run to its root. Each on it then points straight to this run.
            with m.State("read"):
                m.next = "arrive"
            with m.State("arrive"):
                m.d.comb += set_parent.en.eq(1)
                with m.If(parent.none):
                    m.next = "merge"
                with m.Else():
                    m.d.sync += node.eq(parent.node)
                    m.next = "follow"
            with m.State("follow"):
                with m.If(arrived):
                    m.next = "joined"
                with m.Else():
                    m.next = "read"
            with m.State("merge"):
                for name, is_wider in zip(("left", "right", "top"), wider, strict=True):
                    with m.If(is_wider):
                        m.d.sync += blob[name].eq(other[name])
                m.d.sync += assign(blob, area=blob.area + other.area, tail=other.tail)
                root_row = Mux(node.odd_row == row[0], row, row_above)
                m.d.sync += assign(linking, write=1, at=blob.tail, link=Cat(node.index, root_row))
                m.next = "joined"
            with m.State("joined"):
                with m.If(spent):
                    m.next = "advance"
                with m.Else():
                    m.next = "end run"

            with m.State("leave"):
                m.d.sync += [linking.write.eq(parent.none), linking.at.eq(other.tail)]
                m.d.sync += linking.link.end.eq(1)
                with m.If(parent.none):
                    m.next = "complete"
                with m.Else():
                    m.next = "advance"
            with m.State("complete"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "advance"
            with m.State("advance"):
                m.d.comb += above.ready.eq(1)
                m.d.sync += index_above.eq(index_above + 1)
                m.d.sync += assign(node, index=index_above + 1, odd_row=~row[0])
                m.next = "look above"

            with m.State("end run"):
                m.d.comb += [set_blob.en.eq(1), set_parent.en.eq(1), set_parent.data.none.eq(1)]
                m.d.sync += index.eq(index + 1)
                m.next = "item"
            with m.State("end row"):
                m.d.comb += above.ready.eq(1)
                m.d.sync += [row.eq(row + 1), row_above.eq(row)]
                with m.If(item.final):
                    m.next = "end frame"
                with m.Else():
                    m.next = "item"
            with m.State("end frame"):
                m.d.comb += [self.o.valid.eq(1), self.o.payload.eq(1)]
                with m.If(self.o.ready):
                    m.next = "frame"
