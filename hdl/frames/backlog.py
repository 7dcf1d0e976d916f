"""The edges of the rows that have not been searched yet. They come at the pace of the pixels."""

from typing import Any

from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import In

from gspped.model.frames.formats import LARGEST, MOST_RUNS, Fault

from ..config import Config
from ..parts.memories import DEEPEST, gauged, sliced
from ..parts.pipeline import Pipeline, delayed, first_that_applies, ones
from ..parts.ring import read_until
from ..parts.streams import Stage, connect, held, source
from .formats import ENDING, POSITION
from .levels import HEADERS, two_tone

WORD_PIXELS = 32
WORD = data.StructLayout({"edges": WORD_PIXELS, "place": range(LARGEST // WORD_PIXELS)})
"""A bit for each pixel that differs from the one before it. Words without any are left out."""
MARK = data.StructLayout(
    {
        "kinds": data.StructLayout({"cut_off": 1, "row": 1, "final": 1}),
        "edges": POSITION,
        "ending": ENDING,
    }
)
"""Any of these, in this order: the frame before was cut off; a row has so many edges; the frame
ends."""
_SLACK = 12
"""Items that may come before a full memory is noticed."""


def room_for_words(config: Config) -> int:
    """The full store must take any frame with that many runs, however fast its pixels come."""
    burst = max(1, config.frame_pixels // 2) if config.runs == MOST_RUNS else 1
    return min(max(config.runs // 8 * burst, 512), DEEPEST)


def room_for_items(config: Config) -> int:
    """Of rows here, and of objects that wait for the core."""
    return max(config.runs // 16, 512)


class Backlog(Stage):
    """`i`: a `two_tone` picture. `marks`: for its admitted frames. `words`: those of their rows.

    Only whole rows come out. A frame ends with a fault at the first row that finds no room.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(i=In(two_tone(config)), marks=source(MARK), words=source(WORD))
        m, lanes, events = self.m, config.frame_pixels, self.i.events
        in_word = (WORD_PIXELS // lanes).bit_length() - 1
        pipe, before = Pipeline(m, events.present[0]), Signal(reset_less=True)
        with m.If(pipe.valid):
            m.d.sync += before.eq(self.i.inside[-1])
        shifted = Cat(before & (events.column != 0), self.i.inside[:-1])
        changes, beat = pipe.stage((self.i.inside ^ shifted) & events.present, self.i)
        (count,) = pipe.sums(pipe.stage([ones(changes[k : k + 4]) for k in range(0, lanes, 4)]))
        changes, events = pipe.keep(changes), (beat := pipe.keep(beat)).events

        word, edges = Signal(WORD, reset_less=True), Signal(POSITION, reset_less=True)
        slot, opening = events.column[:in_word], events.column == 0
        filled = Signal(reset_less=True)
        with m.If(pipe.valid):
            for index in range(1 << in_word):
                with m.If((slot == index) | (slot == 0)):
                    m.d.sync += word.edges.word_select(index, lanes).eq(
                        Mux(slot == index, changes, 0)
                    )
            m.d.sync += [word.place.eq(events.column[in_word:])]
            m.d.sync += filled.eq(filled & (slot != 0) | (count != 0))
            m.d.sync += edges.eq(Mux(opening, 0, edges) + count)
        opening, closing, beat = pipe.stage(opening, slot.all() | events.row_end, beat)
        self._keep(config, pipe, word, edges, opening, pipe.valid & closing & filled, beat)

    def _keep(
        self,
        config: Config,
        pipe: Pipeline,
        word: Value,
        edges: Value,
        opening: Value,
        due: Value,
        beat: Any,
    ) -> None:
        """Stores the words that are `due`, each row from where the last good one ended."""
        m, depth = self.m, room_for_words(config)
        write, read = sliced(m, WORD, depth)
        at, good, shown, level = (Signal(range(depth)) for _ in range(4))
        room_for_word, storing = Signal(init=1), Signal()
        m.d.sync += [level.eq(at - read.addr), room_for_word.eq(level < depth - _SLACK)]
        m.d.sync += shown.eq(good)
        connect(m, read_until(m, read, shown), self.words)
        marks, rows = stream.Signature(MARK).create(), max(room_for_items(config), 1024)
        output, room_for_row = gauged(m, marks, rows, HEADERS + _SLACK)
        connect(m, held(m, output, 1), self.marks)

        events = beat.events
        faults = {
            Fault.NO_BACKGROUND: events.begin & beat.blind,
            Fault.OVERLOAD: due & ~room_for_word | events.row_end & ~room_for_row,
        }
        failed = Cat(faults.values()).any()
        fault = Mux(failed, first_that_applies(faults, Fault.NONE), events.fault)
        word, edges, opening, writing, good_row, ends, ending, beat = pipe.stage(
            word,
            edges,
            opening,
            due & room_for_word,
            events.row_end & ~failed,
            events.end | failed,
            Cat(fault[: len(events.fault)], beat.goes_on & ~failed),
            beat,
        )
        base, active = Mux(opening, good, at), Mux(beat.events.begin, beat.admitted, storing)
        m.d.sync += [write.addr.eq(base), write.data.eq(word), write.en.eq(writing)]
        with m.If(pipe.valid):
            m.d.sync += [at.eq(base + writing), storing.eq(active & ~ends)]
            with m.If(active & good_row):
                m.d.sync += good.eq(base + writing)
        kinds = Cat(beat.events.cut_off & storing, active & good_row, active & ends)
        m.d.sync += marks.valid.eq(pipe.valid & kinds.any())
        m.d.comb += marks.payload.eq(delayed(m, Cat(kinds, edges, ending)))
