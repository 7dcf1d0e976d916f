"""All that the camera's logic knows of a sensor. Each sensor is one file beside this."""

from dataclasses import dataclass

type Registers = tuple[tuple[int, int], ...]
"""Each with its value, in the order of writing."""


@dataclass(frozen=True)
class Sensor:
    """It takes a 25 MHz clock, and has registers of one byte on an SCCB bus. Once set up, it sends
    640x480 pixels as Y, Cb, Y, Cr, with VSYNC and HREF active high and data valid as PCLK rises."""

    name: str
    """As `--camera` takes it."""
    address: int
    """Of seven bits."""
    identity: Registers
    """What these two must read."""
    setup: Registers
    """For the picture, with automatic exposure."""
    hold: Registers
    """To keep the exposure, the gain and the white balance as they are."""
    witness: int
    """A register of the `setup` that reads otherwise after a loss of power."""
    start_ms: int
    """From the end of a reset to the first transfer."""
    pause_ms: int
    """After each transfer."""
