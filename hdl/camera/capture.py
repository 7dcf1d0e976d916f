"""From a sensor's pins to pairs of pixels."""

from amaranth import Cat, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In

from ..frames.formats import pulses
from ..link.arbiter import PAIR
from ..parts.crossing import synchronised
from ..parts.pipeline import delayed
from ..parts.streams import Stage

PINS = data.StructLayout({"data": 8, "pclk": 1, "href": 1, "vsync": 1})


class Capture(Stage):
    """`pins`: asynchronous.

    PCLK is sampled, at four times its rate or more, so ringing on a loose wire clocks nothing. A
    line that ends within a pair gets no `last`, and so spoils its frame instead of shifting it.
    """

    def __init__(self) -> None:
        super().__init__(pins=In(PINS), o=pulses(PAIR))
        m, pins = self.m, synchronised(self.m, self.pins)
        rising, pins = delayed(m, pins.pclk & ~delayed(m, pins.pclk), pins)
        pair, place = self.o.payload, Signal(4, init=1)
        quad, whole, first = Signal(32, reset_less=True), Signal(), Signal()
        m.d.sync += self.o.valid.eq(0)
        with m.If(self.o.valid):
            m.d.sync += first.eq(0)
        # A pair waits for the next edge, which shows whether it was the last of its line.
        with m.If(rising):
            m.d.sync += [
                quad.eq(Cat(quad[8:], pins.data)),
                place.eq(Cat(place[-1] | ~pins.href, place[:-1] & pins.href.replicate(3))),
                whole.eq(place[-1] & pins.href),
                self.o.valid.eq(whole),
                pair.eq(Cat(quad, first, ~pins.href)),
            ]
            with m.If(pins.vsync):
                m.d.sync += first.eq(1)
