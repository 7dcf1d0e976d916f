"""The front end: every stage from pixels to the masks of a frame's objects."""

from gspped.model.formats import SIDE
from gspped.model.frames.formats import LIMITS, Limits

from ..parts.streams import Stage, assign, connect, forward, handshake, registered, source
from .components import Components
from .lists import Lists
from .runs import Runs, video_ports
from .shrink import Shrink
from .sieve import FINDING, Sieve


class Finder(Stage):
    """See `video_ports`. `o`: a FINDING for each object, and then the frame's summary.
    `masks`: one row a word, for each object that is not cut; it may come before its finding.

    Both outputs may stall. The frame in hand and the next are then kept, and later ones skipped.
    """

    def __init__(self, limits: Limits = LIMITS) -> None:
        super().__init__(**video_ports(), o=source(FINDING), masks=source(SIDE))
        m = self.m
        m.submodules.runs = runs = Runs(limits)
        m.submodules.components = components = Components()
        m.submodules.sieve = sieve = Sieve(limits)
        m.submodules.lists = lists = Lists(limits)
        m.submodules.shrink = shrink = Shrink()
        self.blanking = runs.blanking

        forward(m, video_ports(), self, runs)
        connect(m, registered(m, runs.o), components.i)
        connect(m, components.o, sieve.i)
        connect(m, runs.scan, sieve.scan)
        connect(m, sieve.o, self.o)
        handshake(m, sieve.whole, lists.i, shrink.i)
        m.d.comb += lists.i.payload.eq(sieve.whole.payload.component)
        place = sieve.whole.payload.place
        m.d.comb += assign(shrink.i.payload, width=place.width, height=place.height)
        connect(m, lists.o, shrink.strokes)
        connect(m, shrink.o, self.masks)
        m.d.comb += [
            sieve.header.eq(runs.header),
            lists.linking.eq(components.linking),
            runs.look.eq(lists.look),
            runs.index.eq(lists.index),
            lists.seen.eq(runs.seen),
            lists.span.eq(runs.span),
        ]
