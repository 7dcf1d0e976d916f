"""DVI's line code, and its serial form."""

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data
from amaranth.lib.wiring import Out

from ..parts.pipeline import delayed, lookup
from ..parts.streams import Stage, sink

CONTROLS = 0b1101010100, 0b0010101011, 0b0101010100, 0b1010101011
CLOCK = 0b0000011111
SYMBOLS = data.ArrayLayout(10, 3)
"""Blue, green and red."""
LINES = data.ArrayLayout(2, 4)
"""Those three and the clock, each with the earlier of its two bits lowest."""


def encoded(m: Module, byte: Value, control: Value, active: Value) -> Value:
    """The symbol for a byte while the picture is `active`, and otherwise for two control bits."""
    ones = sum(byte)
    xnor = (ones > 4) | (ones == 4) & ~byte[0]
    smooth = Cat(byte[: k + 1].xor() ^ xnor & k % 2 for k in range(8))
    smooth, xor, control, active = delayed(m, smooth, ~xnor, control, active)

    symbol, disparity, excess = Signal(10), Signal(signed(6)), Signal(signed(6))
    m.d.comb += excess.eq(2 * sum(smooth) - 8)
    invert = Mux((disparity == 0) | (excess == 0), ~xor, disparity[-1] == excess[-1])
    with m.If(active):
        m.d.sync += symbol.eq(Cat(smooth ^ invert.replicate(8), xor, invert))
        m.d.sync += disparity.eq(disparity + Mux(invert, 2 * xor - excess, excess - 2 * ~xor))
    with m.Else():
        m.d.sync += [symbol.eq(lookup(CONTROLS, control)), disparity.eq(0)]
    return symbol


class Serialiser(Stage):
    """Runs at five times the rate of the pixels. `o`: for the pins' double-rate registers."""

    def __init__(self) -> None:
        super().__init__(i=sink(SYMBOLS), o=Out(LINES))
        m, phase = self.m, Signal(5, init=1)
        m.d.sync += phase.eq(phase.rotate_left(1))
        m.d.comb += self.i.ready.eq(phase[0])
        for line, symbol in zip(self.o, [*delayed(m, list(self.i.payload)), CLOCK], strict=True):
            bits = Signal(10, reset_less=True)
            m.d.sync += [bits.eq(Mux(phase[1], symbol, bits[2:])), line.eq(bits)]
