"""Every cocotb bench, for both methods and from the narrowest core to the widest."""

import pytest

from gspped.hdl.config import Config
from gspped.model.descriptor.method import PAPER
from gspped.sim.benches.runner import BENCHES, FRAME_BENCHES, Plan, run_bench

NOT_FOR_PAPER = {"moments", "axes", "edges", "threshold", "check"}
"""The first four are the same for both methods."""
QUICK = [
    *(Plan(bench, Config()) for bench in BENCHES),
    Plan("core", Config(pixels=4, lanes=1)),
    *(Plan(bench, Config(frames=True, colour=True)) for bench in FRAME_BENCHES),
]
SLOW = [
    *(Plan(bench, Config(PAPER)) for bench in BENCHES if bench not in NOT_FOR_PAPER),
    Plan("core", Config(pixels=32, lanes=8)),
    Plan("core", Config(pixels=64, lanes=16)),
    Plan("check", Config(pixels=4, lanes=1, references=16)),
    Plan("check", Config(pixels=32, lanes=8)),
    Plan("projections", Config(pixels=32)),
    Plan("projections", Config(PAPER, pixels=16)),
    Plan("bank", Config(capacity=2048)),
    Plan("bank", Config(lanes=16)),
    *(Plan(bench, Config(frames=True)) for bench in FRAME_BENCHES),
    *(Plan(bench, Config(frames=True, frame_pixels=16, colour=True)) for bench in FRAME_BENCHES),
    Plan("frames.levels", Config(frames=True, frame_pixels=2, colour=True)),
]


@pytest.mark.parametrize(
    "plan",
    [*QUICK, *(pytest.param(plan, marks=pytest.mark.slow) for plan in SLOW)],
    ids=lambda p: (
        f"{p.bench}-{p.config.method}-{p.config.pixels}-{p.config.lanes}-{p.config.capacity}"
        + f"-{p.config.frame_pixels}" * p.config.frames
        + "-colour" * p.config.colour
    ),
)
def test_bench(plan, tmp_path):
    run_bench(plan, tmp_path)
