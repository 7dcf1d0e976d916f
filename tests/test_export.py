"""The core in other people's designs: as Verilog, and as an Amaranth component."""

import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from gspped.host.cli import main
from gspped.model import store
from gspped.sim import verilator
from gspped.sim.benches.runner import simulate

HOSTILE = '*/ $finish; "\n`include'


@pytest.fixture(scope="module")
def exported(demo_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    examples = replace(demo_model.examples, names=(HOSTILE, *demo_model.examples.names[1:]))
    store.save(replace(demo_model, examples=examples), folder / "model.gspped")
    assert main(["export", "--model", str(folder / "model.gspped"), "-o", str(folder)]) == 0
    return folder


def test_exported_core(exported):
    source = exported / "gspped_core.v"
    assert "finish" not in source.read_text()
    assert json.loads((exported / "core.json").read_text())["classes"][0] == HOSTILE
    lint = subprocess.run(
        ["verilator", "--lint-only", source],
        env=os.environ | verilator.environment(),
        capture_output=True,
        text=True,
    )
    assert lint.returncode == 0, lint.stderr[:3000]
    simulate([source], "axi", exported, top="gspped_core")


def test_amaranth_example_in_the_manual(demo_model, tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs" / "integration.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    store.save(demo_model, "parts.gspped")
    exec(example, {})
    assert capsys.readouterr().out == "arrow\n"
