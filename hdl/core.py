"""The recogniser, from mask to decision."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth import Signal

from gspped.model import bank as model
from gspped.model.check.records import WORD

from .bank.bank import Bank, control_ports
from .check.check import Check
from .check.references import word_ports
from .check.ways import Checks
from .config import Config
from .descriptor.chain import Descriptor
from .descriptor.ways import Ways
from .parts.streams import Stage, connect, forward, sink, source


class Packed(NamedTuple):
    """What the memories of a core start with."""

    templates: Sequence[int] = ()
    words: Sequence[int] = ()
    """Of the check."""

    @classmethod
    def of(cls, bank: model.Bank) -> Packed:
        return cls(bank.method.template.integers(bank.templates), WORD.integers(bank.words))


class Core(Stage):
    """`i`: `config.words` words a mask, row by row, the leftmost pixel in bit 0.
    `o`: one result a mask, in order. See `control_ports` for the rest, and `word_ports` if the
    method is checked. With a camera, `stance` is that of the last shape.

    With a full bank, one reference to try and no stall, a shape takes `interval` cycles, and its
    result comes `latency_cycles` after its first word. A group of references takes
    `reference_interval` cycles for each, if that is more.
    """

    def __init__(self, config: Config, packed: Packed | None = None) -> None:
        method, packed = config.method, packed or Packed()
        controls, words = control_ports(method), word_ports() if method.checked else {}
        super().__init__(i=sink(config.pixels), o=source(method.result), **controls, **words)
        m = self.m
        m.submodules.descriptor = descriptor = (Ways if config.ways > 1 else Descriptor)(config)
        m.submodules.bank = bank = Bank(config, packed.templates)
        stages: list[Stage] = [descriptor, bank]
        connect(m, descriptor.o, bank.i)
        forward(m, controls, self, bank)
        self.reference_interval = 0
        if method.checked:
            m.submodules.check = check = (Checks if config.ways > 1 else Check)(
                config, packed.words
            )
            stages.append(check)
            self.reference_interval = check.reference_interval
            connect(m, self.i, descriptor.i, check.mask)
            connect(m, descriptor.stance, check.stance)
            connect(m, bank.o, check.i)
            forward(m, words, self, check)
            if config.camera:
                self.stance = Signal(descriptor.stance.payload.shape(), reset_less=True)
                with m.If(descriptor.stance.valid):
                    m.d.sync += self.stance.eq(descriptor.stance.payload)
            m.d.comb += check.settings.eq(self.settings)
        else:
            connect(m, self.i, descriptor.i)
            m.d.comb += descriptor.stance.ready.eq(1)
        connect(m, stages[-1].o, self.o)
        self.latency = sum(stage.latency for stage in stages)
        self.interval = max(stage.interval for stage in stages)
        self.latency_cycles = config.words - 1 + self.latency
