"""The model's formats as Amaranth shapes, and small parts for joining streams."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value, signed, unsigned
from amaranth.lib import data, fifo, stream, wiring

from gspped.model.formats import Format, Record

type Stream = stream.Interface


def shape(of: Format | Record) -> Any:
    if isinstance(of, Record):
        return data.StructLayout({name: shape(field) for name, field in of.fields.items()})
    number = signed(of.bits) if of.low < 0 else unsigned(of.bits)
    return number if of.count is None else data.ArrayLayout(number, of.count)


def sink(payload: Any) -> wiring.Member:
    """An input stream of a Format, a Record or an Amaranth shape."""
    return source(payload).flip()


def source(payload: Any) -> wiring.Member:
    is_model = isinstance(payload, Format | Record)
    return wiring.Out(stream.Signature(shape(payload) if is_model else payload))


def fire(port: Stream) -> Value:
    """High in the cycle of a transfer."""
    return port.valid & port.ready


def assign(view: Any, **fields: Any) -> list[Any]:
    """Statements that set fields of a struct. A list fills an array."""
    statements = []
    for name, value in fields.items():
        if isinstance(value, list):
            statements += [view[name][index].eq(item) for index, item in enumerate(value)]
        else:
            statements.append(view[name].eq(value))
    return statements


def handshake(m: Module, producer: Stream, *consumers: Stream) -> None:
    """Join `valid` and `ready` alone. All consumers take each item in the same cycle.

    With more than one consumer, none may wait for `valid` before it raises `ready`.
    """
    m.d.comb += producer.ready.eq(Cat(consumer.ready for consumer in consumers).all())
    for consumer in consumers:
        others = Cat(other.ready for other in consumers if other is not consumer)
        m.d.comb += consumer.valid.eq(producer.valid & others.all())


def connect(m: Module, producer: Stream, *consumers: Stream) -> None:
    """A `handshake` that also gives every consumer the producer's payload."""
    handshake(m, producer, *consumers)
    given = Value.cast(producer.payload)
    for taken in (Value.cast(consumer.payload) for consumer in consumers):
        if len(taken) != len(given):
            raise ValueError(f"a payload of {len(given)} bits cannot go to one of {len(taken)}")
        m.d.comb += taken.eq(given)


def feed(m: Module, producer: Stream, consumer: Stream) -> None:
    """Join `valid` and the payload, for a consumer that is always ready."""
    m.d.comb += [consumer.valid.eq(producer.valid), consumer.payload.eq(producer.payload)]


def forward(m: Module, ports: dict[str, wiring.Member], parent: Any, child: Any) -> None:
    """Pass ports of a component on to the child that has the same ones."""
    for name, member in ports.items():
        outer, inner = getattr(parent, name), getattr(child, name)
        if member.is_signature:
            wiring.connect(m, wiring.flipped(outer), inner)
        else:
            m.d.comb += inner.eq(outer) if member.flow == wiring.In else outer.eq(inner)


def queue(m: Module, producer: Stream, depth: int) -> Stream:
    """The same items from behind a FIFO."""
    buffer = fifo.SyncFIFOBuffered(width=len(Value.cast(producer.payload)), depth=depth)
    m.submodules += buffer
    output = stream.Signature(producer.payload.shape()).create()
    connect(m, producer, buffer.w_stream)
    connect(m, buffer.r_stream, output)
    return output


def registered(m: Module, producer: Stream) -> Stream:
    """The same items one cycle later, with `valid` and `ready` both straight from registers."""
    output = stream.Signature(producer.payload.shape()).create()
    spare = Signal(producer.payload.shape(), reset_less=True)
    held = Signal(producer.payload.shape(), reset_less=True)
    room = Signal(init=1)
    m.d.comb += [producer.ready.eq(room), output.payload.eq(held)]
    with m.If(room):
        m.d.sync += spare.eq(producer.payload)
    with m.If(output.ready | ~output.valid):
        m.d.sync += [room.eq(1), output.valid.eq(producer.valid | ~room)]
        with m.If(room):
            m.d.sync += held.eq(producer.payload)
        with m.Else():
            m.d.sync += held.eq(spare)
    with m.Elif(producer.valid):
        m.d.sync += room.eq(0)
    return output


def held(m: Module, producer: Stream, count: int) -> Stream:
    """The same items from behind a row of registers, each of which takes a cycle to pass and
    another to refill. For items that come seldom, this is a FIFO that needs almost no logic."""
    for _ in range(count):
        output = stream.Signature(producer.payload.shape()).create()
        item = Signal(producer.payload.shape(), reset_less=True)
        empty = Signal(init=1)
        m.d.comb += [producer.ready.eq(empty), output.valid.eq(~empty), output.payload.eq(item)]
        with m.If(empty):
            m.d.sync += [item.eq(producer.payload), empty.eq(~producer.valid)]
        with m.Else():
            m.d.sync += empty.eq(output.ready)
        producer = output
    return producer


def regroup(m: Module, producer: Stream, width: int) -> Stream:
    """The same bits in words of another width, the lowest first."""
    output = stream.Signature(width).create()
    size = len(producer.payload)
    if max(width, size) % min(width, size):
        raise ValueError(f"words of {size} bits cannot be regrouped into {width}")
    if width <= size:
        part = Counter(m, size // width, fire(output))
        m.d.comb += [
            output.payload.eq(producer.payload.word_select(part.value, width)),
            output.valid.eq(producer.valid),
            producer.ready.eq(output.ready & part.last),
        ]
    else:
        part = Counter(m, width // size, fire(producer))
        earlier = Signal(width - size, reset_less=True)
        with m.If(fire(producer)):
            m.d.sync += earlier.eq(output.payload[size:])
        m.d.comb += [
            output.payload.eq(Cat(earlier, producer.payload)),
            output.valid.eq(producer.valid & part.last),
            producer.ready.eq(output.ready | ~part.last),
        ]
    return output


class Stage(wiring.Component):
    """A component that builds its logic at once, so that a parent can add up its timing."""

    latency: int
    """Cycles from the offer of a shape's last input to its last output, without stalls."""
    interval: int
    """The fewest cycles from one shape to the next."""

    def __init__(self, **ports: wiring.Member) -> None:
        super().__init__(ports)
        self.m = Module()

    def elaborate(self, platform: Any) -> Module:
        return self.m


class Counter:
    """Counts 0 to `period` - 1, a power of two, round and round, in the cycles that `step` is high.

    `first` and `last` come straight from registers.
    """

    def __init__(self, m: Module, period: int, step: Value) -> None:
        if period.bit_count() != 1:
            raise ValueError(f"the period must be a power of two, not {period}")
        if period == 1:
            self.value, self.first, self.last = Const(0, 0), Const(1), Const(1)
            return
        self.value, self.first, self.last = Signal(range(period)), Signal(init=1), Signal()
        with m.If(step):
            m.d.sync += self.value.eq(self.value + 1)
            m.d.sync += [
                self.first.eq(self.last),
                self.last.eq(self.value == period - 2),
            ]
