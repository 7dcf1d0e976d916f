"""Several descriptors that take the shapes in turn, for more pixels a clock than one can take."""

from dataclasses import replace

from amaranth import Array as Choice
from amaranth.lib import stream

from ..config import Config
from ..parts.streams import Counter, Stage, connect, fire, queue, registered, regroup, sink, source
from .chain import Descriptor


class Ways(Stage):
    """The ports of a `Descriptor`.

    A mask comes in faster than its descriptor takes it, so the rest waits in a queue, which has
    emptied by that descriptor's next turn.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(i=sink(config.pixels), o=source(config.method.descriptor))
        m, narrow = self.m, replace(config, pixels=config.pixels // config.ways)
        words = registered(m, self.i)
        word = Counter(m, config.words, fire(words))
        filling = Counter(m, config.ways, fire(words) & word.last).value
        taking = Counter(m, config.ways, fire(self.o)).value

        ways = [Descriptor(narrow) for _ in range(config.ways)]
        for index, way in enumerate(ways):
            m.submodules[f"way{index}"] = way
            share = stream.Signature(config.pixels).create()
            with m.If(filling == index):
                connect(m, words, share)
            m.d.comb += share.payload.eq(words.payload)
            waiting = queue(m, registered(m, share), config.words - config.words // config.ways + 1)
            connect(m, regroup(m, waiting, narrow.pixels), way.i)
            m.d.comb += way.o.ready.eq(self.o.ready & (taking == index))
        m.d.comb += [
            self.o.valid.eq(Choice(way.o.valid for way in ways)[taking]),
            self.o.payload.eq(Choice(way.o.payload.as_value() for way in ways)[taking]),
        ]
        self.latency = 4 + narrow.words - config.words + way.latency
        self.interval = -(-way.interval // config.ways)
