"""The sizes of core that are known to meet timing, and the FPGAs that they go into."""

from dataclasses import dataclass
from fractions import Fraction

from gspped.hdl.config import Config
from gspped.model.descriptor.method import PAPER

SLOWER_MHZ = Fraction(100)
"""For the paper's wider arithmetic, and for the front end, whose memories span the chip."""


@dataclass(frozen=True)
class Preset:
    pixels: int
    lanes: int
    clock_mhz: Fraction

    def clock_for(self, config: Config) -> Fraction:
        slower = config.method is PAPER or config.frames
        return min(self.clock_mhz, SLOWER_MHZ) if slower else self.clock_mhz


PRESETS = {
    "small": Preset(pixels=4, lanes=1, clock_mhz=Fraction(225, 2)),
    "standard": Preset(pixels=8, lanes=2, clock_mhz=Fraction(225, 2)),
    "fast": Preset(pixels=32, lanes=8, clock_mhz=Fraction(100)),
    "fastest": Preset(pixels=64, lanes=16, clock_mhz=Fraction(100)),
}


@dataclass(frozen=True)
class Fpga:
    """Nominal resources. The tools would let a 12F use as much as a 25F."""

    luts: int
    ebr: int
    dsp: int
    preset: str
    """The default."""


FPGAS = {
    "12F": Fpga(12_000, 32, 28, "small"),
    "25F": Fpga(24_288, 56, 28, "standard"),
    "45F": Fpga(43_848, 108, 72, "standard"),
    "85F": Fpga(83_640, 208, 156, "standard"),
}
