"""What the automatic threshold and the background share: a queue of samples, and their bins."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Member, Out

from gspped.model.formats import Format
from gspped.model.frames.formats import LARGEST
from gspped.model.frames.otsu import ROW_STEP

from ..config import FRAME_PIXELS
from ..parts.memories import backlog, block
from ..parts.pipeline import Pipeline, delayed
from ..parts.streams import Stream, queue, shape


def spread(m: Module, samples: Stream, lanes: int) -> tuple[Stream, int]:
    """The samples of a row, for a user that takes until the next such row over them. Also gives
    the cycles within which the last of a frame have been used."""
    if lanes <= 2:
        return queue(m, samples, 4), 64
    beats = LARGEST // lanes
    return backlog(m, samples, 1 << beats.bit_length()), ROW_STEP * LARGEST // max(
        FRAME_PIXELS
    ) + 64


def survey_ports() -> dict[str, Member]:
    """`begin`: a frame is to be measured, which may only be asked while this is `idle`. `end`: with
    its last samples or after them, and with whether it is `whole`."""
    return {"begin": In(1), "end": In(1), "whole": In(1), "idle": Out(1)}


def survey(m: Module, ports: Any, settling: int, done: Value) -> tuple[Signal, Signal]:
    """Serves the `survey_ports`. Returns a pulse to work through the bins, and whether the outcome
    is wanted. That work must leave the bins empty, and end with a pulse on `done`."""
    # A reset leaves the bins as they are, so it must leave this too.
    dirty = Signal(reset_less=True)
    start, wanted, waited = Signal(), Signal(), Signal(range(settling))
    m.d.sync += start.eq(0)
    with m.FSM():
        with m.State("idle"):
            m.d.comb += ports.idle.eq(~dirty)
            m.d.sync += [
                waited.eq(0),
                wanted.eq(ports.whole & ~dirty),
                dirty.eq(dirty | ports.begin),
            ]
            with m.If(dirty | ports.begin & ports.end):
                m.next = "settle"
            with m.Elif(ports.begin):
                m.next = "count"
        with m.State("count"):
            m.d.sync += wanted.eq(ports.whole)
            with m.If(ports.end):
                m.next = "settle"
        with m.State("settle"):
            m.d.sync += waited.eq(waited + 1)
            with m.If(waited == settling - 1):
                m.d.sync += start.eq(1)
                m.next = "work"
        with m.State("work"), m.If(done):
            m.d.sync += dirty.eq(0)
            m.next = "idle"
    return start, wanted


def bins(
    m: Module, number: Format, counting: Value, taking: Value, index: Value
) -> tuple[Pipeline, Value, Value]:
    """`counting` adds one to the bin at `index`, in even cycles only. `taking` leaves it zero.

    Returns a pipeline that is valid for a bin that was taken, with its index and its number.
    """
    write, read = block(m, shape(number), 1 << len(index), contents=())
    pipe, taken = Pipeline(m, counting | taking), Pipeline(m, taking)
    address = pipe.stage(index)
    m.d.comb += read.addr.eq(address)
    earlier = pipe.stage(address)
    # The count of two cycles ago has not reached the memory yet.
    again = pipe.valid_after(2) & (earlier == delayed(m, delayed(m, earlier)))
    count, step = pipe.stage(read.data, Mux(again, 2, 1))
    taken.reach(pipe.depth)
    index = taken.mark(pipe.keep(address))
    m.d.comb += [
        write.data.eq(pipe.stage(Mux(taken.valid, 0, count + step))),
        write.addr.eq(pipe.keep(address)),
        write.en.eq(pipe.valid),
    ]
    return taken, index, count
