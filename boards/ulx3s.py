"""Radiona's ULX3S."""

from .spec import BoardSpec, CameraWiring

ULX3S = BoardSpec(
    name="ulx3s",
    title="ULX3S",
    platforms={fpga: f"ulx3s:ULX3S_{fpga}_Platform" for fpga in ("85F", "45F", "25F", "12F")},
    package="CABGA381",
    rx="M1",
    tx="L4",
    restart="button_fire",
    gate=(*(f"{pin}+" for pin in range(8)), *(f"{pin}-" for pin in range(4))),
    programmer=("-b", "ulx3s"),
    socket="US1",
    usb_product="ULX3S",
    # While its GPIO0 is low, the ESP32's stock firmware loads a bitstream of its own. That pin is
    # L2 up to board v3.0.8 and F1 from v3.1.6. On the other revision F1 is the ESP32's enable and
    # L2 a spare GPIO.
    straps=("L2", "F1"),
    camera=CameraWiring(
        angled={
            "siod": ("0+",),
            "sioc": ("0-",),
            "xclk": ("2-",),
            "pwdn": ("3+",),
            "reset": ("3-",),
            "pixels": ("10+", "10-", "9+", "9-", "8+", "8-", "7+", "7-", "2+", "1+", "1-"),
        },
        gate=(*(f"{pin}+" for pin in range(18, 28)), "18-", "19-"),
        text="20-",
    ),
)
