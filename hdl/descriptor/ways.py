"""Several descriptors that take the shapes in turn, for more pixels a clock than one can take."""

from dataclasses import replace

from amaranth import Array as Choice
from amaranth import Module
from amaranth.lib import stream

from gspped.model.descriptor.stance import STANCE

from ..config import Config
from ..parts.streams import (
    Counter,
    Stage,
    Stream,
    connect,
    fire,
    held,
    queue,
    registered,
    regroup,
    sink,
    source,
)
from .chain import Descriptor


class Ways(Stage):
    """The ports of a `Descriptor`.

    A mask comes in faster than its descriptor takes it, so the rest waits in a queue, which has
    emptied by that descriptor's next turn.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(
            i=sink(config.pixels), o=source(config.method.descriptor), stance=source(STANCE)
        )
        m, narrow = self.m, replace(config, pixels=config.pixels // config.ways)
        words = registered(m, self.i)
        word = Counter(m, config.words, fire(words))
        filling = Counter(m, config.ways, fire(words) & word.last).value

        ways = [Descriptor(narrow) for _ in range(config.ways)]
        for index, way in enumerate(ways):
            m.submodules[f"way{index}"] = way
            share = stream.Signature(config.pixels).create()
            with m.If(filling == index):
                connect(m, words, share)
            m.d.comb += share.payload.eq(words.payload)
            waiting = queue(m, registered(m, share), config.words - config.words // config.ways + 1)
            connect(m, regroup(m, waiting, narrow.pixels), way.i)
        _in_turn(m, [way.o for way in ways], self.o)
        _in_turn(m, [held(m, way.stance, 1) for way in ways], self.stance)
        self.latency = 4 + narrow.words - config.words + way.latency
        self.interval = -(-way.interval // config.ways)


def _in_turn(m: Module, producers: list[Stream], consumer: Stream) -> None:
    taking = Counter(m, len(producers), fire(consumer)).value
    m.d.comb += [each.ready.eq(consumer.ready & (taking == k)) for k, each in enumerate(producers)]
    m.d.comb += [
        consumer.valid.eq(Choice(each.valid for each in producers)[taking]),
        consumer.payload.eq(Choice(each.payload.as_value() for each in producers)[taking]),
    ]
