"""Packets on the wire: COBS and a CRC-32, with a zero after each."""

from amaranth import Cat, Signal
from amaranth.lib import memory, stream
from amaranth.lib.wiring import Out

from gspped.model.protocol import BUFFER_BYTES, CRC_BYTES, REQUEST

from ..parts.pipeline import Pipeline, delayed
from ..parts.ring import read_until
from ..parts.streams import Stage, assign, connect, fire, registered, sink, source
from .bytes import MESSAGE, crc32


class Receiver(Stage):
    """`i`: bytes from the wire; always ready. `o`: the messages that arrived whole, without CRC.

    A message is held back until its CRC has been checked. `dropped` pulses for each packet that
    was damaged, too short, or beyond the room in the buffer.
    """

    def __init__(self) -> None:
        super().__init__(i=sink(8), o=source(MESSAGE), dropped=Out(1))
        m = self.m
        m.d.comb += self.i.ready.eq(1)

        pipe = Pipeline(m, self.i.valid)
        byte, end = pipe.stage(self.i.payload, self.i.payload == 0)
        # Bytes left in this COBS block, and whether a zero follows it.
        left, in_block, zero_follows, begun = Signal(8), Signal(), Signal(), Signal()
        with m.If(pipe.valid):
            m.d.sync += begun.eq(~end)
            with m.If(end):
                m.d.sync += [in_block.eq(0), zero_follows.eq(0)]
            with m.Elif(in_block):
                m.d.sync += [left.eq(left - 1), in_block.eq(left != 2)]
            with m.Else():
                m.d.sync += [left.eq(byte), in_block.eq(byte != 1), zero_follows.eq(byte != 0xFF)]
        byte, decoded, end, cut = pipe.stage(
            byte & in_block.replicate(8), ~end & (in_block | zero_follows), end & begun, in_block
        )
        check = crc32(m, pipe.valid & end)
        m.d.comb += [check.data.eq(byte), check.valid.eq(pipe.valid & decoded)]
        byte, decoded, end, intact = pipe.stage(byte, decoded, end, check.match_detected & ~cut)

        m.submodules.ring = ring = memory.Memory(shape=MESSAGE, depth=BUFFER_BYTES, init=[])
        write, read = ring.write_port(), ring.read_port()
        head, committed, tail = Signal(range(BUFFER_BYTES)), Signal(range(BUFFER_BYTES)), read.addr
        # The newest bytes may turn out to be the CRC, and the one before them the last.
        recent = Signal(8 * (CRC_BYTES + 1), reset_less=True)
        length = Signal(REQUEST.size + CRC_BYTES)  # in unary
        fill, full, overflowed = Signal.like(head), Signal(), Signal()
        m.d.sync += [fill.eq(head - tail), full.eq(fill >= BUFFER_BYTES - 4), self.dropped.eq(0)]
        m.d.comb += [write.addr.eq(head), *assign(write.data, data=recent[:8], last=end)]
        m.d.comb += write.en.eq(pipe.valid)  # harmless until `head` moves on
        with m.If(pipe.valid & end):
            m.d.sync += [length.eq(0), overflowed.eq(0)]
            with m.If(intact & length[-1] & ~overflowed & ~full):
                m.d.sync += [head.eq(head + 1), committed.eq(head + 1)]
            with m.Else():
                m.d.sync += [head.eq(committed), self.dropped.eq(1)]
        with m.Elif(pipe.valid & decoded):
            m.d.sync += [recent.eq(Cat(recent[8:], byte)), length.eq(Cat(1, length))]
            with m.If(length[CRC_BYTES] & full):
                m.d.sync += overflowed.eq(1)
            with m.Elif(length[CRC_BYTES]):
                m.d.sync += head.eq(head + 1)

        connect(m, read_until(m, read, committed), self.o)


class Transmitter(Stage):
    """`i`: messages of at most `longest` bytes. `o`: bytes for the wire."""

    def __init__(self, longest: int) -> None:
        assert longest + CRC_BYTES < 0xFE, "the long blocks of COBS are not implemented"
        # LUT memories come in steps of 16 words. Any more would make it worth a block memory.
        depth = (longest + CRC_BYTES + 1) // 16 * 16 + 16
        super().__init__(i=sink(MESSAGE), o=source(8))
        m = self.m

        # The message, its CRC, and the zero that COBS imagines at the end.
        checked = stream.Signature(MESSAGE).create()
        check = crc32(m, restart := Signal())
        m.d.comb += [check.data.eq(self.i.payload.data), check.valid.eq(fire(self.i))]
        trailer = Signal(range(CRC_BYTES + 1))
        with m.FSM():
            with m.State("message"):
                m.d.comb += [checked.valid.eq(self.i.valid), self.i.ready.eq(checked.ready)]
                m.d.comb += checked.payload.data.eq(self.i.payload.data)
                with m.If(fire(self.i) & self.i.payload.last):
                    m.d.sync += trailer.eq(0)
                    m.next = "trailer"
            with m.State("trailer"):
                m.d.comb += checked.valid.eq(1)
                m.d.comb += assign(
                    checked.payload, data=check.crc.word_select(trailer, 8), last=trailer[-1]
                )
                with m.If(checked.ready):
                    m.d.sync += trailer.eq(trailer + 1)
                    with m.If(trailer[-1]):
                        m.next = "restart"
            with m.State("restart"):
                m.d.comb += restart.eq(1)
                m.next = "message"

        plain, coded = registered(m, checked), stream.Signature(8).create()
        # The bytes up to the next zero wait here, from the address 1 on, until their code is known.
        m.submodules.block = block = memory.Memory(shape=8, depth=depth, init=[])
        write, read = block.write_port(), block.read_port()
        code, place, final = Signal(range(depth + 1), init=1), Signal(range(depth + 1)), Signal()
        m.d.sync += [write.addr.eq(code), write.data.eq(plain.payload.data), write.en.eq(0)]
        m.d.comb += read.addr.eq(place)
        # A block memory has this register built in, and may then lie far from here.
        byte, more = delayed(m, read.data, place != code)
        with m.FSM():
            with m.State("collect"):
                m.d.comb += plain.ready.eq(1)
                m.d.sync += [final.eq(plain.payload.last), place.eq(1)]
                with m.If(plain.valid & (plain.payload.data == 0)):
                    m.next = "code"
                with m.Elif(plain.valid):
                    m.d.sync += [write.en.eq(1), code.eq(code + 1)]
            with m.State("code"):
                m.d.comb += [coded.valid.eq(1), coded.payload.eq(code)]
                with m.If(coded.ready):
                    m.next = "next"
            with m.State("next"):
                with m.If(more):
                    m.next = "byte"
                with m.Else():
                    m.d.sync += code.eq(1)
                    with m.If(final):
                        m.next = "delimiter"
                    with m.Else():
                        m.next = "collect"
            with m.State("byte"):
                m.d.comb += [coded.valid.eq(1), coded.payload.eq(byte)]
                with m.If(coded.ready):
                    m.d.sync += place.eq(place + 1)
                    m.next = "read"
            with m.State("read"):
                m.next = "next"
            with m.State("delimiter"):
                m.d.comb += coded.valid.eq(1)
                with m.If(coded.ready):
                    m.next = "collect"
        connect(m, registered(m, coded), self.o)
