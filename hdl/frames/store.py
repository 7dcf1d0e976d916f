"""The runs of the objects that are open or waiting, in linked lists.

A link takes three cycles to follow, so the reader of an object's list and the one of the free list
take turns at the one port.
"""

from typing import Any

from amaranth import Array as Choice
from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import Out

from ..parts.memories import DEEPEST, deep, sliced
from ..parts.pipeline import Pipeline, delayed
from ..parts.streams import Stage, assign, connect, queue, sink, source
from .formats import ADDRESS, CHANGE, KEPT, LENGTH, LIST, OBJECT, POSITION, PUT, STROKE, pulses

TURNS = 3
AHEAD = 17
"""Free addresses that are looked up before they are wanted."""


class Store(Stage):
    """`addresses`: free places, one in three cycles. `puts` fills them, and `changes` links or
    frees them. `i`: an object. `o`: its runs as STROKEs, in no order; they are then freed.

    A stroke comes only with the `beat`, which pulses in every third cycle, and then holds still.
    """

    def __init__(self, capacity: int) -> None:
        super().__init__(
            addresses=source(ADDRESS),
            puts=pulses(PUT).flip(),
            changes=pulses(CHANGE).flip(),
            i=sink(OBJECT),
            o=pulses(STROKE),
            beat=Out(1),
        )
        m, self._capacity = self.m, capacity
        turn = Signal(TURNS, init=0b010)
        m.d.sync += turn.eq(turn.rotate_left(1))
        # Unless told to `jump`, the address that was `seen` is followed by its link.
        address, seen, target = (Signal(range(capacity)) for _ in range(3))
        jump, change, changing = Signal(init=1), Signal(CHANGE, reset_less=True), Signal()
        spare = Signal(LIST)
        m.d.sync += seen.eq(address)
        m.d.sync += address.eq(Mux(jump, target, self._links(address, change, changing, spare)))

        read, finished = self._read(turn[0], seen, jump, target)
        m.d.sync += changing.eq(self.changes.valid | finished)
        m.d.sync += change.eq(Mux(self.changes.valid, self.changes.payload, Cat(1, read)))
        with m.If(finished & ~self.changes.valid):
            m.d.sync += finished.eq(0)

        # Lists that are freed pile up as the `spare` one, until the one in use has run out.
        adopting = self._allot(turn[1], seen, jump, target, spare)
        freeing = changing & change.free
        with m.If(freeing):
            m.d.sync += spare.head.eq(change.list.head)
        more = Mux(freeing, change.list.length, 0)
        m.d.sync += spare.length.eq(Mux(adopting, 0, spare.length) + more)

    def _links(self, address: Value, change: Any, changing: Value, spare: Any) -> Value:
        """The link at the address of two cycles ago."""
        m, rows = self.m, min(self._capacity, DEEPEST)
        at, link = delayed(
            m, change.list.tail, Mux(change.free, spare.head, change.list.head)[: len(address)]
        )
        found = []
        for bank in range(self._capacity // rows):
            write, read = sliced(m, len(address), rows)
            m.d.comb += [write.addr.eq(at), write.data.eq(link), read.addr.eq(address)]
            m.d.sync += write.en.eq(changing & (change.list.tail // rows == bank))
            found.append(delayed(m, read.data))
        return Choice(found)[delayed(m, delayed(m, address[rows.bit_length() - 1 :]))]

    def _allot(self, turn: Value, seen: Value, jump: Signal, target: Signal, spare: Any) -> Value:
        """Hands out the free list. Returns whether that is replaced by the spare one."""
        m, addresses = self.m, stream.Signature(ADDRESS).create()
        connect(m, queue(m, addresses, AHEAD), self.addresses)
        # After a reset the places are free in their order, whatever their links say.
        left, unlinked = Signal(LENGTH, init=self._capacity), Signal(init=1)
        giving, exhausted = Signal(), Signal()
        m.d.sync += [exhausted.eq(left == 0), giving.eq((left != 0) & addresses.ready)]
        m.d.comb += [addresses.payload.eq(seen), addresses.valid.eq(turn & giving)]
        with m.If(turn & exhausted):
            m.d.sync += [left.eq(spare.length), unlinked.eq(0), jump.eq(1), target.eq(spare.head)]
        with m.Elif(turn):
            m.d.sync += [left.eq(left - giving), jump.eq(unlinked | ~giving)]
            m.d.sync += target.eq(seen + giving)
        return turn & exhausted

    def _read(self, turn: Value, seen: Value, jump: Signal, target: Signal) -> tuple[Any, Signal]:
        """Follows an object's list. Returns that list, and a flag that says it is to be freed."""
        m, read, found = self.m, Signal(LIST, reset_less=True), self.i.payload
        left, top, beyond_left = (Signal(POSITION, reset_less=True) for _ in range(3))
        rest, last = Signal(LENGTH, reset_less=True), Signal(reset_less=True)
        starting, running, finished, busy = Signal(), Signal(), Signal(), Signal()
        m.d.comb += self.i.ready.eq(~busy)
        m.d.sync += [last.eq(rest == 1), beyond_left.eq(left + 1)]
        with m.If(~busy):
            m.d.sync += assign(read, head=found.head, length=found.length)
            m.d.sync += [left.eq(found.left), top.eq(found.line - found.height)]
            m.d.sync += [starting.eq(self.i.valid), busy.eq(self.i.valid)]
        with m.If(turn):
            m.d.sync += [jump.eq(starting), target.eq(read.head), running.eq(running & ~last)]
            with m.If(starting):
                m.d.sync += [starting.eq(0), running.eq(1), rest.eq(read.length)]
            with m.Elif(running):
                m.d.sync += [rest.eq(rest - 1), read.tail.eq(seen), finished.eq(last)]

        pipe, put = Pipeline(m, turn & running), delayed(m, self.puts.payload)
        run = KEPT(
            deep(
                pipe,
                seen,
                write=Pipeline(m, self.puts.valid).valid_after(1),
                at=put.address[: len(seen)],
                word=put.run.as_value(),
            )
        )
        final, stroke = pipe.keep_input(last), Signal(STROKE, reset_less=True)
        with m.If(pipe.valid):
            m.d.sync += assign(stroke, first=run.start - left, last=run.stop - beyond_left)
            m.d.sync += assign(stroke, row=run.line - top, final=final)
        pipe.stage()
        m.d.comb += [self.o.payload.eq(stroke), self.o.valid.eq(pipe.valid)]
        m.d.comb += self.beat.eq(Pipeline(m, turn).valid_after(pipe.depth % TURNS + TURNS))
        done = Signal()
        m.d.sync += done.eq(pipe.valid & stroke.final | done & finished)
        with m.If(done & ~finished):
            m.d.sync += busy.eq(0)
        return read, finished
