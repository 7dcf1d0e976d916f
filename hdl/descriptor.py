"""The descriptor: every stage from a mask to the query of the comparator bank."""

from amaranth import Cat, Mux, Signal
from amaranth.lib import stream

from gspped.model.arithmetic import ANGLE
from gspped.model.formats import Format, round_shift
from gspped.model.method import TURN
from gspped.model.moments import MASK_MOMENTS
from gspped.model.projections import BINS, ELEMENTS

from .arithmetic import pipelined_root, saturate
from .axes import Axes
from .config import Config
from .edges import Edges
from .features import Features
from .moments import Moments
from .pipeline import Pipeline
from .pose import Pose
from .projections import Projections, sum_format
from .resample import Resample
from .streams import Counter, Stage, assign, connect, fire, queue, registered, shape, sink, source
from .threshold import Threshold


class Assemble(Stage):
    """`i`: the ELEMENTS sums of a shape, one a cycle. `outline`, `window`: one record a shape.
    `o`: the descriptor. The next shape's sums wait until it has been taken.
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
        element = Counter(m, ELEMENTS, fire(self.i))
        accepting, collected, joining = Signal(init=1), Signal(), Signal()
        m.d.comb += self.i.ready.eq(accepting)
        with m.If(fire(self.i) & element.last):
            m.d.sync += accepting.eq(0)

        pipe = Pipeline(m, fire(self.i))
        limit = Format.unsigned(method.element.bits * (2 if method.rooted else 1))
        value = pipe.stage(saturate(self.i.payload.shift_right(method.shift), limit))
        if method.rooted:
            value = pipelined_root(pipe, value)
        elements = Signal(shape(method.element.times(ELEMENTS)), reset_less=True)
        empty = Signal(reset_less=True)
        first, last = pipe.keep(element.first), pipe.keep(element.last)
        with m.If(pipe.valid):
            m.d.sync += elements.eq(Cat(elements.as_value()[len(value) :], value))
            m.d.sync += [empty.eq((empty | first) & (value == 0)), collected.eq(last)]

        outline, window = self.outline.payload, self.window.payload
        m.d.sync += joining.eq(collected & self.outline.valid & self.window.valid & ~joining)
        m.d.comb += [self.outline.ready.eq(joining), self.window.ready.eq(joining)]
        parts = [outline] + ([window] if "features" in method.window_record.fields else [])
        turned, angle = Signal(reset_less=True), Signal(TURN.bits, reset_less=True)
        features = Signal(self.o.payload.features.shape(), reset_less=True)
        with m.If(joining):
            orientation = round_shift(outline.orientation, ANGLE.bits - TURN.bits)
            m.d.sync += [
                turned.eq(window.turned),
                angle.eq(orientation + window.turned.shift_left(TURN.bits - 1)),
                features.eq(Cat(part.features for part in parts)),
                collected.eq(0),
                self.o.valid.eq(1),
            ]
        with m.If(fire(self.o)):
            m.d.sync += [self.o.valid.eq(0), accepting.eq(1)]
        m.d.comb += assign(
            self.o.payload,
            elements=[Mux(turned, elements[k ^ BINS - 1], elements[k]) for k in range(ELEMENTS)],
            features=features,
            angle=angle,
            empty=empty,
        )
        self.join_latency = 2
        """Cycles from the `window` record to the output, when that record comes last."""
        self.latency = pipe.depth + 1 + self.join_latency
        self.interval = ELEMENTS + self.latency


class Descriptor(Stage):
    """`i`: `config.words` words a mask, row by row, the leftmost pixel in bit 0.
    `o`: one descriptor a mask. The stages work on successive shapes at once.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(i=sink(config.pixels), o=source(config.method.descriptor))
        m = self.m
        m.submodules.moments = moments = Moments(config, MASK_MOMENTS)
        m.submodules.axes = axes = Axes()
        m.submodules.pose = pose = Pose(config)
        m.submodules.resample = resample = Resample(config)
        m.submodules.window_moments = window_moments = Moments(config, config.method.window_moments)
        m.submodules.features = features = Features(config)
        m.submodules.edges = edges = Edges(config)
        m.submodules.threshold = threshold = Threshold(config)
        m.submodules.projections = projections = Projections(config)
        m.submodules.assemble = assemble = Assemble(config)

        connect(m, registered(m, self.i), moments.i, pose.mask, resample.mask)
        connect(m, moments.o, axes.i)
        connect(m, axes.o, pose.i)
        outlines = stream.Signature(assemble.outline.payload.shape()).create()
        connect(m, pose.o, resample.i, outlines)
        m.d.comb += resample.i.payload.eq(pose.o.payload.pose)
        m.d.comb += outlines.payload.eq(pose.o.payload.outline)
        connect(m, queue(m, outlines, 8), assemble.outline)

        pixels = stream.Signature(config.pixels).create()
        connect(m, registered(m, resample.o), pixels, window_moments.i)
        connect(m, window_moments.o, features.i)
        connect(m, features.o, assemble.window)
        connect(m, registered(m, pixels), edges.i)
        connect(m, registered(m, edges.o), threshold.i)
        connect(m, threshold.o, projections.i)
        connect(m, projections.o, assemble.i)
        connect(m, assemble.o, self.o)

        def total(*stages: Stage) -> int:
            return sum(stage.latency for stage in stages)

        self.latency = (
            2
            + total(moments, axes, pose, resample)
            + max(
                2 + total(edges, threshold, projections, assemble),
                total(window_moments, features) + assemble.join_latency,
            )
        )
        stages = moments, axes, pose, resample, features, edges, projections, assemble
        self.interval = max(stage.interval for stage in stages)
