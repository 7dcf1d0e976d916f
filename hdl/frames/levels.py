"""From the pixels of a frame to a two-tone picture, by what earlier frames have shown."""

from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import Out

from gspped.model.frames import background, colour, otsu
from gspped.model.frames.formats import COUNT, Fault

from ..config import Config
from ..parts.memories import block
from ..parts.pipeline import Pipeline, delayed
from ..parts.streams import Stage, assign, connect, fire, forward, queue, shape, source
from .background import STATE, Background
from .colour import distance
from .formats import CELL, HEADER, video_ports
from .otsu import MEASURED, Otsu
from .raster import Raster, events

HEADERS = 16
"""Frames that may have begun and not been searched. Half of this room is a reserve."""
_LEARNT = data.StructLayout({"measured": MEASURED, "background": STATE})


def two_tone(config: Config) -> data.StructLayout:
    """For one beat. With a `begin`, a frame may be `admitted`, and `blind` for want of a
    background. With an `end`, it may be one that the next `goes_on` from."""
    flags = dict.fromkeys(("admitted", "blind", "goes_on"), 1)
    return data.StructLayout({"events": events(config), "inside": config.frame_pixels} | flags)


class Levels(Stage):
    """See `video_ports`. `o`: the `two_tone` picture, which cannot be held up.
    `headers`: one for each frame that is admitted. A frame that finds no room here is skipped.

    `blanking`: the cycles between frames that measuring needs. A frame that begins before the last
    one has been worked out is not measured, and nor is every second frame of an endless picture.
    """

    def __init__(self, config: Config) -> None:
        ports = video_ports(config)
        super().__init__(**ports, o=Out(two_tone(config)), headers=source(HEADER))
        m, lanes = self.m, config.frame_pixels
        m.submodules.raster = raster = Raster(config)
        m.submodules.otsu = threshold = Otsu(lanes)
        forward(m, {name: ports[name] for name in ("i", "settings", "receiving")}, self, raster)
        surveys: list[Any] = [threshold]
        latest, fixed = Signal(_LEARNT), Signal()
        m.d.comb += latest.measured.eq(threshold.measured)
        if config.colour:
            m.submodules.background = grid = Background(lanes)
            surveys.append(grid)
            m.d.comb += [latest.background.eq(grid.state), self.cells.ready.eq(1)]
            m.d.sync += fixed.eq(fixed | self.cells.valid)

        # What was learnt changes only between two frames, and only when all of it is ready.
        begin, learnt, in_use = raster.o.begin, Signal(_LEARNT), Signal(_LEARNT, reset_less=True)
        free, claimed, resting, measuring = Signal(), Signal(), Signal(), Signal()
        ready = Cat(each.idle for each in surveys).all() & ~claimed & ~resting
        m.d.sync += [free.eq(ready & ~begin), claimed.eq(begin & free | claimed & threshold.idle)]
        with m.If(ready):
            m.d.sync += learnt.eq(latest)
        with m.If(begin):
            m.d.sync += [measuring.eq(free), resting.eq(free & raster.current.endless)]
            m.d.sync += in_use.eq(learnt)
            with m.If(fixed):
                m.d.sync += assign(in_use.background, page=0, seeded=1, known=1)

        pipe = Pipeline(m, Const(1))
        happened, pixels, settings = pipe.stage(raster.o, raster.pixels, raster.current)
        state, automatic = in_use.background, settings.automatic & in_use.measured.known
        limit = Mux(automatic, in_use.measured.threshold, settings.threshold)
        coloured, seeded = pipe.mark(settings.colour & config.colour), pipe.mark(state.seeded)
        admitted, goes_on = self._admit(happened, settings, limit)
        controls = [
            pipe.mark(each)
            for each in (
                limit,
                settings.dark,
                measuring,
                coloured & ~state.known,
                admitted,
                goes_on,
            )
        ]
        if config.colour:
            levels, near = self._distances(
                pipe, pixels, Cat(_cell(happened, lanes), state.page), grid, fixed
            )
            coloured, seeded, pixels = map(pipe.keep, (coloured, seeded, pixels))
            levels, near = pipe.stage(
                [
                    Mux(coloured, Mux(seeded, d, 0), p.y)
                    for d, p in zip(levels, pixels, strict=True)
                ],
                seeded & near,
            )
        else:
            levels = pipe.stage(list(pixels))
        happened = pipe.keep(happened)
        limit, dark, measuring, blind, admitted, goes_on = map(pipe.keep, controls)

        for each in surveys:
            m.d.comb += each.end.eq(happened.end | happened.cut_off & ~measuring)
            m.d.comb += each.whole.eq(happened.end & measuring & (happened.fault == Fault.NONE))
        m.d.comb += threshold.begin.eq(happened.begin & measuring)
        sampled = measuring & (happened.row % otsu.ROW_STEP == 0)
        for sample, lane in zip(threshold.samples, range(0, lanes, otsu.COLUMN_STEP), strict=True):
            due = sampled & (happened.column * lanes % otsu.COLUMN_STEP == 0)
            m.d.comb += assign(sample, level=levels[lane], present=due & happened.present[lane])
        if config.colour:
            learning = pipe.keep(coloured) & ~fixed
            due = sampled & (happened.column * lanes % background.COLUMN_STEP == 0)
            m.d.comb += grid.begin.eq(threshold.begin & learning)
            m.d.comb += grid.i.valid.eq(due & happened.present[0] & learning)
            m.d.comb += assign(
                grid.i.payload,
                pixel=pipe.keep(pixels)[0].as_value(),
                cell=_cell(happened, lanes),
                near=near,
            )
        inside = Cat((level > limit) ^ dark for level in levels)
        m.d.sync += assign(
            self.o, events=happened, inside=inside, admitted=admitted, blind=blind, goes_on=goes_on
        )
        self.blanking = pipe.depth + max(each.latency for each in surveys) + 4

    def _admit(self, happened: Any, settings: Any, threshold: Value) -> tuple[Value, Value]:
        """Numbers the frames. Returns whether this one is admitted, and whether the next may go on
        from it. That promises the next one its room."""
        m, headers = self.m, stream.Signature(HEADER).create()
        connect(m, queue(m, headers, HEADERS + 1), self.headers)
        waiting, spare, promised = Signal(range(HEADERS + 1)), Signal(init=1), Signal()
        frame, skipped = Signal(shape(COUNT)), Signal(shape(COUNT))
        admitted = spare | promised
        goes_on = spare & settings.endless & (happened.fault == Fault.NONE)
        m.d.comb += headers.valid.eq(happened.begin & admitted)
        m.d.comb += assign(headers.payload, frame=frame, skipped=skipped, settings=settings)
        m.d.comb += headers.payload.settings.threshold.eq(threshold)
        m.d.sync += waiting.eq(waiting + headers.valid - fire(self.headers))
        m.d.sync += spare.eq(waiting < HEADERS // 2)
        with m.If(happened.begin):
            m.d.sync += [frame.eq(frame + 1), skipped.eq(Mux(admitted, 0, skipped + 1))]
        with m.If(happened.begin | happened.end):
            m.d.sync += promised.eq(happened.end & goes_on)
        return admitted, goes_on

    def _distances(
        self, pipe: Pipeline, pixels: Any, cell: Value, grid: Background, fixed: Value
    ) -> tuple[list[Value], Value]:
        """Of each pixel, and whether the first is near the background.

        There are two grids, so that one is written while the other is used.
        """
        m, given = self.m, self.cells
        write, read = block(m, shape(colour.BACKDROP), 1 << len(cell))
        new = CELL(delayed(m, Mux(given.valid, given.payload, grid.o.payload)))
        m.d.comb += [write.addr.eq(Cat(new.index, ~fixed & ~grid.state.page))]
        m.d.comb += write.data.eq(new.backdrop)
        m.d.sync += write.en.eq(given.valid | grid.o.valid & ~fixed)
        m.d.comb += read.addr.eq(pipe.stage(cell))
        pipe.stage()
        backdrop = pipe.stage(pipe.stage(read.data))
        pixels, start = pipe.keep(pixels), pipe.branch()
        levels = [distance(start.branch(), pixel, backdrop) for pixel in pixels]
        return levels, distance(pipe, pixels[0], backdrop, lenient=True) < background.NEAR


def _cell(happened: Any, lanes: int) -> Value:
    side = colour.GRID.bit_length() - 1
    return Cat(
        (place // step % colour.GRID)[:side]
        for place, step in ((happened.column, colour.CELL // lanes), (happened.row, colour.CELL))
    )
