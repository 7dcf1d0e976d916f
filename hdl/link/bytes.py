"""Streams of bytes."""

from typing import Any

from amaranth import Array as Choice
from amaranth import Module, ResetInserter, Signal, Value
from amaranth.lib import crc, data, stream

from ..parts.pipeline import Pipeline
from ..parts.streams import Stream, assign

MESSAGE = data.StructLayout({"data": 8, "last": 1})


def crc32(m: Module, restart: Value) -> crc.Processor:
    """The CRC of zlib, which the host uses. No byte may come in the cycle of a `restart`."""
    processor = crc.catalog.CRC32_ISO_HDLC(data_width=8).create()
    # Its own `start` would put a gate before every bit of the sum.
    m.submodules.crc = ResetInserter(restart)(processor)
    return processor


def serialise(m: Module, record: Any, start: Value) -> Stream:
    """At each `start`, the bytes of a record as one MESSAGE. It must hold still meanwhile."""
    bits = Value.cast(record)
    items = [bits[offset : offset + 8] for offset in range(0, len(bits), 8)]
    output = stream.Signature(MESSAGE).create()
    index, running, advance = Signal(range(max(len(items), 8))), Signal(), Signal()
    last = index == len(items) - 1
    m.d.comb += advance.eq(output.ready | ~output.valid)
    with m.If(start):
        m.d.sync += [index.eq(0), running.eq(1)]
    with m.Elif(running & advance):
        m.d.sync += [index.eq(index + 1), running.eq(~last)]

    pipe = Pipeline(m, running, advance)
    groups = pipe.stage([Choice(items[k : k + 8])[index[:3]] for k in range(0, len(items), 8)])
    group = pipe.keep_input(index[3:])
    byte = pipe.stage(Choice(groups)[group])
    m.d.comb += assign(output.payload, data=byte, last=pipe.keep_input(last))
    m.d.comb += output.valid.eq(pipe.valid)
    return output
