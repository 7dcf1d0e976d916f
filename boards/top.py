"""All that runs on the board's one clock: the UART, the endpoint, the LEDs and the header pins."""

from fractions import Fraction

from amaranth import Cat, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.hdl.camera.gate import GATE
from gspped.hdl.config import Config
from gspped.hdl.link.endpoint import Contents, Endpoint
from gspped.hdl.link.uart import Uart
from gspped.hdl.parts.streams import Stage, assign, connect
from gspped.model.descriptor.method import LABEL, UNKNOWN
from gspped.model.protocol import BAUD

LEDS = data.StructLayout(
    {"alive": 1, "loaded": 1, "accepted": 1, "rejected": 1, "error": 1, "label": 3}
)
STROBE_CYCLES = 512
"""The label settles for this long, and then the strobe is high for as long."""
BLINK_BITS = 26


class Top(Stage):
    """`leds` and `gate` show the latest result of a CLASSIFY request."""

    def __init__(self, config: Config, clock_mhz: Fraction, contents: Contents) -> None:
        super().__init__(
            rx=In(1, init=1),
            tx=Out(1, init=1),
            leds=Out(LEDS),
            gate=Out(GATE, init={"label": UNKNOWN}),
        )
        m = self.m
        m.submodules.uart = uart = Uart(BAUD / (clock_mhz * 10**6))
        m.submodules.endpoint = endpoint = Endpoint(config, contents)
        self.core = endpoint.core
        m.d.comb += [uart.rx.eq(self.rx), self.tx.eq(uart.tx)]
        connect(m, uart.o, endpoint.i)
        connect(m, endpoint.o, uart.i)

        events, leds, gate = endpoint.events, self.leds, self.gate
        blink, error = Signal(BLINK_BITS + 1), Signal(2)
        m.d.sync += blink.eq(blink[:-1] + 1)
        # The error LED stays lit for one to two blinks.
        with m.If(events.error):
            m.d.sync += error.eq(0b11)
        with m.Elif(blink[-1]):
            m.d.sync += error.eq(error[1:])
        m.d.sync += assign(leds, alive=blink[-2], loaded=endpoint.loaded, error=error[0])

        phase = Signal(range(2 * STROBE_CYCLES))
        over, counting = Signal(), Signal()
        with m.If(events.result):
            m.d.sync += assign(gate, label=events.label, accepted=events.accepted, strobe=0)
            m.d.sync += assign(
                leds,
                accepted=events.accepted,
                rejected=~events.accepted,
                label=events.label & events.accepted.replicate(LABEL.bits),
            )
            m.d.sync += [Cat(phase, over).eq(0), counting.eq(1)]
        with m.Elif(counting):
            m.d.sync += [Cat(phase, over).eq(phase + 1), counting.eq(~over)]
            m.d.sync += gate.strobe.eq(phase[-1])
