"""The front end: every stage from pixels to the masks of a frame's objects."""

from gspped.model.formats import SIDE
from gspped.model.frames.formats import CENTRE, LIMITS

from ..config import Config
from ..parts.streams import Stage, connect, feed, forward, handshake, source
from .backlog import Backlog, room_for_items
from .blobs import Blobs
from .centre import Centre
from .formats import video_ports
from .levels import Levels
from .nesting import Nesting
from .pairs import Pairs
from .places import FINDING, Places
from .runs import Runs
from .shrink import Scale, Shrink
from .sieve import Sieve
from .store import Store


class Finder(Stage):
    """See `video_ports`. `o`: a FINDING for each object, and then the frame's summary. For each
    object that is not cut, `masks` then gives one row a word, and `centres` its centroid.

    The outputs may stall. The objects then wait in the store and the rows in the backlog, and once
    that is full, frames end with a fault.
    """

    def __init__(self, config: Config, objects: int = LIMITS.objects) -> None:
        ports = video_ports(config)
        super().__init__(**ports, o=source(FINDING), masks=source(SIDE), centres=source(CENTRE))
        m = self.m
        m.submodules.levels = self.levels = levels = Levels(config)
        m.submodules.backlog = backlog = Backlog(config)
        m.submodules.runs = runs = Runs()
        m.submodules.pairs = pairs = Pairs(config.runs)
        m.submodules.nesting = nesting = Nesting()
        m.submodules.blobs = blobs = Blobs()
        m.submodules.sieve = sieve = Sieve(objects, room_for_items(config))
        m.submodules.places = places = Places()
        m.submodules.scale = scale = Scale()
        m.submodules.store = store = Store(config.runs)
        m.submodules.shrink = shrink = Shrink()
        m.submodules.centre = centre = Centre()
        self.blanking = levels.blanking

        forward(m, ports, self, levels)
        for producer, consumer in (
            (levels.headers, pairs.headers),
            (backlog.marks, runs.marks),
            (backlog.words, runs.words),
            (runs.rows, pairs.rows),
            (runs.o, pairs.lower),
            (nesting.above, pairs.upper),
            (store.addresses, pairs.addresses),
            (pairs.o, nesting.i),
            (sieve.o, places.i),
            (places.o, self.o),
            (places.whole, scale.i),
            (shrink.o, self.masks),
            (centre.o, self.centres),
        ):
            connect(m, producer, consumer)
        for producer, consumer in (
            (nesting.o, blobs.i),
            (blobs.puts, store.puts),
            (blobs.change, sieve.change),
            (blobs.ended, sieve.i),
            (pairs.end, sieve.end),
            (sieve.changes, store.changes),
            (store.o, shrink.strokes),
            (store.o, centre.strokes),
        ):
            feed(m, producer, consumer)
        handshake(m, scale.o, store.i, shrink.i, centre.i)
        m.d.comb += [
            backlog.i.eq(levels.o),
            pairs.freed.eq(blobs.freed),
            pairs.room.eq(sieve.room),
            blobs.width.eq(pairs.header.settings.width),
            sieve.header.eq(pairs.header),
            sieve.line.eq(pairs.line),
            sieve.begin.eq(pairs.begin),
            store.i.payload.eq(scale.o.payload.object),
            shrink.i.payload.eq(scale.o.payload.scale),
            shrink.beat.eq(store.beat),
            centre.i.payload.eq(scale.o.payload.object.area),
        ]
