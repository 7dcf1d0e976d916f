"""Lays each reference of a group over a fan at every shift, and counts where they disagree."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from gspped.model.check.choice import FIRST_SHIFT
from gspped.model.check.overlay import FIT, MISMATCHES
from gspped.model.check.records import ENTRY, GROUP_SIZE, HEADER, RAYS, RINGS, SPOKES, WORD
from gspped.model.descriptor.method import PLACE, TURN
from gspped.model.formats import BYTE

from ..config import Config
from ..parts import packed
from ..parts.memories import block
from ..parts.pipeline import Pipeline, delayed, narrow, ones
from ..parts.streams import Counter, Stage, assign, fire, shape, sink

PAGES = 4
"""Fans that may wait here."""
REPEATED = FIRST_SHIFT + 1
"""The first shifts come again after the last, so that each has its neighbours beside it."""
JOB = data.StructLayout(
    {
        "first": shape(ENTRY.fields["first"]),
        "due": 1,
        "angle": shape(TURN),
        "elongation": shape(BYTE),
    }
)
"""A shape that is not `due` for the check takes its turn all the same, with one reference."""
PAIR = data.StructLayout({"header": shape(HEADER), "job": JOB, "place": shape(PLACE), "final": 1})
"""A shape and one reference. `final`: it is the last for that shape."""
SHIFT = data.StructLayout({"fit": shape(FIT), "index": range(RAYS + REPEATED), "pair": PAIR})


class Overlay(Stage):
    """`fans`: rows from `Fan`, of at most PAGES shapes. `i`: a JOB for each.
    `row`, `words`: to the references and back, in `delay` cycles.
    `o`: for each reference, RAYS + REPEATED of SHIFT, which cannot be held up.

    `config.check.shifts` cells each try one shift. The fan streams past them, round and round, and
    with each lap the reference begins that many rays earlier. `interval` is for one reference.
    """

    def __init__(self, config: Config, row_bits: int, delay: int) -> None:
        size = config.check
        super().__init__(
            fans=In(stream.Signature(size.rays * RINGS, always_ready=True)),
            i=sink(JOB),
            row=Out(row_bits),
            words=In(data.ArrayLayout(shape(WORD), size.spokes)),
            o=Out(stream.Signature(SHIFT, always_ready=True)),
        )
        m, rows, laps = self.m, SPOKES // size.spokes, RAYS // size.shifts
        ahead = size.shifts // size.rays
        lead_in = max(ahead, REPEATED)

        write, read = block(m, size.rays * RINGS, PAGES * rows)
        written = Counter(m, rows, self.fans.valid)
        filled = self.fans.valid & written.last
        address, pixels, enable = delayed(
            m,
            Cat(written.value, Counter(m, PAGES, filled).value),
            self.fans.payload,
            self.fans.valid,
        )
        m.d.comb += [write.addr.eq(address), write.data.eq(pixels), write.en.eq(enable)]

        # `tick` is negative while the first rays of the fan stream in.
        tick = Signal(range(-lead_in, laps * rows), reset_less=True)
        running, free, stored, final = Signal(), Signal(init=1), Signal(), Signal(init=1)
        job, place = Signal(JOB, reset_less=True), Signal(shape(PLACE), reset_less=True)
        reference = Signal.like(job.first, reset_less=True)
        waiting, taken = Signal(range(PAGES + 1)), Signal()
        page = Signal(range(PAGES), init=PAGES - 1)
        m.d.comb += self.i.ready.eq(free & final & stored)
        going = fire(self.i) | free & ~final
        m.d.sync += [
            taken.eq(fire(self.i)),
            page.eq(page + fire(self.i)),
            waiting.eq(waiting + filled - taken),
            stored.eq(waiting != 0),
            running.eq(going | ~free),
            free.eq(Mux(free, ~going, tick == laps * rows - 2)),
            tick.eq(Mux(free, -lead_in, tick + 1)),
        ]
        with m.If(free & final):
            m.d.sync += [job.eq(self.i.payload), reference.eq(self.i.payload.first), place.eq(0)]
        with m.Elif(free):
            m.d.sync += [reference.eq(reference + 1), place.eq(place + 1)]

        pipe, bits = Pipeline(m, running & ~tick[-1]), rows.bit_length() - 1
        row, lap = tick[:bits], tick[bits:-1]
        fan = pipe.branch()
        ends, opening = (pipe.mark(flag) for flag in (row == rows - 1, lap == 0))
        m.d.comb += self.row.eq(pipe.stage(Cat((row - lap * ahead)[:bits], reference)))
        pipe.reach(pipe.depth + delay)
        newest = fan.stage(Cat((row + ahead)[:bits], page))
        # Its memory, the register behind that and the window take a cycle each.
        fan.reach(pipe.depth - 3)
        m.d.comb += read.addr.eq(fan.keep(newest))
        window = Signal((ahead + 1) * len(read.data), reset_less=True)
        m.d.sync += window.eq(Cat(window[len(read.data) :], delayed(m, read.data)))

        header, pair = Signal(SPOKES, reset_less=True), Signal(PAIR, reset_less=True)
        with m.If(pipe.valid & pipe.keep(opening)):
            m.d.sync += header.eq(Cat(header[size.spokes :], *(word.header for word in self.words)))
        counts, violations = _compare(pipe, size.shifts, window, self.words)
        ends, opening = pipe.keep(ends), pipe.keep(opening)
        done = pipe.valid & ends
        with m.If(done & opening):
            found = shape(HEADER)(header[: HEADER.bits])
            last = found.last | ~job.due | (place == GROUP_SIZE - 1)
            m.d.sync += [
                final.eq(last),
                *assign(pair, header=found, job=job, place=place, final=last),
            ]
        fits = [
            _accumulate(m, ~pipe.valid | ends, count, violated)
            for count, violated in zip(counts, violations, strict=True)
        ]
        self._drain(fits, done)
        m.d.comb += self.o.payload.pair.eq(pair)
        self.interval = lead_in + laps * rows
        self.latency = self.interval + pipe.depth + size.shifts + REPEATED

    def _drain(self, fits: list[Value], done: Value) -> None:
        """Offer the cells' fits one by one, while the next lap runs."""
        m, valid, index = self.m, self.o.valid, self.o.payload.index
        line = [Signal(FIT.bits, reset_less=True) for _ in fits]
        early = [Signal(FIT.bits, reset_less=True) for _ in range(REPEATED)]
        for held, fit, behind in zip(line, fits, [*line[1:], early[0]], strict=True):
            m.d.sync += held.eq(Mux(done, fit, behind))
        # The first fits are put aside, and join the end of the line in the last lap.
        cell, lap = index[: len(fits).bit_length() - 1], index[len(fits).bit_length() - 1 :]
        last_lap = lap == RAYS // len(fits) - 1
        with m.If(valid & (cell < REPEATED) & ((lap == 0) | last_lap)):
            m.d.sync += Cat(early).eq(Cat(*early[1:], line[0]))
        finished = index[-1] & (index[:2] == REPEATED - 1)
        m.d.sync += valid.eq(done | valid & ~finished & (~cell.all() | last_lap))
        with m.If(valid):
            m.d.sync += index.eq(Mux(finished, 0, index + 1))
        m.d.comb += self.o.payload.fit.eq(line[0])


def _compare(
    pipe: Pipeline, cells: int, window: Value, words: Any
) -> tuple[list[Value], list[Value]]:
    """For each cell, the points of these words that disagree, and whether a firm one does."""

    def spoke(ray: int) -> Value:
        return Cat(window[(ray + ring % 2) * RINGS + ring] for ring in range(RINGS))

    wrong, firm = pipe.stage(
        [
            Cat(spoke(cell + 2 * index) ^ word.inside for index, word in enumerate(words))
            for cell in range(cells)
        ],
        Cat(word.firm for word in words),
    )
    side = pipe.branch()
    violations = side.stage(
        [
            Cat((points & firm).word_select(k, 8).any() for k in range(len(firm) // 8))
            for points in wrong
        ]
    )
    violations = side.stage([each.any() for each in violations])
    fours = pipe.stage(
        [[ones(points[k : k + 4]) for points in wrong] for k in range(0, len(firm), 4)]
    )
    (counts,) = packed.sums(pipe, fours)
    count = Signal(range(len(firm) + 1)).shape()
    return [narrow(each, count) for each in counts], [pipe.keep(each) for each in violations]


def _accumulate(m: Module, clear: Value, count: Value, violated: Value) -> Value:
    """The FIT of a lap so far, with this cycle's part."""
    before, fit = Signal(shape(FIT), reset_less=True), Signal(shape(FIT))
    total = narrow(before.mismatches + count, shape(MISMATCHES))
    m.d.comb += assign(fit, mismatches=total, violated=before.violated | violated)
    m.d.sync += before.eq(Mux(clear, 0, fit))
    return fit.as_value()
