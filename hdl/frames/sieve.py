"""Which components are reported, and the account of the others."""

from amaranth import Cat, Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from gspped.model.formats import BYTE
from gspped.model.frames.formats import COUNT

from ..parts.arithmetic import saturate
from ..parts.memories import gauged
from ..parts.pipeline import Pipeline
from ..parts.streams import Stage, assign, connect, shape, source
from .blobs import ENDED
from .formats import CHANGE, HEADER, OBJECT, POSITION, TOTALS, pulses
from .pairs import DRAINED

TALLIES = "objects", "small", "large", "surplus"
OPENING = data.StructLayout(
    {"frame": shape(COUNT), "skipped": shape(COUNT), "threshold": shape(BYTE)}
    | {"height": POSITION, "line": POSITION}
)
CLOSING = data.StructLayout({"totals": TOTALS} | dict.fromkeys(TALLIES, shape(COUNT)))
ENTRY = data.StructLayout(
    {
        "opens": 1,
        "closes": 1,
        "body": data.UnionLayout({"opening": OPENING, "object": OBJECT, "closing": CLOSING}),
    }
)


class Sieve(Stage):
    """`i`: the components of the frame that `header` describes, at most one in two cycles.
    `begin`, `line` and `end` are from `Pairs`. `o`: an ENTRY for each of those two pulses, and for
    at most `most` objects between them. So many as `depth` may wait, while there is `room`.

    `changes` passes on each `change`, and frees the lists of the components that need no mask.
    """

    def __init__(self, most: int, depth: int) -> None:
        super().__init__(
            i=pulses(ENDED).flip(),
            change=pulses(CHANGE).flip(),
            header=In(HEADER),
            line=In(POSITION),
            begin=In(1),
            end=pulses(TOTALS).flip(),
            o=source(ENTRY),
            changes=pulses(CHANGE),
            room=Out(1),
        )
        m, header, entries = self.m, self.header, stream.Signature(ENTRY).create()
        waiting, room = gauged(m, entries, depth, DRAINED)
        connect(m, waiting, self.o)
        m.d.comb += self.room.eq(room)

        pipe, blob, settings = Pipeline(m, self.i.valid), self.i.payload.blob, header.settings
        change = Signal(CHANGE)
        m.d.comb += change.eq(Mux(self.i.valid, Cat(1, blob.list), self.change.payload))
        found, change, small, large = pipe.stage(
            self.i.payload, change, blob.area < settings.least, blob.area > settings.greatest
        )
        blob, full = found.blob, Signal()
        small = small & ~blob.too_long
        large = blob.too_long | large & ~small
        fitting = ~small & ~large
        tallies = {name: Signal(COUNT.bits + 1, reset_less=True, name=name) for name in TALLIES}
        for tally, applies in zip(
            tallies.values(), (fitting & ~full, small, large, fitting & full), strict=True
        ):
            counted = Pipeline(m, pipe.valid & applies).valid_after(1)
            m.d.sync += tally.eq(Mux(self.begin, 0, tally + (counted & ~tally[-1])))
        chosen = pipe.valid & fitting & ~full
        left = Signal(range(most + 1), reset_less=True)
        m.d.sync += [left.eq(Mux(self.begin, most, left - chosen)), full.eq(left == 0)]
        changed = Pipeline(m, self.change.valid).valid_after(1)
        m.d.sync += self.changes.valid.eq(changed | pipe.valid & (blob.cut | ~chosen))
        m.d.comb += self.changes.payload.eq(pipe.branch().stage(change))

        entry = Signal(ENTRY)
        m.d.comb += assign(entry, opens=self.begin, closes=self.end.valid)
        with m.If(self.begin):
            m.d.comb += assign(entry.body.opening, frame=header.frame, skipped=header.skipped)
            m.d.comb += assign(entry.body.opening, threshold=settings.threshold)
            m.d.comb += assign(entry.body.opening, height=settings.height, line=self.line)
        with m.Elif(self.end.valid):
            counts = {name: saturate(tally, COUNT) for name, tally in tallies.items()}
            m.d.comb += assign(entry.body.closing, totals=self.end.payload, **counts)
        with m.Else():
            m.d.comb += assign(
                entry.body.object,
                **{name: blob[name] for name in ("left", "height", "area", "cut")},
                width=blob.right - blob.left,
                line=found.line,
                head=blob.list.head,
                length=blob.list.length,
            )
        m.d.comb += entries.payload.eq(pipe.stage(entry))
        m.d.sync += entries.valid.eq(chosen | self.begin | self.end.valid)
