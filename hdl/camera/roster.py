"""The memory of the classes' names and pictures."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In

from gspped.model.camera import roster

from ..parts.pipeline import resized
from ..parts.routine import Routine
from ..parts.streams import Stage, source

ADDRESS_BITS = (roster.SIZE - 1).bit_length()
ACCESS = data.StructLayout({"address": ADDRESS_BITS, "byte": 8, "write": 1})
PORT = wiring.Signature({"access": source(ACCESS), "found": In(8)})
"""An access is taken in the cycle in which `found` has the byte at its address."""


class Roster(Stage):
    """`ports`: take turns, the first one first."""

    def __init__(self, users: int, contents: Sequence[int]) -> None:
        super().__init__(ports=In(PORT).array(users))
        m = self.m
        m.submodules.memory = ram = memory.Memory(shape=8, depth=roster.SIZE, init=contents)
        write, read = ram.write_port(), ram.read_port()
        access, served = Signal(ACCESS), Signal(users)
        m.d.comb += [read.addr.eq(access.address), write.addr.eq(access.address)]
        m.d.comb += write.data.eq(access.byte)
        with m.FSM():
            with m.State("choose"):
                for index, port in reversed(list(enumerate(self.ports))):
                    with m.If(port.access.valid):
                        m.d.sync += [access.eq(port.access.payload), served.eq(1 << index)]
                        m.next = "access"
            with m.State("access"):
                m.d.comb += write.en.eq(access.write)
                m.next = "answer"
            with m.State("answer"):
                m.d.comb += Cat(port.access.ready for port in self.ports).eq(served)
                m.next = "choose"
        m.d.comb += [port.found.eq(read.data) for port in self.ports]


def place(label: Any, field: str) -> Value:
    return label * roster.ENTRY.itemsize + roster.offset(field)


def read(r: Routine, port: Any, address: Value, into: Value) -> None:
    r.give(port.access, resized(address, ADDRESS_BITS), into.eq(port.found))


def write(r: Routine, port: Any, address: Value, byte: Any) -> None:
    r.give(port.access, Cat(resized(address, ADDRESS_BITS), resized(byte, 8), Const(1, 1)))
