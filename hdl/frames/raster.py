"""From a stream of grey levels to the rows of a two-tone picture."""

from amaranth import Mux, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model.frames.formats import COORDINATE, FAULT, LARGEST, PIXEL, SETTINGS, Fault
from gspped.model.frames.otsu import COLUMN_STEP, ROW_STEP

from ..parts.pipeline import Pipeline
from ..parts.streams import Stage, assign, shape, sink
from .otsu import Otsu

EVENTS = data.StructLayout(
    {
        "end": 1,
        "fault": shape(FAULT),
        "begin": 1,
        "pixel": 1,
        "inside": 1,
        "column": shape(COORDINATE),
        "row_end": 1,
    }
)
"""A `row_end` comes with the last pixel of a good row. Every `begin` gets a later `end`, which may
share its cycle with the next `begin`."""


class Raster(Stage):
    """`i`: pixels; always ready. `o`: EVENTS, which cannot be stalled.

    `current`: the settings as they were at the frame's first pixel, with the threshold in use.
    `receiving`: inside a frame. After a fault or the last row, pixels are ignored until the next.
    `blanking`: the cycles between frames that the automatic threshold needs.
    """

    def __init__(self) -> None:
        super().__init__(
            i=sink(PIXEL),
            settings=In(shape(SETTINGS)),
            o=Out(EVENTS),
            current=Out(shape(SETTINGS)),
            receiving=Out(1),
        )
        m, current, receiving = self.m, self.current, self.receiving
        m.submodules.otsu = otsu = Otsu()
        m.d.comb += self.i.ready.eq(1)
        width, height = self.settings.width, self.settings.height

        pipe = Pipeline(m, self.i.valid)
        pixel, first, wanted, unfit = pipe.stage(
            self.i.payload,
            self.i.payload.first,
            self.settings,
            (width < 2) | (width > LARGEST) | (height < 1) | (height > LARGEST),
        )
        begin, goes_on = pipe.valid & first, pipe.valid & ~first & receiving
        # Of the next pixel. The last column and the last row are known a cycle ahead.
        column, row, last_but_one = (Signal(shape(COORDINATE), reset_less=True) for _ in range(3))
        last_column, last_row = Signal(reset_less=True), Signal(reset_less=True)
        ending, fault = Signal(), Signal(shape(FAULT), reset_less=True)
        m.d.sync += [ending.eq(0), last_row.eq(row + 1 == current.height)]
        with m.If(begin):
            m.d.sync += [current.eq(wanted), column.eq(1), row.eq(0)]
            m.d.sync += [last_but_one.eq(wanted.width - 2), last_column.eq(wanted.width == 2)]
            m.d.sync += last_row.eq(wanted.height == 1)
            with m.If(wanted.automatic & otsu.measured.known):
                m.d.sync += current.threshold.eq(otsu.measured.threshold)
            m.d.sync += [ending.eq(unfit | pixel.last), receiving.eq(~unfit & ~pixel.last)]
            m.d.sync += fault.eq(Mux(unfit, Fault.BAD_SIZE, Fault.BAD_LINE))
        with m.Elif(goes_on):
            m.d.sync += [column.eq(column + 1), last_column.eq(column == last_but_one)]
            with m.If(last_column):
                m.d.sync += [column.eq(0), row.eq(row + 1)]
            bad = last_column != pixel.last
            m.d.sync += fault.eq(Mux(bad, Fault.BAD_LINE, Fault.NONE))
            with m.If(bad | last_column & last_row):
                m.d.sync += [ending.eq(1), receiving.eq(0)]

        events = Signal(EVENTS)
        m.d.sync += assign(
            events,
            end=ending | begin & receiving,
            fault=Mux(ending, fault, Fault.CUT_OFF),
            begin=begin,
            pixel=begin | goes_on,
            column=Mux(first, 0, column),
            row_end=goes_on & last_column & pixel.last,
        )
        sampled = goes_on & (column % COLUMN_STEP == 0) & (row % ROW_STEP == 0)
        level, sample = pipe.stage(pixel.level, begin | sampled)
        m.d.comb += [
            otsu.begin.eq(events.begin),
            otsu.end.eq(events.end),
            otsu.whole.eq(events.fault == Fault.NONE),
            otsu.sample.eq(sample),
            otsu.level.eq(level),
        ]
        m.d.sync += [
            self.o.eq(events),
            self.o.inside.eq((level > current.threshold) ^ current.dark),
        ]
        self.blanking = pipe.depth + otsu.latency
