"""Several checks that take the shapes in turn, for a core that is faster than one of them."""

from collections.abc import Sequence

from ..config import Config
from ..parts.streams import Stage, forward
from ..parts.turns import collect, deal
from .check import Check, check_ports
from .references import word_ports


class Checks(Stage):
    """The ports of a `Check`. Each has its own copy of the references."""

    def __init__(self, config: Config, words: Sequence[int] = ()) -> None:
        super().__init__(**check_ports(config))
        m = self.m
        first, *others = ways = [Check(config, words) for _ in range(config.ways)]
        for index, way in enumerate(ways):
            m.submodules[f"way{index}"] = way
            m.d.comb += way.settings.eq(self.settings)
        forward(m, word_ports(), self, first)
        for way in others:
            m.d.comb += [way.poke.valid.eq(self.poke.valid), way.poke.payload.eq(self.poke.payload)]
        deal(m, self.mask, [way.mask for way in ways], config.words)
        deal(m, self.stance, [way.stance for way in ways])
        deal(m, self.i, [way.i for way in ways])
        collect(m, [way.o for way in ways], self.o)
        self.latency = first.latency
        self.interval = -(-first.interval // config.ways)
        self.reference_interval = -(-first.reference_interval // config.ways)
