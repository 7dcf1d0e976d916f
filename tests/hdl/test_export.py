"""The core in other people's designs: as Verilog, and as an Amaranth component."""

import json
import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from gspped.host.cli import main
from gspped.model.training import store
from gspped.sim import verilator
from gspped.sim.benches.runner import simulate

HOSTILE = '*/ $finish; "\n`include'


@pytest.mark.parametrize(
    "options, module, bench, most_lines",
    [
        ([], "gspped_core", "axi", 100_000),
        (["--preset", "fastest"], "gspped_core", "axi", 200_000),
        (["--frames"], "gspped_video", "frames.axi", 100_000),
    ],
)
def test_exported_module(demo_model, tmp_path, options, module, bench, most_lines):
    examples = replace(demo_model.examples, names=(HOSTILE, *demo_model.examples.names[1:]))
    store.save(replace(demo_model, examples=examples), model := tmp_path / "model.gspped")
    assert main(["export", "--model", str(model), "-o", str(tmp_path), *options]) == 0
    source = tmp_path / f"{module}.v"
    assert "finish" not in source.read_text()
    assert source.read_text().count("\n") < most_lines
    assert json.loads((tmp_path / "core.json").read_text())["classes"][0] == HOSTILE
    lint = subprocess.run(
        ["verilator", "--lint-only", source],
        env=os.environ | verilator.environment(),
        capture_output=True,
        text=True,
    )
    assert lint.returncode == 0, lint.stderr[:3000]
    simulate([source], bench, tmp_path, top=module)


def test_amaranth_example_in_the_manual(demo_model, tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "integration.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    store.save(demo_model, "parts.gspped")
    exec(example, {})
    assert capsys.readouterr().out == "arrow\n"
