"""The build's own logic, with the FPGA tools replaced. `make` runs the real ones."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gspped.boards.ecp5 import flow, memories, tools
from gspped.boards.presets import PRESETS
from gspped.boards.room import blocks, check_room
from gspped.boards.ulx3s import ULX3S
from gspped.host.benchmarks.builds import BUILDS
from gspped.host.cli import main
from gspped.model.errors import GsppedError
from gspped.model.training import store


class Tools:
    """Writes what the tools would, with chosen figures."""

    def __init__(self):
        self.calls, self.fmax, self.luts = [], 130.0, 11_000
        self.other_clocks, self.fmax_by_seed = {}, {}

    def __call__(self, tool, *arguments, folder, watch_from=None):
        self.calls.append(tool)
        if tool == "nextpnr_ecp5":
            self.options = arguments
            self.fmax = self.fmax_by_seed.get(arguments[arguments.index("--seed") + 1], self.fmax)
            if self.fmax is None:
                assert watch_from
                raise tools.Stuck
        used = {"TRELLIS_COMB": self.luts, "TRELLIS_FF": 9, "DP16KD": 27, "MULT18X18D": 22}
        timing = {
            "utilization": {cell: {"used": count} for cell, count in used.items()},
            "fmax": {"clk": {"achieved": self.fmax, "constraint": 100}} | self.other_clocks,
        }
        lut = {"type": "LUT4", "connections": {"Z": [2]}, "port_directions": {"Z": "output"}}
        cells = dict.fromkeys(range(self.luts), lut)
        files = {
            "yosys": {"top.json": json.dumps({"modules": {"top": {"ports": {}, "cells": cells}}})},
            "nextpnr_ecp5": {"timing.json": json.dumps(timing), "routed.config": ""},
            "ecppack": {flow.BITSTREAM: "bits"},
        }
        for name, text in files.get(tool, {}).items():
            (folder / name).write_text(text)


elaborate, designs = flow.elaborate, {}


def elaborate_once(target):
    if (key := repr(replace(target, seed=None))) not in designs:
        designs[key] = elaborate(target)
    return designs[key]


@pytest.fixture
def fake(monkeypatch, tmp_path, demo_model):
    fake = Tools()
    monkeypatch.setattr(flow, "elaborate", elaborate_once)
    monkeypatch.setattr(tools, "run", fake)
    monkeypatch.setattr(memories, "patch", lambda *args: None)
    monkeypatch.setattr(flow, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.chdir(tmp_path)
    store.save(demo_model, "parts.gspped")
    Path("out").mkdir()
    Path("out", flow.BITSTREAM).write_text("stale")
    return fake


def build(*options):
    return main(
        [
            "build",
            "--board",
            "ulx3s",
            "--fpga",
            "12F",
            "--model",
            "parts.gspped",
            "--out",
            "out",
            *options,
        ]
    )


def test_unchanged_design_is_routed_once_and_programmed(fake, tmp_path, monkeypatch, capsys):
    assert build() == 0
    report = json.loads(Path("out", flow.REPORT).read_text())
    assert (report["cycles_per_shape"], report["luts"], report["capacity"]) == (2051, 11_000, 1024)
    assert "60,945 shapes/s" in capsys.readouterr().out

    loader = tmp_path / "openFPGALoader"
    loader.write_text('#!/bin/sh\necho "$@" > called\n')
    loader.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with monkeypatch.context() as afresh:
        afresh.setattr(flow, "elaborate", elaborate)
        assert build("--flash") == 0
    assert fake.calls == ["yosys", "nextpnr_ecp5", "ecppack", "ecppack"]
    assert Path("called").read_text() == f"-b ulx3s -f {tmp_path / 'out' / flow.BITSTREAM}\n"

    assert build("--seed", "2") == 0
    assert fake.calls[4:] == ["nextpnr_ecp5", "ecppack"]


@pytest.mark.parametrize(
    ("figures", "options", "message"),
    [
        ({"fmax": 124.9}, [], "misses timing: it reaches 124.9 MHz and needs 125 MHz"),
        ({"other_clocks": {"pixel": {"achieved": 24, "constraint": 25}}}, [], "needs 25 MHz"),
        ({}, ["--camera", "ov7670"], "needs a ULX3S with an 85F"),
        ({}, ["--camera", "ov7670", "--fpga", "85F", "--preset", "fast"], "the standard preset"),
        ({}, ["--header", "straight"], "--header needs --camera"),
        ({"luts": 12_001}, [], "does not fit the 12F: it needs 12,001 LUTs of 12,000"),
        ({}, ["--capacity", "16"], "capacity of 16 cannot hold"),
        ({}, ["--references", "4"], "room for 4: build it with --references 8"),
        ({}, ["--clock", "101.3"], "the PLL cannot make 101.3 MHz"),
        ({}, ["--clock", "0"], "clock"),
        ({"fmax": 200}, ["--clock", "156.25"], "the clock must be 50 to 154 MHz"),
        ({}, ["--frames"], "--frames needs the block memories of a 45F or an 85F"),
        ({}, ["--runs", "4096"], "--runs needs --frames"),
        ({}, ["--program"], "apt install openfpgaloader"),
    ],
)
def test_failed_build_leaves_no_bitstream(fake, monkeypatch, capsys, figures, options, message):
    monkeypatch.setenv("PATH", "")
    vars(fake).update(figures)
    assert build(*options) == 1
    assert message in capsys.readouterr().err
    assert list(Path("out").iterdir()) == []


@pytest.mark.parametrize(
    ("count", "advice"),
    [
        (17, "--fpga 25F --preset small --model m`, or `gspped train m -o m --capacity 512` and"),
        (1023, "Run `gspped build --board ulx3s --fpga 85F --preset small --model m`$"),
        (2046, "Teach the model fewer classes"),
    ],
)
def test_model_that_does_not_fit_is_refused_with_a_build_that_holds_it(demo_model, count, advice):
    model = replace(demo_model, guides=np.resize(demo_model.guides, count))
    with pytest.raises(GsppedError, match=advice):
        check_room(ULX3S, "12F", "small", PRESETS["small"].config_for(model), model, "m")


@pytest.mark.parametrize("text", ['{"tests": 3}', "[1]", "notes"])
def test_another_report_is_left_alone(fake, capsys, text):
    Path("out", flow.REPORT).write_text(text)
    assert build() == 1 and "gspped did not write it" in capsys.readouterr().err
    assert Path("out", flow.REPORT).read_text() == text


def test_patch_that_misses_the_memories_is_noticed(demo_model, tmp_path, monkeypatch):
    monkeypatch.setattr(tools, "run", lambda *args, folder: None)
    (tmp_path / "patched").write_text(".bram_init 3\n1ff 000 013\n\n.tile X\n")
    (tmp_path / "routed").write_text(".bram_init 3\n1ff 000 013\n\n.tile X\n")
    assert memories.blocks(tmp_path / "patched") == [[0x1FF, 0, 0x13]]
    with pytest.raises(GsppedError, match="did not reach the memories"):
        memories.patch(
            flow.Config(), flow.Contents.of(demo_model.bank), tmp_path, "routed", "patched"
        )


def test_each_board_gets_its_own_fpga_folder_and_programmer(fake, tmp_path, monkeypatch, capsys):
    loader = tmp_path / "openFPGALoader"
    loader.write_text('#!/bin/sh\necho "$@" > called\n')
    loader.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    command = ["build", "--board", "icepi-zero", "--model", "parts.gspped"]
    assert main([*command, "--program"]) == 0
    report = json.loads(Path("out/icepi-zero", flow.REPORT).read_text())
    assert (report["board"], report["fpga"], report["pixels"]) == ("icepi-zero", "25F", 8)
    assert " ".join(fake.options).startswith("--25k --package CABGA256 --speed 6 ")
    assert Path("called").read_text().startswith("-c ft231X --pins=7:3:5:6 /")

    loader.write_text("#!/bin/sh\nexit 1\n")
    assert main([*command, "--program"]) == 1
    assert re.search("could not program the Icepi Zero.*udev rule", capsys.readouterr().err)

    assert main([*command, "--fpga", "85F"]) == 1
    assert "the Icepi Zero has a 25F, not a 85F" in capsys.readouterr().err


@pytest.mark.parametrize(("first", "tries", "status"), [(110, 2, 0), (90, 1, 1)])
def test_another_seed_is_tried_after_a_near_miss(fake, first, tries, status):
    fake.fmax_by_seed = {"1": first, "2": 130}
    assert build() == status and fake.calls[: tries + 1] == ["yosys", *["nextpnr_ecp5"] * tries]
    assert fake.calls.count("nextpnr_ecp5") == tries
    assert status or json.loads(Path("out", flow.REPORT).read_text())["seed"] == 2


def test_a_seed_that_gets_stuck_is_given_up_for_good(fake, capsys):
    fake.fmax_by_seed = {"1": None, "2": 130}
    assert build() == 0 and json.loads(Path("out", flow.REPORT).read_text())["seed"] == 2
    assert build("--seed", "1") == 1 and "stuck. Try another --seed" in capsys.readouterr().err
    assert fake.calls.count("nextpnr_ecp5") == 2


def test_a_silent_tool_is_ended_only_in_the_step_that_is_watched(monkeypatch, tmp_path):
    monkeypatch.setattr(tools, "TICK", 0.02)
    monkeypatch.setattr(tools, "PATIENCE", 10)
    log = tmp_path / "tool.log"
    with pytest.raises(tools.Stuck):
        tools.status_of(["sh", "-c", "echo routing; exec sleep 600"], log, b"routing")
    for step in b"routing", None:
        assert tools.status_of(["sh", "-c", "echo placing; sleep 0.5; exit 3"], log, step) == 3
    # Each look at the log lets this one say more, however busy the computer is.
    fstat, said = os.fstat, iter(range(40))

    def look(descriptor):
        if next(said, None) is None:
            (tmp_path / "end").touch()
        os.write(descriptor, b".")
        return fstat(descriptor)

    monkeypatch.setattr(tools, "os", SimpleNamespace(fstat=look))
    assert tools.status_of(["sh", "-c", "until [ -e end ]; do sleep 0.1; done"], log, b".") == 0


def test_table_of_builds(fake, capsys):
    command = ["bench", "builds", "--only", "small", "--json", "--seeds"]
    assert main([*command, "1"]) == 0
    fake.fmax = 100
    assert main([*command, "2", "1"]) == 1
    out, err = capsys.readouterr()
    first, second = map(json.loads, out.splitlines())
    assert first == second and (first["Fmax, MHz"], first["shapes/s"]) == (130, 60_945)
    assert "small, seed 2: the design misses timing" in err


def test_fastest_builds_the_core_of_fast(monkeypatch, tmp_path, demo_model):
    def stop(target, *_):
        raise LookupError(target)

    monkeypatch.setattr(flow, "build", stop)
    store.save(demo_model, tmp_path / "m.gspped")
    options = "--model", str(tmp_path / "m.gspped"), "--out", str(tmp_path)
    with pytest.raises(LookupError) as caught:
        main(["build", "--board", "ulx3s", "--preset", "fastest", *options])
    assert caught.value.args == (BUILDS["fast"].target(None),)


def test_manual_lists_the_builds_of_the_benchmark():
    manual = (Path(__file__).parents[2] / "docs" / "performance.md").read_text()
    listed = re.findall(r"^\| `([\w-]+)` \| (\d\dF) \| ([\d.]+) \|", manual, re.MULTILINE)
    targets = {name: each.target(1) for name, each in BUILDS.items()}
    assert listed == [(name, t.fpga, f"{float(t.clock_mhz):g}") for name, t in targets.items()]


def test_block_memories_are_foreseen_as_they_were_measured():
    manual = (Path(__file__).parents[2] / "docs" / "performance.md").read_text()
    measured = re.findall(r"^\| `([\w-]+)` \| \d\dF .* (\d+) \| \d+ \|$", manual, re.MULTILINE)
    assert len(measured) == len(BUILDS)
    for name, count in measured:
        if (config := BUILDS[name].target(1).config).method.checked:
            assert blocks(BUILDS[name].preset, config) == int(count), name
