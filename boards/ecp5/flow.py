"""From a bank and a preset to a bitstream that meets timing."""

import hashlib
import inspect
import json
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path

from gspped.hdl.config import Config
from gspped.hdl.link.endpoint import Contents
from gspped.model import files
from gspped.model.bank import Bank
from gspped.model.camera.sensor import Sensor
from gspped.model.camera.slots import LARGEST_BITSTREAM
from gspped.model.errors import GsppedError

from ..camera import CameraTop
from ..presets import FPGAS
from ..spec import HEADERS, BoardSpec
from ..top import Top
from . import blocks, carries, floorplan, memories, tools
from .camera_chip import PREFERENCES, CameraChip
from .chip import Chip, oscillator_mhz, platform_of
from .netlist import Module, readers
from .pll import Dividers

BITSTREAM, REPORT = "gspped.bit", "report.json"
SLOWEST_MHZ, FASTEST_MHZ = 50, 154
"""The UART needs the first. Above the second, the clock's pulses are shorter than the 3.235 ns
that Project Trellis gives for a block memory's slowest mode. nextpnr does not check that."""
SYNTHESIS = """\
read_rtlil top.il
# Yosys can take a wire `x[1]` for bit 1 of `x`, and stop.
rename -hide w:*]
# Nothing uses a word that is read in the cycle of its write, so no bypass logic is needed.
# Between two clocks there is no such cycle.
setparam -set COLLISION_X_MASK 1'b1 t:$memrd_v2 r:CLK_ENABLE=1 %i *.crossing_*/* %d
# One-hot states are faster. The reset after power-up makes their initial values unnecessary.
setattr -unset init -set fsm_encoding "one-hot" w:fsm_state*
{apart}synth_ecp5 -nowidelut -top top -run :map_ffram
{compact}# The next step would cut the packed adders' chains apart at their guard bits.
techmap -map +/lattice/arith_map_ccu2c.v t:$alu r:Y_WIDTH>=32 %i
synth_ecp5 -nowidelut -top top -run map_ffram:map_ffs
# The eight flip-flops of a tile share their reset, and each two their enable. Yosys finds hundreds
# of resets for one flip-flop each, which would leave the rest of their tiles empty.
dfflegalize -minsrst 8 -mince 2 -cell $_DFF_?_ 01 -cell $_DFF_?P?_ r -cell $_SDFF_?P?_ r \
-cell $_DFFE_??_ 01 -cell $_DFFE_?P??_ r -cell $_SDFFE_?P??_ r
synth_ecp5 -nowidelut -top top -run map_ffs:check
{together}blackbox =A:whitebox
write_json top.json
"""
COMPACT = "techmap t:$alu r:Y_WIDTH<=7 %i\n"
"""For the 12F. Short sums take fewer LUTs without a carry chain, whose ends take LUTs too."""
APART = "setattr -mod -set keep_hierarchy 1 *.crossing_* *.capture *.serialiser\n"
TOGETHER = "setattr -mod -unset keep_hierarchy\nflatten\nhierarchy -top top\nopt_clean\n"
"""For a camera. ABC lets all of a module grow as deep as its slowest logic, whatever its clock."""
# `measured` judges the timing, and gives a better message than nextpnr.
PLACE_AND_ROUTE = "--json top.json --lpf top.lpf --timing-allow-fail"
# The static placer takes half the time, but packs a wide core too tightly for the router.
# More weight on timing makes the result of the other depend far more on the seed.
PLACER, WIDE_PLACER = "--placer static", "--placer heap --placer-heap-beta 0.65"
ROUTING = b"Routing.."
"""From this line of its log, nextpnr reports every few seconds. Before it, a long silence means
only that the computer is busy."""
SEEDS = 1, 2, 3
LUCK = 0.8
"""A design that reaches this share of its clock may well meet it with another seed."""


class Unlucky(GsppedError):
    """A failure that another seed may not have."""


@dataclass(frozen=True)
class Target:
    board: BoardSpec
    fpga: str
    config: Config
    clock_mhz: Fraction
    seed: int | None = None
    """Of the placer. None stands for the first of SEEDS that meets timing."""
    sensor: Sensor | None = None
    header: str = HEADERS[0]
    """Both for a `config` with a camera."""

    def __post_init__(self) -> None:
        if self.fpga not in self.board.platforms:
            sold = " or ".join(self.board.platforms)
            raise GsppedError(f"the {self.board.title} has a {sold}, not a {self.fpga}")
        if not SLOWEST_MHZ <= self.clock_mhz <= FASTEST_MHZ:
            raise GsppedError(f"the clock must be {SLOWEST_MHZ} to {FASTEST_MHZ} MHz")
        if self.config.frames and self.fpga not in ("45F", "85F"):
            raise GsppedError("--frames needs the block memories of a 45F or an 85F")
        Dividers.find(oscillator_mhz(platform_of(self.board, self.fpga)), self.clock_mhz)


class Design(NamedTuple):
    """What is the same for every seed."""

    sources: dict[str, str]
    """The files that the tools start from."""
    speed_grade: str
    timing: dict[str, int]
    """Of the core, under the names of the report."""


def discard(out: Path) -> None:
    """Remove an earlier build's results, so that nobody takes them for those of a failed one."""
    files.check_own(out / REPORT, "fmax_mhz", "shapes_per_second")
    for name in BITSTREAM, REPORT:
        (out / name).unlink(missing_ok=True)


def build(target: Target, bank: Bank, out: Path, roster: bytes = b"") -> dict[str, Any]:
    """Write BITSTREAM and REPORT into `out`, but only if the design fits and meets timing.
    A camera needs the `roster` of the bank."""
    out.mkdir(parents=True, exist_ok=True)
    folder, report = route(target)
    with _step("Putting the model into the bitstream"), TemporaryDirectory(dir=out) as scratch:
        work = Path(scratch)
        shutil.copy(folder / "routed.config", work)
        contents = Contents.of(bank, roster)
        memories.patch(target.config, contents, work, "routed.config", "patched.config")
        tools.run("ecppack", "--compress", "patched.config", BITSTREAM, folder=work)
        if target.config.camera and (work / BITSTREAM).stat().st_size > LARGEST_BITSTREAM:
            raise GsppedError(
                "the bitstream would reach the models' place in a 4 MB flash. "
                "Choose a smaller --capacity or --references"
            )
        report |= {"templates": len(bank.templates), "checksum": bank.checksum}
        (out / REPORT).write_text(json.dumps(report, indent=2) + "\n")
        (work / BITSTREAM).replace(out / BITSTREAM)
    return report


def route(target: Target) -> tuple[Path, dict[str, Any]]:
    """The folder of the routed design, which does not depend on the model, and its figures."""
    with _step("Elaborating"):
        design = elaborate(target)
    *earlier, last = SEEDS if target.seed is None else (target.seed,)
    for seed in earlier:
        try:
            return _route(replace(target, seed=seed), design)
        except Unlucky:
            print(
                f"The seed {seed} misses timing or gets stuck, so the next is tried.",
                file=sys.stderr,
            )
    return _route(replace(target, seed=last), design)


def elaborate(target: Target) -> Design:
    config, platform = target.config, platform_of(target.board, target.fpga)
    contents, extras = memories.placeholder(config), {}
    top: Top | CameraTop
    if target.sensor:
        top, extras = CameraTop(config, target.sensor, contents), {"add_preferences": PREFERENCES}
        chip = CameraChip(target.board, target.header, top, target.clock_mhz)
    else:
        top = Top(config, target.clock_mhz, contents)
        chip = Chip(target.board, top, target.clock_mhz)
    plan = platform.prepare(chip, emit_src=False, debug_verilog=False, **extras)
    script = SYNTHESIS.format(
        compact=COMPACT * (target.fpga == "12F"),
        apart=APART * config.camera,
        together=TOGETHER * config.camera,
    )
    sources = {name: plan.files[name] for name in ("top.il", "top.lpf")} | {"top.ys": script}
    timing = {
        "cycles_per_shape": top.core.interval,
        "cycles_per_reference": top.core.reference_interval,
        "latency_cycles": top.core.latency_cycles,
        "shapes_per_second": int(float(target.clock_mhz) * 1e6 / top.core.interval),
    }
    return Design(sources, platform.speed, timing)


def _route(target: Target, design: Design) -> tuple[Path, dict[str, Any]]:
    config, sources = target.config, design.sources
    placer = WIDE_PLACER if config.wide else PLACER
    device = f"--{target.fpga[:-1]}k --package {target.board.package} --speed {design.speed_grade}"
    options = f"{device} {PLACE_AND_ROUTE} {placer} --seed {target.seed}".split()
    steps = [carries.absorb, blocks.absorb]
    if floorplan.suits(target.fpga, config):
        steps.append(floorplan.pin)

    def synthesise(folder: Path) -> None:
        for name, text in sources.items():
            (folder / name).write_text(text)
        with _step("Synthesising"):
            # Its standard output is lost once ABC has run, and with it any later error.
            tools.run("yosys", "-q", "-L", "yosys-steps.log", "top.ys", folder=folder)

    def place_and_route(folder: Path) -> None:
        mapped = json.loads((_cached("synthesised", sources, synthesise) / "top.json").read_text())
        module = mapped["modules"]["top"]
        for step in steps:
            step(module)
        check_fit(target.fpga, _synthesised(module))
        (folder / "top.json").write_text(json.dumps(mapped))
        (folder / "top.lpf").write_text(sources["top.lpf"])
        outputs = "--textcfg", "routed.config", "--report", "timing.json"
        # With a rare placement the router makes no headway. That outcome is cached like any other.
        with _step(f"Placing and routing, which takes minutes (log in {folder})"):
            with suppress(tools.Stuck):
                tools.run("nextpnr_ecp5", *options, *outputs, folder=folder, watch_from=ROUTING)

    # These change the netlist too, so an upgrade that changes them must route again.
    recipes = [Path(inspect.getfile(step)).read_text() for step in (*steps, readers)]
    folder = _cached("routed", (sources, recipes, options), place_and_route)
    if not (folder / "timing.json").exists():
        raise Unlucky("the routing gets stuck. Try another --seed")
    figures = measured(target, json.loads((folder / "timing.json").read_text()))
    return folder, {
        "board": target.board.name,
        "fpga": target.fpga,
        "method": config.method.name,
        "pixels": config.pixels,
        "lanes": config.lanes,
        "capacity": config.capacity,
        "references": config.references * config.method.checked,
        "frames": config.frames,
        "frame_pixels": config.frame_pixels * config.frames,
        "runs": config.runs * config.frames,
        "camera": target.sensor and target.sensor.name,
        "header": target.sensor and target.header,
        "seed": target.seed,
        "clock_mhz": float(target.clock_mhz),
        **figures,
        **design.timing,
    }


def _cached(step: str, inputs: object, make: Callable[[Path], None]) -> Path:
    """A folder in the user's cache, under a hash of all that the tools are given."""
    key = hashlib.sha256(repr((inputs, tools.versions())).encode()).hexdigest()[:16]
    folder = user_cache_path("gspped") / step / key
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if (folder / "complete").exists():
            print(f"The design is unchanged, so it is not {step} again.", file=sys.stderr)
        else:
            make(folder)
            (folder / "complete").touch()
    return folder


def measured(target: Target, timing: dict[str, Any]) -> dict[str, Any]:
    """The figures of a nextpnr report. Raises unless the design fits and meets timing."""
    cells = {
        "luts": "TRELLIS_COMB",
        "flip_flops": "TRELLIS_FF",
        "ebr": "DP16KD",
        "dsp": "MULT18X18D",
    }
    used = {name: timing["utilization"][cell]["used"] for name, cell in cells.items()}
    check_fit(target.fpga, used)
    clocks = sorted((each["constraint"], each["achieved"]) for each in timing["fmax"].values())
    _, fmax = min(clocks, key=lambda clock: abs(clock[0] - target.clock_mhz))
    for needed, reached in (float(target.clock_mhz), fmax), *clocks:
        if reached < needed:
            raise (Unlucky if reached >= LUCK * needed else GsppedError)(
                f"the design misses timing: it reaches {reached:.1f} MHz and needs "
                f"{needed:g} MHz. Try another --seed or a slower --clock"
            )
    every = {f"{round(needed, 1):g}": round(reached, 1) for needed, reached in clocks}
    return {"fmax_mhz": round(fmax, 1), "fmax_by_clock": every, **used}


def check_fit(fpga: str, used: dict[str, int]) -> None:
    names = {"luts": "LUTs", "ebr": "block memories", "dsp": "multipliers"}
    over = [
        f"{used[kind]:,} {name} of {getattr(FPGAS[fpga], kind):,}"
        for kind, name in names.items()
        if used[kind] > getattr(FPGAS[fpga], kind)
    ]
    if over:
        raise GsppedError(
            f"the design does not fit the {fpga}: it needs {' and '.join(over)}. "
            "Choose a smaller --preset, --capacity or --references, or a larger --fpga"
        )


def _synthesised(module: Module) -> dict[str, int]:
    """A lower bound on the resources, which saves placing a design that cannot fit."""
    cells = Counter(cell["type"] for cell in module["cells"].values())
    luts = cells["LUT4"] + 2 * cells["CCU2C"] + 6 * cells["TRELLIS_DPR16X4"]
    return {"luts": luts, "ebr": cells["DP16KD"], "dsp": cells["MULT18X18D"]}


@contextmanager
def _step(name: str) -> Iterator[None]:
    print(f"{name} ...", file=sys.stderr, flush=True)
    start = time.monotonic()
    yield
    print(f"  {time.monotonic() - start:.0f} s", file=sys.stderr)
