"""The whole FPGA of a camera: its clocks and its pins around the top level."""

from fractions import Fraction
from typing import Any

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    Const,
    DomainRenamer,
    Elaboratable,
    Instance,
    Module,
    ResetSignal,
)
from amaranth.build import Attrs, Pins, Resource
from amaranth.lib import cdc, io

from ..camera import LEDS, SHIFT_MHZ, CameraTop
from ..spec import BoardSpec
from .chip import oscillator_mhz, pins
from .pll import Clocks

PREFERENCES = "SYSCONFIG MASTER_SPI_PORT=DISABLE;"
"""Leaves the flash to the design, once that has been loaded."""
BUTTONS = {"fire1": ("fire", 0), "fire2": ("fire", 1)}


class CameraChip(Elaboratable):
    """The board's oscillator is the screen's pixel clock, and the sensor's clock too."""

    def __init__(self, board: BoardSpec, header: str, top: CameraTop, clock_mhz: Fraction) -> None:
        self.board, self.header, self.top, self.clock_mhz = board, header, top, clock_mhz

    def elaborate(self, platform: Any) -> Module:
        m, top = Module(), self.top
        m.submodules.design = top
        m.domains += map(ClockDomain, ("sync", "pixel", "shift"))
        clock, mhz = pins(m, platform, "i", platform.default_clk), oscillator_mhz(platform)
        m.submodules.clocks = Clocks(clock, mhz, self.clock_mhz, Const(0))
        m.submodules.fast = DomainRenamer("shift")(
            Clocks(clock, mhz, Fraction(SHIFT_MHZ), Const(0))
        )
        m.d.comb += ClockSignal("pixel").eq(clock)
        m.submodules.reset = cdc.ResetSynchronizer(
            ResetSignal() | ResetSignal("shift"), domain="pixel"
        )

        for number in range(len(self.board.straps)):
            pins(m, platform, "i", "strap", number)
        for number in range(LEDS.size):
            m.d.comb += pins(m, platform, "o", "led", number).eq(top.leds.as_value()[number])
        for name, _ in top.buttons.shape():
            button, number = BUTTONS.get(name, (name, 0))
            m.d.comb += top.buttons[name].eq(pins(m, platform, "i", f"button_{button}", number))
        m.d.comb += [top.rx.eq(pins(m, platform, "i", "host_rx"))]
        m.d.comb += pins(m, platform, "o", "host_tx").eq(top.tx)
        self._headers(m, platform)
        self._flash(m, platform.request("spi_flash", dir="-"))
        hdmi = platform.request("hdmi", dir="-")
        m.submodules.dvi = dvi = io.DDRBuffer("o", hdmi.d + hdmi.clk, o_domain="shift")
        m.d.comb += [dvi.o[half].eq(Cat(line[half] for line in top.dvi)) for half in range(2)]
        return m

    def _headers(self, m: Module, platform: Any) -> None:
        assert self.board.camera
        top, wiring = self.top, self.board.camera
        pull = {"siod": "UP", "pixels": "DOWN"}
        outputs = {"sorter": wiring.gate, "text": (wiring.text,)}
        for name, places in (wiring.sensor(self.header) | outputs).items():
            direction = {"siod": "io", "pixels": "i"}.get(name, "o")
            # A weak drive rings less on loose wires.
            attrs = Attrs(IO_TYPE="LVCMOS33", DRIVE="4", PULLMODE=pull.get(name, "NONE"))
            own = Pins(" ".join(places), dir=direction, conn=("gpio", 0))
            platform.add_resources([Resource(name, 0, own, attrs)])
        for name, level in (
            ("sioc", top.sensor.sioc),
            ("reset", top.sensor.running),
            ("pwdn", 0),
            ("sorter", top.gate),
            ("text", top.text),
        ):
            m.d.comb += pins(m, platform, "o", name).eq(level)
        m.d.comb += top.pixels.eq(pins(m, platform, "i", "pixels"))
        m.submodules.siod = siod = io.Buffer("io", platform.request("siod", dir="-"))
        m.d.comb += [siod.o.eq(0), siod.oe.eq(~top.sensor.siod), top.sensor_data.eq(siod.i)]
        m.submodules.xclk = xclk = io.DDRBuffer(
            "o", platform.request("xclk", dir="-"), o_domain="pixel"
        )
        m.d.comb += xclk.o[0].eq(1)

    def _flash(self, m: Module, chip: Any) -> None:
        given = self.top.flash
        for port, level in (
            (chip.cs, given.select),
            (chip.copi, given.data),
            (chip.hold, 0),
            (chip.wp, 0),
        ):
            m.submodules += (buffer := io.Buffer("o", port))
            m.d.comb += buffer.o.eq(level)
        m.submodules.flash_data = heard = io.Buffer("i", chip.cipo)
        m.d.comb += self.top.flash_data.eq(heard.i)
        m.submodules.flash_clock = Instance("USRMCLK", i_USRMCLKI=given.clock, i_USRMCLKTS=0)
