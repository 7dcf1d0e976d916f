"""The ECP5's PLL, and the reset that waits for it."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from amaranth import ClockSignal, Elaboratable, Instance, Module, ResetSignal, Signal, Value
from amaranth.lib.cdc import FFSynchronizer

from gspped.model.errors import GsppedError

PHASE_DETECTOR_MHZ = 10, 400
VCO_MHZ = 400, 800
SETTLE_CYCLES = 1 << 12
"""The lock signal can flicker at first, so the reset lasts until it has been steady this long."""


@dataclass(frozen=True)
class Dividers:
    """The feedback comes from the primary output, and the clock from the secondary one."""

    reference: int
    feedback: int
    primary: int
    secondary: int

    @classmethod
    def find(cls, input_mhz: int, output_mhz: Fraction) -> Dividers:
        """The exact solution with the fastest phase detector and the VCO nearest its middle."""
        for reference in range(1, input_mhz // PHASE_DETECTOR_MHZ[0] + 1):
            detector = Fraction(input_mhz, reference)
            choices = [
                (abs(2 * vco - sum(VCO_MHZ)), int(vco / detector), secondary)
                for secondary in range(1, 129)
                if VCO_MHZ[0] <= (vco := output_mhz * secondary) <= VCO_MHZ[1]
                and not vco % detector
            ]
            if choices:
                _, primary, secondary = min(choices)
                return cls(reference, 1, primary, secondary)
        raise GsppedError(f"the PLL cannot make {float(output_mhz):g} MHz from {input_mhz} MHz")


class Clocks(Elaboratable):
    """Drives the clock and the reset of the `sync` domain. `restart` is asynchronous."""

    def __init__(self, clock: Value, input_mhz: int, output_mhz: Fraction, restart: Value) -> None:
        self.clock, self.restart = clock, restart
        self.dividers = Dividers.find(input_mhz, output_mhz)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        dividers = self.dividers
        feedback, locked, clock = Signal(), Signal(), Signal()
        m.submodules.pll = Instance(
            "EHXPLLL",
            # The loop filter as Project Trellis's ecppll sets it.
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKI_DIV=dividers.reference,
            p_CLKFB_DIV=dividers.feedback,
            p_FEEDBK_PATH="CLKOP",
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOP_DIV=dividers.primary,
            p_CLKOP_CPHASE=dividers.primary - 1,
            p_CLKOS_ENABLE="ENABLED",
            p_CLKOS_DIV=dividers.secondary,
            p_CLKOS_CPHASE=dividers.secondary - 1,
            i_CLKI=self.clock,
            i_CLKFB=feedback,
            i_RST=0,
            i_STDBY=0,
            o_CLKOP=feedback,
            o_CLKOS=clock,
            o_LOCK=locked,
        )
        # nextpnr derives this clock's constraint from the oscillator's and the dividers.
        m.d.comb += ClockSignal().eq(clock)

        steady = Signal()
        m.submodules.synchroniser = FFSynchronizer(locked & ~self.restart, steady)
        waited = Signal(range(SETTLE_CYCLES + 1), reset_less=True)
        with m.If(~steady):
            m.d.sync += waited.eq(0)
        with m.Elif(~waited[-1]):
            m.d.sync += waited.eq(waited + 1)
        reset = Signal(init=1, reset_less=True)
        m.d.sync += reset.eq(~waited[-1])
        m.d.comb += ResetSignal().eq(reset)
        return m
