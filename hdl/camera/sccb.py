"""The master of a sensor's SCCB bus."""

from amaranth import Cat, Const, Mux, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from ..parts.crossing import synchronised
from ..parts.routine import Routine
from ..parts.streams import Stage, sink

TRANSFER = data.StructLayout({"register": 8, "value": 8, "read": 1})
QUARTERS = 100
"""Of a bit, in a millisecond. 25 kHz is slow enough for the FPGA's own weak pull-up."""


class Sccb(Stage):
    """`i`: is taken when its transfer has ended. `found`: what the last read gave, or all ones
    without a sensor. `sioc`: the clock. `siod`: low pulls the data line down. `heard`: that line.

    As SCCB asks, the ninth bit is ignored, and a read has a stop between its two halves.
    """

    def __init__(self, address: int, millisecond: int) -> None:
        super().__init__(
            i=sink(TRANSFER), found=Out(8), sioc=Out(1, init=1), siod=Out(1, init=1), heard=In(1)
        )
        m, job, sioc, siod = self.m, self.i.payload, self.sioc, self.siod
        r, heard = Routine(m), synchronised(m, self.heard)
        timer = Signal(range(millisecond // QUARTERS))
        tick = timer == 0
        m.d.sync += timer.eq(Mux(tick, millisecond // QUARTERS - 1, timer - 1))
        bits, bit = Signal(9), Signal(4)

        def start() -> None:
            r.until(tick, siod.eq(0))
            r.until(tick, sioc.eq(0))

        def stop() -> None:
            r.until(tick, siod.eq(0))
            r.until(tick, sioc.eq(1))
            r.until(tick, siod.eq(1))
            r.until(tick)

        def exchange() -> None:
            with r.count(bit, len(bits)):
                r.until(tick, siod.eq(bits[-1]))
                r.until(tick, sioc.eq(1))
                r.until(tick, bits.eq(Cat(heard, bits)))
                r.until(tick, sioc.eq(0))

        def send(byte: Const) -> None:
            r.call(exchange, bits.eq(Cat(Const(1, 1), byte)))

        def main() -> None:
            r.until(self.i.valid)
            r.call(start)
            send(Const(address << 1, 8))
            send(job.register)
            with r.when(~job.read):
                send(job.value)
            with r.when(job.read):
                r.call(stop)
                r.call(start)
                send(Const(address << 1 | 1, 8))
                send(Const(0xFF, 8))
                r.do(self.found.eq(bits[1:]))
            r.call(stop)
            r.take(self.i)

        r.run(main)
