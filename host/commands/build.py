from argparse import ArgumentParser, Namespace
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from gspped.boards.catalogue import BOARDS
from gspped.boards.ecp5 import flow, tools
from gspped.boards.presets import FPGAS, PRESETS
from gspped.hdl.config import Config
from gspped.model.synthetic.shapes import demo_examples
from gspped.model.trained import Model
from gspped.model.training import store
from gspped.model.training.train import train

from ..console import Console


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--board", choices=BOARDS, required=True)
    add("--fpga", type=str.upper, choices=FPGAS, help="default: the board's largest")
    core_options(parser, "standard, or small on the 12F")
    add("--clock", type=Fraction, metavar="MHZ", help="default: the preset's")
    add("--seed", type=int, default=flow.Target.seed, help="of the placer (%(default)s)")
    add("--out", type=Path, help="default: out/BOARD")
    loading = parser.add_mutually_exclusive_group()
    loading.add_argument("--program", action="store_true", help="then load it into the FPGA")
    loading.add_argument("--flash", action="store_true", help="then write it to the board's flash")


def core_options(parser: ArgumentParser, default_preset: str) -> None:
    add = parser.add_argument
    add("--preset", choices=PRESETS, help=f"default: {default_preset}")
    add("--model", type=Path, help="default: a model of the parts that `gspped demo` draws")
    add("--capacity", type=int, help="room for this many templates (default: the model's)")
    add("--frames", action="store_true", help="add the front end that takes whole video frames")


def chosen_core(args: Namespace, preset: str, console: Console) -> tuple[Model, Config]:
    model = store.load(args.model) if args.model else train(demo_examples(), None, console.progress)
    speed = PRESETS[preset]
    config = Config.for_model(model, frames=args.frames, pixels=speed.pixels, lanes=speed.lanes)
    if args.capacity is not None:
        config = replace(config, capacity=args.capacity)
    config.check_holds(model.bank)
    return model, config


def run(args: Namespace, console: Console) -> None:
    board = BOARDS[args.board]
    out, size = args.out or Path("out", board.name), args.fpga or board.default_fpga
    flow.discard(out)
    if args.program or args.flash:
        tools.programmer()
    preset = args.preset or FPGAS[size].preset
    model, config = chosen_core(args, preset, console)
    clock = PRESETS[preset].clock_for(config) if args.clock is None else args.clock
    report = flow.build(flow.Target(board, size, config, clock, args.seed), model.bank, out)

    fpga = FPGAS[size]
    for line in (
        f"{out / flow.BITSTREAM}: {size}, {preset}, {config.method.name} method, "
        f"{report['templates']:,} of {config.capacity:,} templates",
        f"  {report['luts']:,} of {fpga.luts:,} LUTs, "
        f"{report['ebr']} of {fpga.ebr} block memories, {report['dsp']} of {fpga.dsp} multipliers",
        f"  clock {report['clock_mhz']:g} MHz; Fmax {report['fmax_mhz']} MHz after place-and-route",
        f"  core: {report['shapes_per_second']:,} shapes/s with a full bank, "
        f"{report['latency_cycles'] / report['clock_mhz']:.1f} microseconds from mask to result",
    ):
        console.line(line)
    if args.program or args.flash:
        tools.program(board, out / flow.BITSTREAM, flash=args.flash)
