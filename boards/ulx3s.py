"""The ULX3S: its pins, and the design that joins them to the top level."""

from fractions import Fraction
from typing import Any

from amaranth import Cat, ClockDomain, Elaboratable, Module
from amaranth.build import Attrs, Pins, Resource
from amaranth.lib import io
from amaranth_boards import ulx3s

from .ecp5.pll import Clocks
from .top import Top

OSCILLATOR_MHZ = 25


def platform(fpga: str) -> Any:
    board = getattr(ulx3s, f"ULX3S_{fpga}_Platform")()
    pulled_up = Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP")
    gate = " ".join([*(f"{pin}+" for pin in range(8)), *(f"{pin}-" for pin in range(4))])
    board.add_resources(
        [
            Resource("host_rx", 0, Pins("M1", dir="i"), pulled_up),
            Resource("host_tx", 0, Pins("L4", dir="o"), pulled_up),
            # While its GPIO0 is low, the ESP32's stock firmware loads a bitstream of its own. That
            # pin is L2 up to board v3.0.8 and F1 from v3.1.6. On the other revision F1 is the
            # ESP32's enable and L2 a spare GPIO, so both are pulled up and neither is driven.
            Resource("esp32_straps", 0, Pins("L2 F1", dir="i"), pulled_up),
            Resource("gate", 0, Pins(gate, dir="o", conn=("gpio", 0)), Attrs(IO_TYPE="LVCMOS33")),
        ]
    )
    return board


class Ulx3s(Elaboratable):
    """The FIRE1 button resets the design."""

    def __init__(self, top: Top, clock_mhz: Fraction) -> None:
        self.top, self.clock_mhz = top, clock_mhz

    def elaborate(self, platform: Any) -> Module:
        m = Module()

        def pins(direction: str, name: str, number: int = 0) -> Any:
            buffer = io.Buffer(direction, platform.request(name, number, dir="-"))
            m.submodules[f"{name}{number}"] = buffer
            return getattr(buffer, direction)

        m.domains.sync = ClockDomain()
        m.submodules.clocks = Clocks(
            pins("i", "clk25"), OSCILLATOR_MHZ, self.clock_mhz, restart=pins("i", "button_fire")
        )
        m.submodules.design = top = self.top
        pins("i", "esp32_straps")
        m.d.comb += [
            top.rx.eq(pins("i", "host_rx")),
            pins("o", "host_tx").eq(top.tx),
            Cat(pins("o", "led", number) for number in range(8)).eq(top.leds),
            pins("o", "gate").eq(top.gate),
        ]
        return m
