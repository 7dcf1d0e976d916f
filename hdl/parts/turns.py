"""Shares one stream among several stages that take its items in turn."""

from amaranth import Array as Choice
from amaranth import Module, Value

from .streams import Counter, Stream, fire


def deal(m: Module, producer: Stream, consumers: list[Stream], each: int = 1) -> None:
    """Every consumer gets so many items at a time."""
    item = Counter(m, each, fire(producer))
    turn = Counter(m, len(consumers), fire(producer) & item.last).value
    m.d.comb += producer.ready.eq(Choice(consumer.ready for consumer in consumers)[turn])
    for index, consumer in enumerate(consumers):
        m.d.comb += consumer.valid.eq(producer.valid & (turn == index))
        m.d.comb += Value.cast(consumer.payload).eq(producer.payload)


def collect(m: Module, producers: list[Stream], consumer: Stream) -> None:
    turn = Counter(m, len(producers), fire(consumer)).value
    m.d.comb += [each.ready.eq(consumer.ready & (turn == k)) for k, each in enumerate(producers)]
    m.d.comb += [
        consumer.valid.eq(Choice(each.valid for each in producers)[turn]),
        consumer.payload.eq(Choice(each.payload.as_value() for each in producers)[turn]),
    ]
