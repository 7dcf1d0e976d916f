"""Takes the reports on the camera's frames, and hands each to whoever needs it."""

from amaranth import Cat, Mux, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model.camera import view
from gspped.model.descriptor.method import LABEL, ROBUST, TURN
from gspped.model.frames.formats import (
    FAULT,
    OFFSET,
    SUMMARY,
    Fault,
    detail_record,
    object_record,
)
from gspped.model.mask import MASK_BYTES
from gspped.model.protocol import SIGHTING_LAG, WORD

from ..frames.formats import pulses
from ..frames.reports import report
from ..link.arbiter import SAMPLE
from ..parts.memories import block
from ..parts.routine import Routine
from ..parts.streams import Stage, assign, shape, sink, source
from ..screen.layers import COLUMN, ROW
from .crossings import Crossings
from .teacher import OFFER

BOX = data.StructLayout({"left": COLUMN, "top": ROW, "width": COLUMN, "height": ROW})
SIGHTING = data.StructLayout(
    {"box": BOX, "x": COLUMN, "y": ROW, "label": shape(LABEL), "angle": shape(TURN)}
    | dict.fromkeys(("mirrored", "crossed", "summary"), 1)
)
"""An object or, as a `summary`, the end of a frame."""


class Watcher(Stage):
    """`i`: the bytes of the reports. `samples`: of the masks in the marked area. `o`: a SIGHTING
    for each report. None has `crossed` while it is `muted`. `fault`: of the last frame.
    `thronged`: that had more parts than can be followed.

    `offer`, `offered_index`, `offered_byte`: see `Desk`. The reports stay in a ring for a host:
    `sighted` bytes have gone in, and `sighting` is the one at `cursor`, a cycle later.
    """

    def __init__(self) -> None:
        super().__init__(
            i=sink(8),
            samples=pulses(SAMPLE).flip(),
            watching=In(1),
            muted=In(1),
            o=source(SIGHTING),
            fault=Out(shape(FAULT)),
            thronged=Out(1),
            offer=Out(OFFER),
            offered_index=In(range(MASK_BYTES)),
            offered_byte=Out(8),
            sighted=Out(shape(WORD)),
            cursor=In(shape(WORD)),
            sighting=Out(8),
        )
        m, sample = self.m, self.samples.payload
        write, read = block(m, 8, MASK_BYTES)
        m.d.comb += [write.addr.eq(sample.index), write.data.eq(sample.byte)]
        m.d.comb += [write.en.eq(self.samples.valid), read.addr.eq(self.offered_index)]
        m.d.comb += self.offered_byte.eq(read.data)
        self._sampled = Signal()
        with m.If(self.samples.valid):
            m.d.sync += self._sampled.eq(sample.index == MASK_BYTES - 1)

        self._ring, read = block(m, 8, 1 << SIGHTING_LAG.bit_length())
        m.d.comb += [read.addr.eq(self.cursor), self.sighting.eq(read.data)]
        self._r = Routine(m)
        self._r.run(self._main)

    def _main(self) -> None:
        r, ring, crossings = self._r, self._ring, Crossings(self._r)
        whole, index = Signal(report(ROBUST)), Signal(8)
        found, details, summary = (
            shape(record)(bits[: record.bits])
            for record, bits in (
                (object_record(ROBUST), whole.record),
                (detail_record(ROBUST), whole.details),
                (SUMMARY, whole.record),
            )
        )
        size, sighting = whole.shape().size // 8, Signal(SIGHTING)
        self.m.d.comb += [
            *assign(sighting.box, **{name: found[name] for name in BOX.members}),
            *assign(sighting, **{n: found[n] for n in ("label", "angle", "mirrored", "summary")}),
            sighting.x.eq(found.left + (details.x >> OFFSET.fraction)),
            sighting.y.eq(found.top + (details.y >> OFFSET.fraction)),
            sighting.crossed.eq(crossings.crossed & ~self.muted & ~found.summary),
            ring.addr.eq(self.sighted + index),
            ring.data.eq(self.i.payload),
        ]
        presented, offer = Signal(2), self.offer

        with r.loop(~self.i.valid), r.when(~self.watching):
            crossings.clear()
            r.do(presented.eq(0), self.fault.eq(Fault.NO_BACKGROUND))
        with r.count(index, size):
            taking = [self.i.ready.eq(1), ring.en.eq(1)]
            r.until(self.i.valid, whole.eq(Cat(whole.as_value()[8:], self.i.payload)), comb=taking)
        r.do(self.sighted.eq(self.sighted + size))
        with r.when(~found.summary):
            larger = Mux(found.width > found.height, found.width, found.height)
            crossings.follow(sighting.x, sighting.y, larger)
            with r.when(view.is_presented(found)):
                r.do(presented.eq(Cat(1, presented[0])), offer.label.eq(found.label))
        with r.when(found.summary):
            r.do(self.fault.eq(summary.fault), self.thronged.eq(crossings.full))
            crossings.end_frame()
            present = presented[0] & self._sampled & (summary.fault == Fault.NONE)
            r.do(*assign(offer, due=1, present=present, crowded=presented[1]))
            r.do(offer.due.eq(0), presented.eq(0), self._sampled.eq(0))
        r.give(self.o, sighting)
