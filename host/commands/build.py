from argparse import ArgumentParser, Namespace
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from gspped.boards.catalogue import BOARDS
from gspped.boards.ecp5 import flow, tools
from gspped.boards.presets import FPGAS, PRESETS, for_camera, on_board
from gspped.boards.room import check_camera_room, check_room
from gspped.boards.spec import HEADERS
from gspped.hdl.config import FRAME_PIXELS, Config
from gspped.model.camera.catalogue import SENSORS
from gspped.model.camera.roster import Holding
from gspped.model.descriptor.method import ROBUST
from gspped.model.errors import GsppedError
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
    add("--camera", choices=SENSORS, help="make a vision sensor of it, with this camera module")
    add(
        "--header", choices=HEADERS, help=f"that the camera is plugged into (default: {HEADERS[0]})"
    )
    add("--clock", type=Fraction, metavar="MHZ", help="default: the preset's")
    add("--seed", type=int, help="of the placer (default: the first of 1 to 3 that meets timing)")
    add("--out", type=Path, help="default: out/BOARD")
    loading = parser.add_mutually_exclusive_group()
    loading.add_argument("--program", action="store_true", help="then load it into the FPGA")
    loading.add_argument("--flash", action="store_true", help="then write it to the board's flash")


def core_options(parser: ArgumentParser, default_preset: str) -> None:
    add = parser.add_argument
    add("--preset", choices=PRESETS, help=f"default: {default_preset}")
    add("--model", type=Path, help="default: the parts of `gspped demo`, or none for a camera")
    add("--capacity", type=int, help="room for this many templates (default: the model's)")
    add(
        "--references",
        type=int,
        help="room for this many references (default: the preset's, or the model's if more)",
    )
    add("--frames", action="store_true", help="add the front end that takes whole video frames")
    add(
        "--frame-pixels",
        type=int,
        choices=FRAME_PIXELS,
        help="pixels a clock of the front end (default: 1, or 16 for fast and fastest)",
    )
    add("--runs", type=int, help="room for this many runs of open objects in the front end")


def chosen_core(
    args: Namespace, preset: str, console: Console, *, for_board: bool
) -> tuple[Model, Config]:
    for name in "frame_pixels", "runs", "colour", "line_scan":
        if getattr(args, name, None) and not args.frames:
            raise GsppedError(f"--{name.replace('_', '-')} needs --frames")
    model = store.load(args.model) if args.model else train(demo_examples(), None, console.progress)
    config = PRESETS[preset].config_for(model, args.frames)
    config = on_board(config) if for_board else replace(config, colour=args.colour)
    config = _with_room(config, args)
    config.check_holds(model.bank)
    return _for_frames(model, console) if args.frames else model, config


def _chosen_camera(args: Namespace, preset: str, console: Console) -> tuple[Holding, Config]:
    holding, config = Holding.empty(), PRESETS[preset].config(ROBUST)
    if args.model:
        model = store.load(args.model)
        holding, config = (
            Holding.of(model, _for_frames(model, console).bank),
            config.grown_for(model),
        )
    config = _with_room(for_camera(config), args)
    config.check_holds(holding.bank)
    check_camera_room(preset, config)
    return holding, config


def _with_room(config: Config, args: Namespace) -> Config:
    room = {n: getattr(args, n) for n in ("capacity", "references", "frame_pixels", "runs")}
    return replace(config, **{name: size for name, size in room.items() if size is not None})


def _for_frames(model: Model, console: Console) -> Model:
    # This loads OpenCV, which other builds do without.
    from ..symbols import symbols_of, without_pieces

    symbols = symbols_of(model)
    for names, what in (
        (symbols.own, "never sees these classes whole"),
        (symbols.pieces, "rejects these classes, which look like pieces of those"),
    ):
        if names:
            console.say(
                f"The front end cannot group pieces, so it {what}: {', '.join(sorted(names))}."
            )
    return replace(model, bank=without_pieces(model))


def run(args: Namespace, console: Console) -> None:
    board = BOARDS[args.board]
    out, size = args.out or Path("out", board.name), args.fpga or board.default_fpga
    flow.discard(out)
    if args.program or args.flash:
        tools.programmer()
    preset, sensor, roster = args.preset or FPGAS[size].preset, SENSORS.get(args.camera), b""
    if sensor and (size != "85F" or not board.camera):
        raise GsppedError("--camera needs a ULX3S with an 85F")
    if args.header and not sensor:
        raise GsppedError("--header needs --camera")
    if preset == "fastest":
        console.say("The preset fastest has not been routed on an 85F, so fast is built.")
        preset = "fast"
    if sensor:
        holding, config = _chosen_camera(args, preset, console)
        bank, roster = holding.bank, holding.roster.tobytes()
    else:
        model, config = chosen_core(args, preset, console, for_board=True)
        bank = model.bank
    clock = PRESETS[preset].clock_for(config, size) if args.clock is None else args.clock
    target = flow.Target(board, size, config, clock, args.seed, sensor, args.header or HEADERS[0])
    if not sensor:
        check_room(board, size, preset, config, model, str(args.model or "MODEL"))
    report = flow.build(target, bank, out, roster)

    fpga = FPGAS[size]
    for line in (
        f"{out / flow.BITSTREAM}: {size}, {preset}, {config.method.name} method, "
        f"{report['templates']:,} of {config.capacity:,} templates"
        + f", {len(bank.check.references):,} of {config.references:,} references"
        * config.method.checked,
        f"  {report['luts']:,} of {fpga.luts:,} LUTs, "
        f"{report['ebr']} of {fpga.ebr} block memories, {report['dsp']} of {fpga.dsp} multipliers",
        f"  clock {report['clock_mhz']:g} MHz; Fmax {report['fmax_mhz']} MHz after place-and-route",
        f"  core: {report['shapes_per_second']:,} shapes/s with a full bank, "
        f"{report['latency_cycles'] / report['clock_mhz']:.1f} microseconds from mask to result",
    ):
        console.line(line)
    if config.frames:
        console.line(
            f"  front end: {config.frame_pixels} pixel{'s' * (config.frame_pixels > 1)} a clock, "
            f"room for {config.runs:,} runs"
        )
    if sensor:
        console.line(f"  camera: {sensor.name}; header: {target.header}")
    if (most := int(bank.check.group_sizes.max())) > 1:
        cycles = max(report["cycles_per_shape"], most * report["cycles_per_reference"])
        console.line(
            f"  this model checks a shape against up to {most} references, "
            f"which slows the core to {int(clock * 1_000_000 / cycles):,} shapes/s at worst"
        )
    if args.program or args.flash:
        tools.program(board, out / flow.BITSTREAM, flash=args.flash)
