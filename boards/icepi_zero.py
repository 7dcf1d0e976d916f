"""The Icepi Zero, in revisions 1.3 and 1.4. Revision 1.0 has its clock and LEDs on other pins."""

from .spec import BoardSpec

ICEPI_ZERO = BoardSpec(
    name="icepi-zero",
    title="Icepi Zero",
    platforms={"25F": "icepi_zero:IcepiZero1_3Platform"},
    package="CABGA256",
    rx="K16",
    tx="K15",
    restart="button",
    # The header is a Raspberry Pi's, whose usual I2C, SPI and UART pins all lie below these.
    gate=tuple(str(pin) for pin in range(16, 28)),
    # Only the newest openFPGALoader knows the board by name.
    programmer=("-c", "ft231X", "--pins=7:3:5:6"),
    socket="the USB socket of its programmer",
)
