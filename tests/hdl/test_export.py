"""The core in other people's designs: as Verilog, and as an Amaranth component."""

import json
import os
import re
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from amaranth import Fragment

from gspped.hdl.config import Config
from gspped.hdl.parts import verilog
from gspped.host.cli import main
from gspped.host.export import export
from gspped.model.errors import GsppedError
from gspped.model.training import store
from gspped.sim import four_state, verilator
from gspped.sim.benches.runner import simulate

HOSTILE = '*/ $finish; "\n`include'
WIDE = "--frames", "--frame-pixels", "8", "--runs", "2048"


@pytest.mark.parametrize(
    "options, module, bench",
    [
        ([], "gspped_core", "axi"),
        pytest.param(["--preset", "fastest"], "gspped_core", "axi", marks=pytest.mark.slow),
        pytest.param(["--frames"], "gspped_video", "frames.axi", marks=pytest.mark.slow),
        ([*WIDE, "--colour", "--line-scan"], "gspped_video", "frames.axi"),
    ],
)
def test_exported_module(demo_model, tmp_path, options, module, bench):
    examples = replace(demo_model.examples, names=(HOSTILE, *demo_model.examples.names[1:]))
    store.save(replace(demo_model, examples=examples), model := tmp_path / "model.gspped")
    assert main(["export", "--model", str(model), "-o", str(tmp_path), *options]) == 0
    source = tmp_path / f"{module}.v"
    assert "finish" not in source.read_text()
    assert source.read_text().count("\n") < (300_000 if "fastest" in options else 120_000)
    assert json.loads((tmp_path / "core.json").read_text())["classes"][0] == HOSTILE
    lint = subprocess.run(
        ["verilator", "--lint-only", source],
        env=os.environ | verilator.environment(),
        capture_output=True,
        text=True,
    )
    assert lint.returncode == 0, lint.stderr[:3000]
    simulate([source], bench, tmp_path, top=module)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["2005", "2012"])
@pytest.mark.parametrize("frames", [False, True], ids=["core", "video"])
def test_export_in_four_states_as_verilog_and_systemverilog(demo_model, tmp_path, frames, language):
    bank = replace(demo_model.bank, templates=demo_model.bank.templates[::40])
    source = export(replace(demo_model, bank=bank), Config(frames=frames), tmp_path).read_text()
    memories = re.findall(r"^ *reg \[\d+:0\] (\S+) +\[\d+:0\];", source, re.MULTILINE)
    # Each word is written whole, as the vendors' guides to inferring block memories have it.
    assert len(memories) > 40 and not re.search(r"\]\[\d+:\d+\] <=", source)
    source = four_state.with_collisions(source)
    assert not [name for name in memories if re.search(rf"<= {re.escape(name)} ?\[", source)]
    got, wanted = four_state.answers(tmp_path, source, language)
    assert got == wanted


@pytest.fixture
def numbered_verilog(monkeypatch):
    """In place of the real text, which takes long to make."""
    numbers = count(1)

    def convert(top, name):
        Fragment.get(top, None)  # Amaranth warns of a design that is never elaborated.
        return f"// export {next(numbers)}"

    monkeypatch.setattr(verilog, "convert", convert)


@pytest.mark.parametrize("name", ["core.json", "model.hex"])
def test_export_leaves_other_files_alone(demo_model, tmp_path, name, numbered_verilog):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(GsppedError, match=f"{name} exists and gspped did not write it"):
        export(demo_model, Config(), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"mine": 1}']


def test_export_replaces_an_earlier_one(demo_model, tmp_path, numbered_verilog):
    source = export(demo_model, Config(), tmp_path)
    assert export(demo_model, Config(), tmp_path) == source
    assert source.read_text().endswith("// export 2")


def test_amaranth_example_in_the_manual(demo_model, tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "integration.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    store.save(demo_model, "parts.gspped")
    exec(example, {})
    assert capsys.readouterr().out == "arrow\n"
