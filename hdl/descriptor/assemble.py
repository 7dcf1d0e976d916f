"""The last step of the descriptor: scale the sums, apply the half-turn and join the features."""

from amaranth import Cat, Signal

from gspped.model.descriptor.arithmetic import ANGLE
from gspped.model.descriptor.method import TURN
from gspped.model.descriptor.projections import BINS, ELEMENTS
from gspped.model.formats import Format, round_shift

from ..config import Config
from ..parts.arithmetic import pipelined_root, saturate
from ..parts.pipeline import Pipeline
from ..parts.streams import Counter, Stage, assign, fire, sink, source
from .projections import sum_format


class Assemble(Stage):
    """`outline`, `window`: one record a shape. `i`: then its ELEMENTS sums, one a cycle.
    `o`: the descriptor. The next shape waits until it has been taken.
    """

    def __init__(self, config: Config) -> None:
        method = config.method
        super().__init__(
            i=sink(sum_format(method)),
            outline=sink(method.outline),
            window=sink(method.window_record),
            o=source(method.descriptor),
        )
        m = self.m
        descriptor = Signal(self.o.payload.shape(), reset_less=True)
        m.d.comb += self.o.payload.eq(descriptor)

        outline, window = self.outline.payload, self.window.payload
        idle, joining, turned = Signal(init=1), Signal(), Signal(reset_less=True)
        m.d.sync += joining.eq(idle & self.outline.valid & self.window.valid & ~joining)
        m.d.comb += [self.outline.ready.eq(joining), self.window.ready.eq(joining)]
        parts = [outline] + ([window] if "features" in method.window_record.fields else [])
        with m.If(joining):
            orientation = round_shift(outline.orientation, ANGLE.bits - TURN.bits)
            m.d.sync += [idle.eq(0), turned.eq(window.turned), self.i.ready.eq(1)]
            m.d.sync += assign(
                descriptor,
                angle=orientation + window.turned.shift_left(TURN.bits - 1),
                features=Cat(part.features for part in parts),
                empty=1,
            )

        element = Counter(m, ELEMENTS, fire(self.i))
        with m.If(fire(self.i) & element.last):
            m.d.sync += self.i.ready.eq(0)
        pipe = Pipeline(m, fire(self.i))
        limit = Format.unsigned(method.element.bits * (2 if method.rooted else 1))
        value = pipe.stage(saturate(self.i.payload.shift_right(method.shift), limit))
        if method.rooted:
            value = pipelined_root(pipe, value)
        place = pipe.keep_input(element.value) ^ turned.replicate((BINS - 1).bit_length())
        value, low, high = pipe.stage(value, 1 << place[:3], pipe.valid << place[3:])
        for index in range(ELEMENTS):
            with m.If(low[index % 8] & high[index // 8]):
                m.d.sync += descriptor.elements[index].eq(value)
        with m.If(pipe.valid & (value != 0)):
            m.d.sync += descriptor.empty.eq(0)
        with m.If(pipe.valid & pipe.keep_input(element.last)):
            m.d.sync += self.o.valid.eq(1)
        with m.If(fire(self.o)):
            m.d.sync += [self.o.valid.eq(0), idle.eq(1)]

        self.latency = pipe.depth + 1
        self.window_latency = 1 + ELEMENTS + self.latency
        """From the `window` record instead, when the sums have to wait for it."""
        self.interval = self.window_latency + 1
