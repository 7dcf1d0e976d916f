"""All that differs between boards. It is plain data, so the host reads it without Amaranth."""

from dataclasses import dataclass

HEADERS = "angled", "straight"
"""The two rows of a header change places with the kind that is fitted."""


@dataclass(frozen=True, eq=False)
class CameraWiring:
    """Pins of the connector `gpio`."""

    angled: dict[str, tuple[str, ...]]
    """Of the sensor. `pixels` are D0 to D7, PCLK, HREF and VSYNC."""
    gate: tuple[str, ...]
    text: str

    def sensor(self, header: str) -> dict[str, tuple[str, ...]]:
        rows = str.maketrans("+-", "-+" if header == "straight" else "+-")
        return {name: tuple(p.translate(rows) for p in pins) for name, pins in self.angled.items()}


@dataclass(frozen=True, eq=False)
class BoardSpec:
    """The oscillator, the LEDs and the speed grade come from amaranth-boards."""

    name: str
    """As `--board` takes it."""
    title: str
    platforms: dict[str, str]
    """The class in amaranth-boards for each FPGA that the board is sold with, the default first."""
    package: str
    """As nextpnr calls it."""
    rx: str
    tx: str
    """The balls on which the FPGA hears the host and answers it."""
    restart: str
    """The name of the button in amaranth-boards. Number 0 of that name resets the design."""
    gate: tuple[str, ...]
    """The pins of the connector `gpio` that show the latest result, in the order of GATE's bits."""
    programmer: tuple[str, ...]
    """The options that tell openFPGALoader how to reach the FPGA."""
    socket: str
    """Where the cable to the host goes."""
    usb_product: str | None = None
    """A part of the name under which its FT231X appears, if it has a name of its own."""
    straps: tuple[str, ...] = ()
    """Balls that must be pulled up and never driven."""
    camera: CameraWiring | None = None
    """For a board that also has six buttons, a DVI socket and a 25 MHz oscillator."""

    @property
    def default_fpga(self) -> str:
        return next(iter(self.platforms))
