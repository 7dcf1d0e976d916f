"""Follows the lines and frames of a stream of pixels, and notices when they break."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model.frames.formats import FAULT, LARGEST, SETTINGS, Fault

from ..config import Config
from ..parts.pipeline import Pipeline
from ..parts.streams import Stage, assign, shape, sink
from .formats import POSITION, beat


def events(config: Config) -> data.StructLayout:
    """For one beat. `present` has a bit for each of its pixels that lies in a frame. A `row_end`
    comes with the last beat of a good row. Every `begin` gets an `end` with the same beat or a
    later one, or else `cut_off` comes with the next `begin`."""
    flags = dict.fromkeys(("cut_off", "begin", "row_end", "end"), 1)
    return data.StructLayout(
        flags
        | {"fault": shape(FAULT), "present": config.frame_pixels}
        | {"column": range(LARGEST // config.frame_pixels), "row": POSITION}
    )


class Raster(Stage):
    """`i`: beats; always ready. `o`: their `events`, beside their `pixels`.

    `current`: the settings as they were at the first beat of the frame that `o` belongs to.
    After a fault or the last row, beats are ignored until the next frame. In an endless picture
    that begins by itself, once `height` lines have ended.
    """

    def __init__(self, config: Config) -> None:
        lanes = config.frame_pixels
        super().__init__(
            i=sink(beat(config)),
            settings=In(shape(SETTINGS)),
            o=Out(events(config)),
            pixels=Out(beat(config)["pixels"].shape),
            current=Out(shape(SETTINGS)),
            receiving=Out(1),
        )
        m, current, receiving = self.m, self.current, self.receiving
        m.d.comb += self.i.ready.eq(1)
        width, height = self.settings.width, self.settings.height
        in_beat = lanes.bit_length() - 1

        pipe = Pipeline(m, self.i.valid)
        given, wanted, unfit, new_line, new_frame, new_tail = pipe.stage(
            self.i.payload,
            self.settings,
            (width < 2) | (width > LARGEST) | (height < 1) | (height > LARGEST),
            _extent(width, lanes),
            _extent(height, 1),
            Cat(1, *((width - 1)[:in_beat] >= lane for lane in range(1, lanes))),
        )
        spanning, joined, begin = Signal(), Signal(), Signal()
        m.d.comb += begin.eq(pipe.valid & (given.first | ~spanning & (wanted.endless | joined)))
        resize = begin & ~joined

        def sized(new: Value) -> tuple[Any, Any]:
            """As the frame in hand has it, and as this beat does."""
            old = Signal.like(new, reset_less=True)
            with m.If(resize):
                m.d.sync += old.eq(new)
            return old, Mux(resize, new, old)

        line_end = pipe.valid & given.last
        column, last_column = _count(m, *sized(new_line), begin, pipe.valid, given.last)
        row, last_row = _count(m, *sized(new_frame), begin, line_end, Const(0))
        taken = begin | pipe.valid & receiving
        bad_size, bad_line = resize & unfit, last_column != given.last
        bad = bad_size | bad_line
        end = taken & (bad | given.last & last_row)
        with m.If(pipe.valid):
            m.d.sync += receiving.eq(taken & ~end)
            m.d.sync += spanning.eq((spanning | begin) & ~(given.last & last_row))
        with m.If(taken):
            m.d.sync += joined.eq(end & ~bad & Mux(begin, wanted.endless, current.endless))
        for name in SETTINGS.fields:
            with m.If(resize if name in ("width", "height") else begin):
                m.d.sync += current[name].eq(wanted[name])
        m.d.sync += assign(
            self.o,
            cut_off=begin & receiving,
            begin=begin,
            row_end=taken & given.last & ~bad,
            end=end,
            fault=Mux(bad_size, Fault.BAD_SIZE, Mux(bad_line, Fault.BAD_LINE, Fault.NONE)),
            present=Mux(taken, Mux(given.last, sized(new_tail)[1], -1), 0),
            column=column,
            row=row,
        )
        m.d.comb += self.pixels.eq(pipe.stage(given.pixels))


def _extent(size: Value, step: int) -> Value:
    """Whether a size takes one step, whether it takes two, and the number of its last but one."""
    last_but_one = (size - step - 1).shift_right(step.bit_length() - 1)[: POSITION.width]
    return Cat(size <= step, (size > step) & (size <= 2 * step), last_but_one)


def _count(
    m: Module, old: Value, now: Value, begin: Value, step: Value, wrap: Value
) -> tuple[Value, Value]:
    """The position of this beat, and whether it is the last one. That is known a step ahead."""
    position, is_last = Signal(POSITION, reset_less=True), Signal(reset_less=True)
    one, two = now[0], now[1]
    with m.If(begin | step):
        with m.If(wrap | ~step):
            m.d.sync += [position.eq(0), is_last.eq(one)]
        with m.Elif(begin):
            m.d.sync += [position.eq(1), is_last.eq(two)]
        with m.Else():
            m.d.sync += [position.eq(position + 1), is_last.eq(position == old[2:])]
    return Mux(begin, 0, position), Mux(begin, one, is_last)
