"""The whole FPGA of a board: its PLL and its pins around the top level."""

from fractions import Fraction
from functools import partial
from pkgutil import resolve_name
from typing import Any

from amaranth import ClockDomain, Elaboratable, Module
from amaranth.build import Attrs, Pins, Resource
from amaranth.lib import io

from ..spec import BoardSpec
from ..top import LEDS, Top
from .pll import Clocks


def platform_of(board: BoardSpec, fpga: str) -> Any:
    platform = resolve_name(f"amaranth_boards.{board.platforms[fpga]}")()
    pulled_up = Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP")
    gate = Pins(" ".join(board.gate), dir="o", conn=("gpio", 0))
    platform.add_resources(
        [
            Resource("host_rx", 0, Pins(board.rx, dir="i"), pulled_up),
            Resource("host_tx", 0, Pins(board.tx, dir="o"), pulled_up),
            Resource("gate", 0, gate, Attrs(IO_TYPE="LVCMOS33")),
            *(
                Resource("strap", number, Pins(ball, dir="i"), pulled_up)
                for number, ball in enumerate(board.straps)
            ),
        ]
    )
    return platform


def oscillator_mhz(platform: Any) -> int:
    return round(platform.default_clk_frequency / 1e6)


def pins(m: Module, platform: Any, direction: str, name: str, number: int = 0) -> Any:
    buffer = io.Buffer(direction, platform.request(name, number, dir="-"))
    m.submodules[f"{name}{number}"] = buffer
    return getattr(buffer, direction)


class Chip(Elaboratable):
    """A board with fewer LEDs than LEDS has bits shows the first of them."""

    def __init__(self, board: BoardSpec, top: Top, clock_mhz: Fraction) -> None:
        self.board, self.top, self.clock_mhz = board, top, clock_mhz

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pin = partial(pins, m, platform)
        m.domains.sync = ClockDomain()
        m.submodules.clocks = Clocks(
            pin("i", platform.default_clk),
            oscillator_mhz(platform),
            self.clock_mhz,
            restart=pin("i", self.board.restart),
        )
        m.submodules.design = top = self.top
        for number in range(len(self.board.straps)):
            pin("i", "strap", number)
        for number in range(LEDS.size):
            if ("led", number) in platform.resources:
                m.d.comb += pin("o", "led", number).eq(top.leds.as_value()[number])
        m.d.comb += [
            top.rx.eq(pin("i", "host_rx")),
            pin("o", "host_tx").eq(top.tx),
            pin("o", "gate").eq(top.gate),
        ]
        return m
