"""The sizes of core that are known to meet timing, and the FPGAs that they go into."""

from dataclasses import dataclass, replace
from fractions import Fraction

from gspped.hdl.config import Config
from gspped.model.descriptor.method import PAPER, ROBUST, Method
from gspped.model.trained import Model

DEFAULT_MHZ = Fraction(125)
"""For the default designs of the 12F and the 85F, which meet it with three seeds."""
SLOWER_MHZ = Fraction(100)
"""For the paper's wider arithmetic, and for the front end, whose memories span the chip."""
CAMERA_MHZ = Fraction(175, 2)
"""A camera fills nearly all block memories, so some lie far from their users."""
WIDE_LANES, WIDE_RUNS = 4, 8192
"""All that an 85F has block memories for, with both a wide core and the front end."""
CAMERA_RUNS = 4096
"""Enough for 640x480, and it leaves block memories for the screen."""


@dataclass(frozen=True)
class Preset:
    pixels: int
    lanes: int
    clock_mhz: Fraction
    blocks: int
    """The block memories of a `robust` design, apart from its templates and references."""
    capacity: int = Config.capacity
    references: int = Config.references
    """The least room that a build has for each."""
    frame_pixels: int = 1

    def config(self, method: Method, frames: bool = False) -> Config:
        sizes = self.pixels, self.lanes, self.capacity, frames, self.references
        return Config(method, *sizes, frame_pixels=self.frame_pixels)

    def config_for(self, model: Model, frames: bool = False) -> Config:
        return self.config(model.bank.method, frames).grown_for(model)

    def clock_for(self, config: Config, fpga: str) -> Fraction:
        if config.camera:
            return CAMERA_MHZ
        usual = replace(PRESETS[FPGAS[fpga].preset].config(ROBUST), capacity=Config.capacity)
        if fpga in ("12F", "85F") and config == usual:
            return DEFAULT_MHZ
        slower = config.method is PAPER or config.frames
        return min(self.clock_mhz, SLOWER_MHZ) if slower else self.clock_mhz


PRESETS = {
    "small": Preset(
        pixels=4, lanes=1, clock_mhz=Fraction(225, 2), blocks=10, capacity=512, references=16
    ),
    "standard": Preset(pixels=8, lanes=2, clock_mhz=Fraction(225, 2), blocks=18),
    "fast": Preset(pixels=32, lanes=8, clock_mhz=Fraction(225, 2), blocks=57, frame_pixels=16),
    # For export alone: it fills most of an 85F, and has not been routed there.
    "fastest": Preset(pixels=64, lanes=16, clock_mhz=Fraction(100), blocks=129, frame_pixels=16),
}


def on_board(config: Config) -> Config:
    """What becomes of a preset's design in an FPGA. Exported Verilog has no such limits."""
    if config.frames and config.wide:
        config = replace(config, lanes=WIDE_LANES, runs=WIDE_RUNS)
    return replace(config, colour=config.frames)


def for_camera(config: Config) -> Config:
    return replace(config, frames=True, colour=True, runs=CAMERA_RUNS, camera=True)


@dataclass(frozen=True)
class Fpga:
    """Nominal resources. The tools would let a 12F use as much as a 25F."""

    luts: int
    ebr: int
    dsp: int
    preset: str
    """The default."""
    most_pixels: int
    """Of the fastest preset whose logic fits."""


FPGAS = {
    "12F": Fpga(12_000, 32, 28, "small", 4),
    "25F": Fpga(24_288, 56, 28, "standard", 8),
    "45F": Fpga(43_848, 108, 72, "standard", 8),
    "85F": Fpga(83_640, 208, 156, "standard", 64),
}
