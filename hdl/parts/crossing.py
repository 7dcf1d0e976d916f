"""From one clock to another."""

from typing import Any

from amaranth import Const, Module, Signal, Value
from amaranth.lib import cdc, fifo

from .streams import Stream, connect


def cross(
    m: Module, name: str, producer: Stream, origin: str, consumer: Stream, domain: str, depth: int
) -> None:
    """Join two streams by an asynchronous FIFO. A producer that cannot wait loses what finds no
    room."""
    width = len(Value.cast(producer.payload))
    buffer = fifo.AsyncFIFO(width=width, depth=depth, w_domain=origin, r_domain=domain)
    m.submodules[f"crossing_{name}"] = buffer
    m.d.comb += [buffer.w_en.eq(producer.valid), buffer.w_data.eq(producer.payload)]
    if not isinstance(producer.ready, Const):
        m.d.comb += producer.ready.eq(buffer.w_rdy)
    connect(m, buffer.r_stream, consumer)


def synchronised(m: Module, levels: Any) -> Any:
    """Levels from a pin or from a register of another domain. Each bit crosses by itself."""
    output = Signal(levels.shape())
    m.submodules += cdc.FFSynchronizer(Value.cast(levels), Value.cast(output))
    return output
