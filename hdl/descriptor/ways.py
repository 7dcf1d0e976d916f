"""Several descriptors that take the shapes in turn, for more pixels a clock than one can take."""

from dataclasses import replace

from amaranth.lib import stream

from gspped.model.descriptor.stance import STANCE

from ..config import Config
from ..parts.streams import (
    Stage,
    connect,
    held,
    queue,
    registered,
    regroup,
    sink,
    source,
)
from ..parts.turns import collect, deal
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
        shares = [stream.Signature(config.pixels).create() for _ in range(config.ways)]
        deal(m, registered(m, self.i), shares, config.words)

        ways = [Descriptor(narrow) for _ in range(config.ways)]
        for index, (way, share) in enumerate(zip(ways, shares, strict=True)):
            m.submodules[f"way{index}"] = way
            waiting = queue(m, registered(m, share), config.words - config.words // config.ways + 1)
            connect(m, regroup(m, waiting, narrow.pixels), way.i)
        collect(m, [way.o for way in ways], self.o)
        collect(m, [held(m, way.stance, 1) for way in ways], self.stance)
        self.latency = 4 + narrow.words - config.words + way.latency
        self.interval = -(-way.interval // config.ways)
