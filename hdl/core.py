"""The recogniser, from mask to decision."""

from collections.abc import Sequence

from .bank.bank import Bank, control_ports
from .config import Config
from .descriptor.chain import Descriptor
from .descriptor.ways import Ways
from .parts.streams import Stage, connect, forward, sink, source


class Core(Stage):
    """`i`: `config.words` words a mask, row by row, the leftmost pixel in bit 0.
    `o`: one result a mask, in order. See `control_ports` for the rest.

    `words` are the packed templates that the memory starts with. With a full bank and no stall, a
    shape takes `interval` cycles, and its result comes `latency_cycles` after its first word.
    """

    def __init__(self, config: Config, words: Sequence[int] = ()) -> None:
        controls = control_ports(config.method)
        super().__init__(i=sink(config.pixels), o=source(config.method.result), **controls)
        m = self.m
        m.submodules.descriptor = descriptor = (Ways if config.ways > 1 else Descriptor)(config)
        m.submodules.bank = bank = Bank(config, words)
        connect(m, self.i, descriptor.i)
        connect(m, descriptor.o, bank.i)
        connect(m, bank.o, self.o)
        forward(m, controls, self, bank)
        self.latency = descriptor.latency + bank.latency
        self.interval = max(descriptor.interval, bank.interval)
        self.latency_cycles = config.words - 1 + self.latency
