"""The descriptor: every stage from a mask to the query of the comparator bank."""

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import stream

from gspped.model.descriptor.arithmetic import ANGLE
from gspped.model.descriptor.method import TURN
from gspped.model.descriptor.moments import MASK_MOMENTS
from gspped.model.descriptor.projections import ELEMENTS
from gspped.model.descriptor.stance import STANCE

from ..config import Config
from ..parts.streams import (
    Counter,
    Stage,
    Stream,
    connect,
    fire,
    handshake,
    queue,
    registered,
    sink,
    source,
)
from .assemble import Assemble
from .axes import Axes
from .edges import Edges
from .features import Features
from .moments import Moments
from .pose import Pose
from .projections import PAGES, Projections
from .resample import Resample
from .threshold import SoftThreshold


class Descriptor(Stage):
    """`i`: `config.words` words a mask, row by row, the leftmost pixel in bit 0.
    `o`: one descriptor a mask. `stance`: its STANCE, earlier.

    The stages work on successive shapes at once.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(
            i=sink(config.pixels), o=source(config.method.descriptor), stance=source(STANCE)
        )
        m = self.m
        m.submodules.moments = moments = Moments(config, MASK_MOMENTS)
        m.submodules.axes = axes = Axes()
        m.submodules.pose = pose = Pose(config)
        m.submodules.resample = resample = Resample(config)
        m.submodules.window_moments = window_moments = Moments(config, config.method.window_moments)
        m.submodules.features = features = Features(config)
        m.submodules.edges = edges = Edges(config)
        m.submodules.threshold = threshold = SoftThreshold(config)
        m.submodules.projections = projections = Projections(config)
        m.submodules.assemble = assemble = Assemble(config)

        # The resampler lies far from the moments, and has long to wait for its pose.
        masks = stream.Signature(config.pixels).create()
        connect(m, registered(m, self.i), moments.i, pose.mask, masks)
        connect(m, registered(m, masks), resample.mask)
        connect(m, moments.o, axes.i)
        connect(m, axes.o, pose.i)
        outlines = stream.Signature(assemble.outline.payload.shape()).create()
        handshake(m, pose.o, resample.i, outlines, self.stance)
        found, outline = pose.o.payload, pose.o.payload.outline
        angle = outline.orientation[ANGLE.bits - TURN.bits : ANGLE.bits]
        m.d.comb += self.stance.payload.eq(Cat(found.pose, angle, outline.features[0], found.size))
        m.d.comb += resample.i.payload.eq(pose.o.payload.pose)
        m.d.comb += outlines.payload.eq(pose.o.payload.outline)
        connect(m, queue(m, outlines, 8), assemble.outline)

        pixels = stream.Signature(config.pixels).create()
        connect(m, registered(m, resample.o), pixels, window_moments.i)
        connect(m, window_moments.o, features.i)
        connect(m, features.o, assemble.window)
        # A stall could not reach all the registers of these stages within a cycle, so a shape
        # enters them only once it is sure of its place in the projections.
        connect(m, _admitted(m, config, registered(m, pixels), fire(projections.o)), edges.i)
        connect(m, edges.o, threshold.i)
        connect(m, threshold.o, projections.i)
        m.d.comb += threshold.o.ready.eq(1)
        connect(m, projections.o, assemble.i)
        connect(m, assemble.o, self.o)

        def total(*stages: Stage) -> int:
            return sum(stage.latency for stage in stages)

        self.latency = (
            2
            + total(moments, axes, pose, resample)
            + max(
                2 + total(edges, threshold, projections, assemble),
                total(window_moments, features) + assemble.window_latency,
            )
        )
        stages = moments, axes, pose, resample, features, edges, projections, assemble
        stay = config.words + 3 + total(edges, threshold, projections)
        self.interval = max(-(-stay // PAGES), *(stage.interval for stage in stages))


def _admitted(m: Module, config: Config, words: Stream, summed: Value) -> Stream:
    """The same words a cycle later, never to be stalled, of at most PAGES shapes whose ELEMENTS
    have not all been `summed`."""
    admitted = stream.Signature(config.pixels).create()
    word, element = Counter(m, config.words, fire(words)), Counter(m, ELEMENTS, summed)
    shapes = Signal(range(PAGES + 1))
    m.d.comb += words.ready.eq(~shapes[-1])
    m.d.sync += [
        shapes.eq(shapes + (fire(words) & word.last) - (summed & element.last)),
        admitted.valid.eq(fire(words)),
        admitted.payload.eq(words.payload),
    ]
    return admitted
