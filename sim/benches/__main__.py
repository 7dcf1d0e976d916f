"""Run one bench: python -m gspped.sim.benches edges --waves"""

import argparse
from dataclasses import replace
from pathlib import Path

from gspped.hdl.config import Config
from gspped.model.descriptor.method import METHODS

from .runner import BENCHES, FRAME_BENCHES, Plan, run_bench

parser = argparse.ArgumentParser(prog="python -m gspped.sim.benches")
parser.add_argument("bench", choices=BENCHES + FRAME_BENCHES)
parser.add_argument("--method", choices=METHODS, default="robust")
parser.add_argument("--pixels", type=int, default=Config.pixels)
parser.add_argument("--lanes", type=int, default=Config.lanes)
parser.add_argument("--capacity", type=int, default=Config.capacity)
parser.add_argument("--frame-pixels", type=int, default=Config.frame_pixels)
parser.add_argument("--colour", action="store_true")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--waves", action="store_true", help="write dump.vcd")
args = parser.parse_args()

folder = Path("out", "benches", args.bench).resolve()
config = Config(METHODS[args.method], args.pixels, args.lanes, args.capacity)
config = replace(config, frame_pixels=args.frame_pixels, colour=args.colour)
run_bench(Plan(args.bench, config, args.seed), folder, args.waves)
if args.waves:
    print(f"Waveforms: {folder / 'dump.vcd'}")
