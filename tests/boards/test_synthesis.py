"""Checks that need whole tool runs. `make test-slow` runs them; `make test` does not."""

import json
import shutil

import pytest

from gspped.boards.ecp5 import flow, memories, tools
from gspped.boards.presets import DEFAULT_MHZ
from gspped.boards.ulx3s import ULX3S
from gspped.hdl.config import Config
from gspped.hdl.link.endpoint import Contents
from gspped.host.export import export
from gspped.model.training import store
from gspped.sim.benches.runner import simulate
from gspped.sim.netlist import write_netlist

pytestmark = pytest.mark.slow


def test_ecp5_netlist_with_its_memories(demo_model, tmp_path):
    target = flow.Target(ULX3S, "85F", Config(), DEFAULT_MHZ)
    routed, _ = flow.route(target)
    shutil.copy(routed / "routed.config", tmp_path)
    contents = Contents.of(demo_model.bank)
    memories.patch(target.config, contents, tmp_path, "routed.config", "patched.config")
    store.save(demo_model, tmp_path / "model.gspped")
    (tmp_path / "clock.json").write_text(str(float(target.clock_mhz)))
    simulate(
        write_netlist(routed, tmp_path / "patched.config", tmp_path), "top", tmp_path, top="board"
    )


def test_exported_core_synthesises_for_xilinx(demo_model, tmp_path):
    export(demo_model, Config(), tmp_path)
    script = "synth_xilinx -family xc7 -flatten -top gspped_core; tee -o cells.json stat -json"
    tools.run("yosys", "-p", script, "gspped_core.v", folder=tmp_path)
    cells = json.loads((tmp_path / "cells.json").read_text())["design"]["num_cells_by_type"]
    print(cells)
    assert {"DSP48E1", "LUT6"} <= set(cells) and any(name.startswith("RAMB") for name in cells)
    assert not [name for name in cells if name.startswith("$") and name != "$scopeinfo"]
