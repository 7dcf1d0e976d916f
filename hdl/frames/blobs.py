"""Gathers the box, the area and the list of runs of each component."""

from amaranth import Mux, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model.frames.formats import AREA, LARGEST

from ..parts.memories import block
from ..parts.pipeline import Pipeline, delayed
from ..parts.streams import Stage, assign, shape
from .formats import CHANGE, INDEX, LENGTH, LIST, POSITION, PUT, pulses
from .nesting import ORDER

BLOB = data.StructLayout(
    dict.fromkeys(("left", "right", "height"), POSITION)
    | {"area": shape(AREA), "cut": 1, "too_long": 1, "list": LIST}
)
"""`right` lies just outside. The list is in no order."""
ENDED = data.StructLayout({"blob": BLOB, "line": POSITION})


class Blobs(Stage):
    """`i`: ORDERs, for frames of this `width`. `puts`: the new runs, for the store.

    An order gives either a `change` to the store or a blob that has `ended`, and both take equally
    long. `freed`: how many runs have just ceased to belong to an open component.
    """

    def __init__(self) -> None:
        super().__init__(
            i=pulses(ORDER).flip(),
            width=In(POSITION),
            puts=pulses(PUT),
            change=pulses(CHANGE),
            ended=pulses(ENDED),
            freed=Out(LENGTH),
        )
        m, pipe, order = self.m, Pipeline(self.m, self.i.valid), self.i.payload
        write, read = block(m, BLOB, len(INDEX))
        m.d.comb += read.addr.eq(order.source)
        run = order.put.run
        at_edge = run.stop == LARGEST
        order, stop, at_side = pipe.stage(
            order, Mux(at_edge, self.width, run.stop), at_edge | (run.start == 0)
        )
        m.d.comb += [self.puts.payload.eq(order.put), self.puts.payload.run.stop.eq(stop)]
        m.d.comb += self.puts.valid.eq(pipe.valid & order.new)
        old, order, stop, area, at_side = pipe.stage(
            read.data, order, stop, stop - order.put.run.start, at_side
        )

        part, grows = Signal(BLOB, reset_less=True), order.upper & ~order.ended
        with m.If(order.new):
            start, address = order.put.run.start, order.put.address
            m.d.sync += assign(part, left=start, right=stop, height=1, area=area)
            m.d.sync += assign(part, cut=at_side | order.cut, too_long=0)
            m.d.sync += assign(part.list, head=address, tail=address, length=1)
        with m.Else():
            m.d.sync += [part.eq(old), part.height.eq(old.height + grows)]
            m.d.sync += part.too_long.eq(old.too_long | grows & (old.height == LARGEST))
        # A component that can never become a mask does not keep the runs of its earlier rows.
        order, hopeless, lowest = pipe.stage(
            order, order.upper & (old.cut | old.too_long), order.cut & order.ended
        )
        merging = pipe.valid & ~order.ended
        m.d.comb += assign(self.ended.payload, blob=part, line=order.put.run.line)
        m.d.comb += self.ended.payload.blob.cut.eq(part.cut | lowest)
        m.d.comb += self.ended.valid.eq(pipe.valid & order.ended)
        m.d.sync += self.freed.eq(Mux(pipe.valid & (order.ended | hopeless), part.list.length, 0))

        blob, fresh = Signal(BLOB, reset_less=True), order.fresh
        m.d.comb += self.change.valid.eq(merging)
        m.d.comb += assign(self.change.payload, free=hopeless, list=part.list)
        m.d.comb += self.change.payload.list.head.eq(Mux(hopeless, part.list.head, blob.list.head))
        with m.If(merging):
            for name, wins in (
                ("left", part.left < blob.left),
                ("right", part.right > blob.right),
                ("height", part.height > blob.height),
            ):
                with m.If(fresh | wins):
                    m.d.sync += blob[name].eq(part[name])
            m.d.sync += blob.area.eq(part.area + Mux(fresh, 0, blob.area))
            for name in "cut", "too_long":
                m.d.sync += blob[name].eq(part[name] | ~fresh & blob[name])
            with m.If(~hopeless):
                m.d.sync += blob.list.head.eq(part.list.head)
                m.d.sync += blob.list.length.eq(part.list.length + Mux(fresh, 0, blob.list.length))
            with m.If(fresh):
                m.d.sync += blob.list.tail.eq(part.list.tail)
        m.d.comb += [write.data.eq(blob), write.addr.eq(delayed(m, order.target))]
        m.d.sync += write.en.eq(merging)
