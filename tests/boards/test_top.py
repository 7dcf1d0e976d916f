"""The board's top level: its pins, and the PLL."""

from dataclasses import replace
from fractions import Fraction

import pytest

from gspped.boards.catalogue import BOARDS
from gspped.boards.ecp5.chip import oscillator_mhz, platform_of
from gspped.boards.ecp5.pll import Dividers
from gspped.boards.presets import PRESETS
from gspped.boards.top import Top
from gspped.hdl.config import Config
from gspped.hdl.link.endpoint import Contents
from gspped.model.errors import GsppedError
from gspped.model.training import store
from gspped.sim.benches.runner import simulate, write_verilog


def test_pins(demo_model, tmp_path):
    # Checking a large model at each reset would take most of the bench's time.
    few = demo_model.bank.templates["label"] == 1
    bank = replace(demo_model.bank, templates=demo_model.bank.templates[few])
    store.save(
        replace(demo_model, bank=bank, origins=demo_model.origins[few]), tmp_path / "model.gspped"
    )
    clock = PRESETS["standard"].clock_for(Config(), "85F")
    (tmp_path / "clock.json").write_text(str(float(clock)))
    simulate(write_verilog(Top(Config(), clock, Contents.of(bank)), tmp_path), "top", tmp_path)


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
@pytest.mark.parametrize("preset", PRESETS)
def test_pll_stays_within_the_data_sheet(board, preset):
    clock = PRESETS[preset].clock_mhz
    oscillator = oscillator_mhz(platform_of(board, board.default_fpga))
    dividers = Dividers.find(oscillator, clock)
    detector = Fraction(oscillator, dividers.reference)
    vco = detector * dividers.feedback * dividers.primary
    assert detector >= 10 and 400 <= vco <= 800 and dividers.primary <= 128
    assert vco / dividers.secondary == clock


def test_impossible_clock():
    with pytest.raises(GsppedError, match=r"cannot make 101\.3 MHz"):
        Dividers.find(25, Fraction("101.3"))
