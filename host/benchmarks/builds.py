"""The builds of docs/performance.md: their clocks and sizes after place-and-route."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from gspped.boards.ecp5 import flow
from gspped.boards.icepi_zero import ICEPI_ZERO
from gspped.boards.presets import PRESETS, for_camera, on_board
from gspped.boards.spec import BoardSpec
from gspped.boards.ulx3s import ULX3S
from gspped.hdl.config import Config
from gspped.model.camera.ov7670 import OV7670
from gspped.model.camera.sensor import Sensor
from gspped.model.descriptor.method import PAPER, ROBUST, Method
from gspped.model.errors import GsppedError

from ..pictures.images import Complain
from .suites import Row


@dataclass(frozen=True)
class Build:
    preset: str
    fpga: str = "85F"
    board: BoardSpec = ULX3S
    method: Method = ROBUST
    capacity: int = Config.capacity
    frames: bool = False
    references: int = Config.references
    runs: int | None = None
    sensor: Sensor | None = None

    def target(self, seed: int | None) -> flow.Target:
        speed = PRESETS[self.preset]
        config = on_board(speed.config(self.method, self.frames))
        config = replace(
            config,
            capacity=self.capacity,
            references=self.references,
            runs=self.runs or config.runs,
        )
        config = for_camera(config) if self.sensor else config
        clock = speed.clock_for(config, self.fpga)
        return flow.Target(self.board, self.fpga, config, clock, seed, self.sensor)


BUILDS = {
    "fast": Build("fast"),
    "standard": Build("standard"),
    "standard-45f": Build("standard", "45F"),
    "standard-25f": Build("standard", "25F"),
    "small": Build("small", "12F", references=16),
    "small-512": Build("small", "12F", capacity=512, references=96),
    "icepi-zero": Build("standard", "25F", ICEPI_ZERO),
    "paper": Build("standard", method=PAPER),
    "frames": Build("standard", frames=True),
    "frames-4096": Build("standard", frames=True, runs=4096),
    "frames-fast": Build("fast", frames=True),
    "camera": Build("standard", sensor=OV7670),
    "capacity-4096": Build("standard", capacity=4096),
    "references-1024": Build("standard", references=1024),
}


def builds(names: Sequence[str], seeds: Sequence[int | None], complain: Complain) -> Iterator[Row]:
    """A build that does not fit or misses timing gets a complaint in place of its row."""
    for name in names:
        for seed in seeds:
            try:
                _, report = flow.route(BUILDS[name].target(seed))
            except GsppedError as error:
                complain(GsppedError(f"{name}{f', seed {seed}' * (seed is not None)}: {error}"))
                continue
            yield {
                "build": name,
                "FPGA": report["fpga"],
                "seed": report["seed"],
                "clock, MHz": report["clock_mhz"],
                "Fmax, MHz": report["fmax_mhz"],
                "shapes/s": report["shapes_per_second"],
                "latency, us": round(report["latency_cycles"] / report["clock_mhz"], 1),
                "LUTs": report["luts"],
                "block memories": report["ebr"],
                "multipliers": report["dsp"],
            }
