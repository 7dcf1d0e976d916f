"""Block memories with the registers that they need at the core's clock."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from types import SimpleNamespace
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, stream

from .pipeline import Pipeline, delayed
from .ring import read_until
from .streams import Stream, fire
from .verilog import UNINITIALISED

SLICES = {36: 512, 18: 1024, 9: 2048, 4: 4096}
"""Widths of a block memory, and its depth at each."""
DEEPEST = 16384
NARROW = {2: 8192, 1: DEEPEST}
GROUP = 8192
"""Words whose blocks share their address and data registers."""


def block(
    m: Module, shape: Any, depth: int, contents: Sequence[int] | None = None
) -> tuple[Any, Any]:
    """The write port and the read port of a block memory. Register what is read at once.

    It starts with the `contents` and then zeros, or without them with anything.
    """
    attrs = {"ram_style": "block"} | ({UNINITIALISED: "yes"} if contents is None else {})
    ram = memory.Memory(shape=shape, depth=depth, init=contents or [], attrs=attrs)
    m.submodules += ram
    return ram.write_port(), ram.read_port()


def slice_width(depth: int) -> int:
    """The bits of each word that one block can hold."""
    return max(width for width, rows in (SLICES | NARROW).items() if rows >= depth)


def sliced(m: Module, shape: Any, depth: int) -> tuple[Any, Any]:
    """The same ports for up to DEEPEST words. Each block holds a few bits of every word, so that
    no multiplexer follows the blocks' slow outputs."""
    width = slice_width(depth)
    write, read = (
        SimpleNamespace(
            addr=Signal(range(depth)),
            data=Signal(shape, reset_less=True),
            en=Signal(init=is_read),
        )
        for is_read in (False, True)
    )
    given, found = Value.cast(write.data), Value.cast(read.data)
    for low in range(0, len(given), width):
        part = slice(low, low + width)
        port, output = block(m, len(given[part]), depth)
        m.d.comb += [port.addr.eq(write.addr), port.en.eq(write.en), port.data.eq(given[part])]
        m.d.comb += [output.addr.eq(read.addr), output.en.eq(read.en), found[part].eq(output.data)]
    return write, read


def backlog(m: Module, producer: Stream, depth: int) -> Stream:
    """The same items from behind a FIFO that is always ready, and must never hold `depth`."""
    write, read = block(m, producer.payload.shape(), depth)
    m.d.comb += [producer.ready.eq(1), write.data.eq(producer.payload), write.en.eq(producer.valid)]
    with m.If(producer.valid):
        m.d.sync += write.addr.eq(write.addr + 1)
    return read_until(m, read, write.addr)


def gauged(m: Module, producer: Stream, depth: int, spare: int) -> tuple[Stream, Signal]:
    """A `backlog`, and a level that is high while about `spare` more items fit."""
    output = backlog(m, producer, depth)
    come, gone = (Signal(range(depth)) for _ in range(2))
    taken = Pipeline(m, fire(output)).valid_after(1)
    m.d.sync += [come.eq(come + producer.valid), gone.eq(gone + taken)]
    level, room = Signal(range(depth)), Signal()
    m.d.sync += [level.eq(come - gone), room.eq(level < depth - spare)]
    return output, room


def long_queue(m: Module, producer: Stream, depth: int) -> Stream:
    """The same items from behind a FIFO in a block memory."""
    admitted = stream.Signature(producer.payload.shape()).create()
    output = backlog(m, admitted, depth)
    level, room = Signal(range(depth)), Signal()
    m.d.comb += [producer.ready.eq(room), admitted.payload.eq(delayed(m, producer.payload))]
    taken = Pipeline(m, fire(output)).valid_after(1)
    m.d.sync += [
        admitted.valid.eq(fire(producer)),
        level.eq(level + Cat(admitted.valid ^ taken, taken & ~admitted.valid).as_signed()),
        room.eq(~level[3:].all()),
    ]
    return output


def deep_size(words: int) -> int:
    """The fewest words from this many on that fill the blocks of a `deep` memory."""
    rows = min((rows for rows in SLICES.values() if words <= rows <= SLICES[9]), default=SLICES[9])
    return -(-words // rows) * rows


def deep(
    pipe: Pipeline,
    address: Value,
    *,
    write: Value,
    at: Value,
    word: Value,
    contents: Sequence[int] | None = None,
) -> Value:
    """The word at `address` of a memory whose blocks are spread over the chip.

    Every argument comes from a register. A read sees the writes of all earlier cycles.
    The `contents` that it starts with, if any, are of a `deep_size` and also give its depth.
    """
    m, depth = pipe.m, 1 << len(address) if contents is None else len(contents)
    size = min(1 << len(address), GROUP)
    widths = [width for width, rows in SLICES.items() if rows >= min(size, SLICES[9])]
    groups = []
    for group in range(-(-depth // size)):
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
                (width for width in widths if low + width >= len(word)), default=max(widths)
            )
            part, rows = near_word[low : low + width], min(size, SLICES[width])
            outputs = []
            for bank, first in enumerate(range(group * size, min(depth, (group + 1) * size), rows)):
                own = contents and [
                    each >> low & (1 << len(part)) - 1 for each in contents[first : first + rows]
                ]
                port, read = block(m, len(part), rows, own)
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
