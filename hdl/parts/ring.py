"""The read side of a ring buffer in a block memory."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib import stream

from .pipeline import Pipeline
from .streams import Stream, registered


def read_until(m: Module, read: Any, end: Value) -> Stream:
    """The words before the address `end`, round and round. `read.addr` is that of the next one.

    A block memory's output is slow, so unlike Amaranth's FIFOs this registers it at once.
    """
    words = stream.Signature(read.data.shape()).create()
    pipe = Pipeline(m, read.addr != end, words.ready)
    with m.If(words.ready & pipe.valid):
        m.d.sync += read.addr.eq(read.addr + 1)
    m.d.comb += read.en.eq(words.ready)
    pipe.stage()
    m.d.comb += [words.payload.eq(pipe.stage(read.data)), words.valid.eq(pipe.valid)]
    return registered(m, words)
