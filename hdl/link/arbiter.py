"""One front end for two sources of frames: the link and a camera."""

from amaranth import Cat, Mux, ResetInserter, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Member, Out

from gspped.model.camera import view
from gspped.model.frames.formats import SETTINGS
from gspped.model.mask import MASK_BYTES

from ..config import Config
from ..frames.formats import video_ports
from ..frames.reports import FINDINGS, Reports, report
from ..parts.pipeline import Pipeline, delayed
from ..parts.streams import (
    Counter,
    Stage,
    assign,
    connect,
    fire,
    held,
    queue,
    registered,
    sink,
    source,
)
from .bytes import serialise

PAIR = data.StructLayout({"y0": 8, "cb": 8, "y1": 8, "cr": 8, "first": 1, "last": 1})
"""Two pixels from the sensor: the `first` of a frame, or the `last` of a line."""
SEEN = data.StructLayout({"inside": 8, "column": range(view.WIDTH // 8), "row": range(view.HEIGHT)})
"""Eight pixels as the threshold sees them."""
SAMPLE = data.StructLayout({"byte": 8, "index": range(MASK_BYTES)})
"""Of the mask of an object that `is_presented`."""


def camera_ports() -> dict[str, Member]:
    """`watching`: the camera wants the front end. `sightings`: the bytes of each `report` on its
    frames. `seen` and `samples` cannot be held up."""
    return {
        "watching": In(1),
        "pairs": sink(PAIR),
        "sightings": source(8),
        "seen": source(SEEN),
        "samples": source(SAMPLE),
    }


class Arbiter(Stage):
    """To the link it is the front end. See `camera_ports` for the other side.

    The front end forgets its background as it changes hands, so the link resets it together with
    `to_link` or `to_camera`. `wanted` asks for the second, and `filming` says who has it.
    """

    def __init__(self, config: Config, reports: Reports, resetting: Signal) -> None:
        super().__init__(
            **video_ports(config),
            **camera_ports(),
            o=source(report(config.method)),
            to_link=In(1),
            to_camera=In(1),
            wanted=Out(1),
            filming=Out(1),
        )
        m, filming, stale = self.m, self.filming, Signal(init=1)
        m.d.sync += [
            filming.eq(self.to_camera | filming & ~self.to_link),
            stale.eq(~self.watching | self.to_link | stale & ~self.to_camera),
            self.wanted.eq(self.watching & stale & ~self.to_camera),
        ]

        pairs, second = registered(m, self.pairs), Signal()
        pair, beat = pairs.payload, Signal.like(self.i.payload)
        m.d.comb += pairs.ready.eq(second)
        m.d.sync += second.eq(pairs.valid & ~second)
        m.d.comb += assign(beat.pixels[0], y=Mux(second, pair.y1, pair.y0), cb=pair.cb, cr=pair.cr)
        m.d.comb += assign(beat, first=pair.first & ~second, last=pair.last & second)
        pipe = Pipeline(m, Mux(filming, pairs.valid & ~stale, self.i.valid))
        settings = SETTINGS.integers(view.SETTINGS.record)[0]
        m.d.comb += [
            reports.i.payload.eq(pipe.stage(Mux(filming, beat, self.i.payload))),
            reports.i.valid.eq(pipe.valid),
            reports.settings.eq(delayed(m, Mux(filming, settings, self.settings))),
            self.receiving.eq(reports.receiving),
        ]
        connect(m, self.cells, reports.cells)

        # A report that has left the front end outlasts its reset, so none is ever cut short.
        taken = stream.Signature(reports.o.payload.shape()).create()
        m.d.comb += [
            self.o.payload.eq(reports.o.payload),
            self.o.valid.eq(reports.o.valid & ~filming),
            taken.payload.eq(reports.o.payload),
            taken.valid.eq(reports.o.valid & filming & ~stale),
            reports.o.ready.eq(Mux(filming, taken.ready, self.o.ready)),
        ]
        kept, begun = held(m, taken, 1), Signal()
        sent = serialise(m, kept.payload, kept.valid & ~begun)
        m.d.sync += begun.eq(kept.valid)
        m.d.comb += [
            kept.ready.eq(fire(sent) & sent.payload.last),
            sent.ready.eq(self.sightings.ready),
        ]
        m.d.comb += [
            self.sightings.valid.eq(sent.valid),
            self.sightings.payload.eq(sent.payload.data),
        ]

        self._show(reports)
        m.submodules.sampler = ResetInserter(resetting)(sampler := _Sampler(reports))
        m.d.comb += self.samples.payload.eq(sampler.o.payload)
        m.d.comb += self.samples.valid.eq(sampler.o.valid & filming)

    def _show(self, reports: Reports) -> None:
        m, seen = self.m, self.seen.payload
        picture = reports.finder.levels.o
        events, inside = delayed(m, picture.events, picture.inside)
        with m.If(events.present):
            m.d.sync += seen.inside.eq(Cat(seen.inside[1:], inside))
        m.d.sync += assign(seen, column=events.column[3:], row=events.row)
        m.d.sync += self.seen.valid.eq(events.present & events.column[:3].all() & self.filming)


class _Sampler(Stage):
    """Picks the masks of presented objects out of those that go to the core."""

    def __init__(self, reports: Reports) -> None:
        super().__init__(o=source(SAMPLE))
        m, findings = self.m, reports.finder.o
        place = findings.payload.place
        pipe = Pipeline(m, fire(findings) & ~place.summary & ~place.cut)
        presented = pipe.stage(view.is_presented(pipe.stage(place)))
        verdicts = stream.Signature(1).create()
        m.d.comb += [verdicts.valid.eq(pipe.valid), verdicts.payload.eq(presented)]
        verdicts = queue(m, verdicts, 2 * FINDINGS)

        passing, byte = delayed(m, fire(reports.masks), reports.masks.payload)
        index = Counter(m, MASK_BYTES, passing)
        m.d.comb += verdicts.ready.eq(passing & index.last)
        m.d.sync += self.o.valid.eq(passing & verdicts.payload)
        m.d.sync += assign(self.o.payload, byte=byte, index=index.value)
