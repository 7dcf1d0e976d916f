"""The floorplan of a wide core, on a netlist of its blocks alone, judged by nextpnr."""

import json

import pytest

from gspped.boards.ecp5 import floorplan, tools
from gspped.boards.presets import PRESETS, WIDE_LANES
from gspped.hdl.config import Config
from gspped.model.descriptor.method import PAPER
from gspped.model.errors import GsppedError

MULTIPLIERS = {"axes": 12, "moments": 3, "pose": 6, "window_moments": 1}


def blocks(memories=8):
    """The cells under the names that Yosys gives them."""
    core = "design.endpoint.core"
    names = {
        f"{core}.bank.templates.memory{memory}_{part}.0.0": "DP16KD"
        for memory in range(memories)
        for part in range(10)
    }
    names |= {f"{core}.descriptor.resample.copy{copy}.0.0": "DP16KD" for copy in range(32)}
    for stage, count in MULTIPLIERS.items():
        names |= {f"{core}.descriptor.{stage}.product{k}": "MULT18X18D" for k in range(count)}
    blank = {"parameters": {}, "connections": {}, "port_directions": {}}
    return {"cells": {name: {"type": t, "attributes": {}, **blank} for name, t in names.items()}}


def place(module, folder):
    module |= {"attributes": {"top": 1}, "ports": {}, "netnames": {}}
    (folder / "top.json").write_text(json.dumps({"modules": {"top": module}}))
    tools.run("nextpnr_ecp5", "--85k", "--json", "top.json", "--no-route", folder=folder)


def column(cell):
    return int(cell["attributes"]["BEL"].split("/")[0][1:])


def test_every_block_gets_a_site_of_its_own_that_the_85f_has(tmp_path):
    module = blocks()
    floorplan.pin(module)
    cells = module["cells"]
    assert len({cell["attributes"]["BEL"] for cell in cells.values()}) == len(cells)
    place(module, tmp_path)

    left, middle = (
        [column(cell) for name, cell in cells.items() if part in name and cell["type"] == "DP16KD"]
        for part in ("resample", "templates")
    )
    assert min(left) < min(middle) and max(left) < max(middle)

    next(iter(cells.values()))["attributes"]["BEL"] = "X5/Y22/EBR0"
    with pytest.raises(GsppedError, match="nextpnr_ecp5 failed"):
        place(module, tmp_path)


def test_the_front_end_takes_the_other_side():
    module, finder = blocks(WIDE_LANES), "design.endpoint.frames.reports.finder"
    counts = {"levels": 8, "backlog": 4, "nesting": 5, "blobs": 6, "shrink": 6, "store": 23}
    front = {
        f"{finder}.{stage}.U${k}.0.0": {"type": "DP16KD", "attributes": {}}
        for stage, count in counts.items()
        for k in range(count)
    }
    core = list(module["cells"].values())
    module["cells"] |= front
    floorplan.pin(module)
    sites = {cell["attributes"]["BEL"] for cell in module["cells"].values()}
    assert len(sites) == len(module["cells"])
    assert min(map(column, front.values())) > sorted(map(column, core))[len(core) * 3 // 4]


def test_blocks_with_other_names_are_an_error():
    module = blocks()
    module["cells"] = {name.replace("_7.", "-7."): c for name, c in module["cells"].items()}
    with pytest.raises(ValueError, match="does not have the memories"):
        floorplan.pin(module)


def test_only_a_core_that_the_plan_was_drawn_for_gets_it():
    cores = {name: Config(pixels=each.pixels, lanes=each.lanes) for name, each in PRESETS.items()}
    assert [name for name in cores if floorplan.suits("85F", cores[name])] == ["fast"]
    assert floorplan.suits("85F", Config(pixels=32, lanes=8, capacity=4096))
    assert not floorplan.suits("85F", Config(pixels=32, lanes=8, capacity=5120))
    assert not floorplan.suits("85F", Config(PAPER, pixels=32, lanes=8))
    assert not floorplan.suits("45F", cores["fast"])
