"""Block memories with the registers that they need at the core's clock."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory

from .pipeline import Pipeline, delayed
from .ring import read_until
from .streams import Stream
from .verilog import UNINITIALISED

SLICES = {9: 2048, 4: 4096}
"""Widths of a block memory, and its depth at each."""
GROUP = 8192
"""Words whose blocks share their address and data registers."""


def block(m: Module, shape: Any, depth: int, *, zeroed: bool = False) -> tuple[Any, Any]:
    """The write port and the read port of a block memory. Register what is read at once."""
    attrs = {"ram_style": "block"} | ({} if zeroed else {UNINITIALISED: "yes"})
    ram = memory.Memory(shape=shape, depth=depth, init=[], attrs=attrs)
    m.submodules += ram
    return ram.write_port(), ram.read_port()


def backlog(m: Module, producer: Stream, depth: int) -> Stream:
    """The same items from behind a FIFO that is always ready, and must never hold `depth`."""
    write, read = block(m, producer.payload.shape(), depth)
    m.d.comb += [producer.ready.eq(1), write.data.eq(producer.payload), write.en.eq(producer.valid)]
    with m.If(producer.valid):
        m.d.sync += write.addr.eq(write.addr + 1)
    return read_until(m, read, write.addr)


def deep(pipe: Pipeline, address: Value, *, write: Value, at: Value, word: Value) -> Value:
    """The word at `address` of a memory whose blocks are spread over the chip.

    Every argument comes from a register. A read sees the writes of all earlier cycles.
    """
    m, depth = pipe.m, 1 << len(address)
    size = min(depth, GROUP)
    groups = []
    for group in range(depth // size):
        writing, reading = write & (at // size == group), address // size == group
        near_at, near_address = (Signal(range(size), reset_less=True) for _ in range(2))
        near_word = Signal(len(word), reset_less=True)
        # The enables keep synthesis from merging the groups' registers.
        with m.If(writing):
            m.d.sync += [near_at.eq(at), near_word.eq(word)]
        with m.If(reading):
            m.d.sync += near_address.eq(address)
        writing, reading = delayed(m, writing, reading)

        slices: list[Value] = []
        while (low := len(Cat(slices))) < len(word):
            width = min(
                (width for width in SLICES if low + width >= len(word)), default=max(SLICES)
            )
            part, rows = near_word[low : low + width], min(size, SLICES[width])
            outputs = []
            for bank in range(size // rows):
                port, read = block(m, len(part), rows)
                m.d.comb += [port.addr.eq(near_at), port.data.eq(part), read.addr.eq(near_address)]
                m.d.comb += port.en.eq(writing & (near_at // rows == bank))
                chosen = delayed(m, reading & (near_address // rows == bank))
                # The first register has one user, and so stays near its block.
                chosen, found = delayed(m, chosen, read.data)
                outputs.append(delayed(m, Mux(chosen, found, 0)))
            slices.append(reduce(or_, outputs))
        groups.append(Cat(slices))
    for _ in "group registers", "blocks", "their outputs", "the choice of one":
        pipe.stage()
    return pipe.stage(reduce(or_, pipe.stage(groups)))
