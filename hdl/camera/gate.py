"""The pins that signal a result to a machine."""

from amaranth import Signal
from amaranth.lib import data
from amaranth.lib.wiring import Out

from gspped.model.descriptor.method import LABEL, UNKNOWN

from ..parts.routine import Routine
from ..parts.streams import Stage, assign, shape, sink

GATE = data.StructLayout({"label": shape(LABEL), "accepted": 1, "strobe": 1})
STROBE_CYCLES = 128
"""The label settles for this long, and then the strobe is high for as long."""


class Gate(Stage):
    """`i`: labels. Each gets a whole strobe, and stays on the pins until the next."""

    def __init__(self) -> None:
        super().__init__(i=sink(LABEL), o=Out(GATE, init={"label": UNKNOWN}))
        r, timer, label = Routine(self.m), Signal(range(STROBE_CYCLES + 1)), self.i.payload

        def main() -> None:
            r.take(self.i, *assign(self.o, label=label, accepted=label != UNKNOWN))
            for level in 1, 0:
                with r.count(timer, STROBE_CYCLES // 2):
                    pass
                r.do(self.o.strobe.eq(level))

        r.run(main)
