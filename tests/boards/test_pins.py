"""Each board's pins, as the tools are told them, against the board's own constraint file."""

import re
from fractions import Fraction

import pytest
from amaranth.lib.wiring import In, Out

from gspped.boards import camera
from gspped.boards.catalogue import BOARDS
from gspped.boards.ecp5.camera_chip import CameraChip
from gspped.boards.ecp5.chip import Chip, platform_of
from gspped.boards.top import GATE, LEDS
from gspped.hdl.camera import capture, flash
from gspped.hdl.camera.buttons import BUTTONS
from gspped.hdl.camera.supervisor import CONTROLS
from gspped.hdl.parts.streams import Stage
from gspped.hdl.screen.tmds import LINES

# From ulx3s_v20.lpf of emard/ulx3s, and icepi-zero-v1_4.lpf of cheyao/icepi-zero.
BALLS = {
    "ulx3s": {
        "clk25": "G2",
        "button_fire": "R1",
        "host_rx": "M1",
        "host_tx": "L4",
        "led": "B2 C2 C1 D2 D1 E2 E1 H3",
        "gate": "B11 A10 A9 B9 A7 C8 C6 A6 C11 A11 B10 C10",
        "strap": "L2 F1",
    },
    "icepi-zero": {
        "clk50": "M1",
        "button": "C4",
        "host_rx": "K16",
        "host_tx": "K15",
        "led": "E13 D14 E12 C13 D13",
        "gate": "H3 R3 N4 E4 F1 F2 P2 M2 L1 J2 D4 P3",
    },
}
OSCILLATORS = {"ulx3s": 25e6, "icepi-zero": 50e6}


@pytest.mark.parametrize("name", BOARDS)
def test_balls_and_oscillator(name):
    board = BOARDS[name]
    top = Stage(rx=In(1), tx=Out(1), leds=Out(LEDS), gate=Out(GATE))
    plan = platform_of(board, board.default_fpga).prepare(
        Chip(board, top, Fraction(100)), debug_verilog=False
    )
    found = {}
    for port, ball in re.findall(
        r'LOCATE COMP "(\w+)_\d+__io.*" SITE "(\w+)"', plan.files["top.lpf"]
    ):
        found.setdefault(port, []).append(ball)
    assert {port: " ".join(balls) for port, balls in found.items()} == BALLS[name]
    (hertz,) = re.findall(r"FREQUENCY PORT .* ([\d.]+) HZ", plan.files["top.lpf"])
    assert float(hertz) == OSCILLATORS[name]


# From camtest.py of lawrie/ulx3s-nmigen-examples, and top_OV7640.v of emard/ulx3s-misc.
SENSOR_BALLS = {
    "angled": ("B11", "C11", "B10", "B9", "C10", "C4 B4 A2 B1 A4 A5 A6 B6 A9 A10 A11"),
    "straight": ("C11", "B11", "A9", "C10", "B9", "B4 C4 B1 A2 A5 A4 B6 A6 B10 A11 A10"),
}


@pytest.mark.parametrize("header", SENSOR_BALLS)
def test_balls_of_the_camera(header):
    board = BOARDS["ulx3s"]
    top = Stage(
        **dict.fromkeys(("rx", "sensor_data", "flash_data"), In(1)),
        **dict.fromkeys(("tx", "text"), Out(1)),
        sensor=Out(CONTROLS),
        flash=Out(flash.PINS),
        gate=Out(GATE),
        buttons=In(BUTTONS),
        pixels=In(capture.PINS),
        dvi=Out(LINES),
        leds=Out(camera.LEDS),
    )
    chip = CameraChip(board, header, top, Fraction(100))
    constraints = platform_of(board, "85F").prepare(chip, debug_verilog=False).files["top.lpf"]
    found = {}
    for port, ball in re.findall(r'LOCATE COMP "(\w+?)_\d+__.*" SITE "(\w+)"', constraints):
        found.setdefault(port, []).append(ball)
    names = "siod", "sioc", "xclk", "pwdn", "reset", "pixels"
    assert tuple(" ".join(found[name]) for name in names) == SENSOR_BALLS[header]
    balls = [ball for each in found.values() for ball in each]
    assert len(set(balls)) == len(balls)
    assert {"A16", "A14", "A12", "A17"} <= set(found["hdmi"])
