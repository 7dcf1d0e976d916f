"""Compiles a bench's component with Verilator and runs cocotb on it."""

import importlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from unittest import mock

from amaranth.lib import wiring
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from gspped.hdl.config import Config
from gspped.hdl.parts import verilog
from gspped.model.descriptor.method import METHODS

from .. import verilator

BENCHES = (
    "moments",
    "axes",
    "pose",
    "resample",
    "window_moments",
    "features",
    "edges",
    "threshold",
    "projections",
    "assemble",
    "bank",
    "check",
    "core",
)
FRAME_BENCHES = "frames.finder", "frames.levels"
PLAN_VARIABLE = "GSPPED_BENCH"


@dataclass
class Plan:
    """What the simulator's process has to know."""

    bench: str
    config: Config
    seed: int = 1
    interval: int = 0
    latency: int = 0
    latency_cycles: int | None = None
    blanking: int = 0

    @property
    def module(self) -> ModuleType:
        return importlib.import_module(f"{__package__}.{self.bench}")

    def dumps(self) -> str:
        config = vars(self.config) | {"method": self.config.method.name}
        return json.dumps(vars(self) | {"config": config})

    @classmethod
    def loads(cls, text: str) -> Plan:
        plan = json.loads(text)
        config = plan["config"] | {"method": METHODS[plan["config"]["method"]]}
        return cls(**plan | {"config": Config(**config)})


def run_bench(plan: Plan, folder: Path, waves: bool = False) -> None:
    """Run the tests of `driver`, or a front-end bench's own. Raises unless all pass."""
    component, tests = plan.module.component(plan.config), plan.bench
    if plan.bench in FRAME_BENCHES:
        plan.blanking = component.blanking
    else:
        tests = "driver"
        plan.interval, plan.latency = component.interval, component.latency
        plan.latency_cycles = getattr(component, "latency_cycles", None)
    simulate(write_verilog(component, folder), tests, folder, plan=plan, waves=waves)


def write_verilog(component: wiring.Component, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "top.v").write_text(verilog.convert(component))
    return [folder / "top.v"]


def simulate(
    sources: list[Path],
    tests: str,
    folder: Path,
    top: str = "top",
    plan: Plan | None = None,
    waves: bool = False,
) -> None:
    """Run the cocotb tests of a module of this package, with `folder` as the working folder."""
    # Only the ports are made visible to cocotb, which lets Verilator optimise the rest.
    (folder / "ports.vlt").write_text(
        f'`verilator_config\npublic_flat_rw -module "{top}" -port "*"\n'
    )
    # The benches are short, so compiling takes longer than running. cocotb sets PYTHONHOME, which
    # Verilator's own Python must ignore.
    flags = {"MAKEFLAGS": r"OPT_FAST=-O0 OPT_GLOBAL=-O1 PYTHON3=python3\ -E"}
    seed = plan.seed if plan else 1
    with mock.patch.dict(os.environ, verilator.environment() | flags):
        runner = get_runner("verilator")
        runner.build(
            sources=[folder / "ports.vlt", *sources],
            hdl_toplevel=top,
            build_dir=folder / "build",
            clean=True,
            build_args=[*verilator.OPTIONS, "--no-public-flat-rw", "--no-timing"],
            timescale=("1ns", "1ps"),
            waves=waves,
            log_file=folder / "build.log",
        )
        results = runner.test(
            test_module=f"{__package__}.{tests}",
            hdl_toplevel=top,
            test_dir=folder,
            seed=seed,
            waves=waves,
            extra_env={PLAN_VARIABLE: plan.dumps()} if plan else {},
        )
    count, failed = get_results(results)
    assert count and not failed, f"{failed} of {count} tests failed with seed {seed}"
