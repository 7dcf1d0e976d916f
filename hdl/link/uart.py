"""8N1 serial lines at any ratio of clock to baud rate."""

from fractions import Fraction

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from ..parts.streams import Stage, sink, source

PHASE_BITS = 14
"""Keeps the rate within 0.2% for a clock of up to 60 times the baud rate."""


def _ticks(m: Module, baud_per_clock: Fraction, running: Value, first: float) -> Value:
    """A pulse for each bit, the first one `first` bit times after `running` rises."""
    step = round(baud_per_clock * 2**PHASE_BITS)
    phase = Signal(PHASE_BITS + 1)
    with m.If(running):
        m.d.sync += phase.eq(phase[:-1] + step)
    with m.Else():
        # The cycle in which `running` is set counts too.
        m.d.sync += phase.eq(round((1 - first) * 2**PHASE_BITS) + step)
    return phase[-1]


class Uart(Stage):
    """`rx` is asynchronous. `o`: its bytes, each valid for one cycle whether or not it is taken.
    `i`: bytes to send on `tx`.
    """

    def __init__(self, baud_per_clock: Fraction) -> None:
        super().__init__(rx=In(1, init=1), tx=Out(1, init=1), i=sink(8), o=source(8))
        m = self.m

        level, receiving = Signal(init=1), Signal()
        m.submodules.synchroniser = FFSynchronizer(self.rx, level, init=1)
        # Starts as all ones, so the start bit's arrival at the bottom marks the stop bit's turn.
        received = Signal(9, init=-1)
        middle = _ticks(m, baud_per_clock, receiving, 0.5)
        started = Signal()
        m.d.comb += self.o.payload.eq(received[1:])
        m.d.sync += self.o.valid.eq(0)
        with m.If(~receiving):
            m.d.sync += [receiving.eq(~level), received.eq(-1), started.eq(0)]
        with m.Elif(middle & ~received[0]):
            m.d.sync += [self.o.valid.eq(level), receiving.eq(0)]
        with m.Elif(middle):
            # A start bit that is gone by its middle was a glitch.
            m.d.sync += [received.eq(Cat(received[1:], level)), started.eq(1)]
            m.d.sync += receiving.eq(started | ~level)

        left, bits = Signal(range(11)), Signal(8)
        sending = Signal()
        end_of_bit = _ticks(m, baud_per_clock, sending, 1)
        m.d.comb += self.i.ready.eq(~sending)
        with m.If(~sending):
            m.d.sync += [bits.eq(self.i.payload), left.eq(9)]
            m.d.sync += [self.tx.eq(~self.i.valid), sending.eq(self.i.valid)]
        with m.Elif(end_of_bit):
            m.d.sync += [Cat(self.tx, bits).eq(Cat(bits, 1)), left.eq(left - 1)]
            m.d.sync += sending.eq(left != 0)
