"""The read side of a ring buffer in a block memory."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import stream

from .pipeline import Pipeline
from .streams import Stream, registered


def read_until(m: Module, read: Any, end: Value) -> Stream:
    """The words before the address `end`, round and round. `read.addr` is that of the next one.

    A block memory's output is slow, so unlike Amaranth's FIFOs this registers it at once.
    """
    words = stream.Signature(read.data.shape()).create()
    # `end` only moves on, so it is safe to learn of that a cycle late.
    more, following = Signal(), Signal.like(read.addr, init=1)
    pipe = Pipeline(m, more, words.ready)
    with m.If(words.ready & more):
        m.d.sync += [read.addr.eq(following), following.eq(following + 1)]
        m.d.sync += more.eq(following != end)
    with m.Else():
        m.d.sync += more.eq(read.addr != end)
    m.d.comb += read.en.eq(words.ready)
    pipe.stage()
    m.d.comb += [words.payload.eq(pipe.stage(read.data)), words.valid.eq(pipe.valid)]
    return registered(m, words)
