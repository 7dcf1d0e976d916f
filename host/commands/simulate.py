from argparse import ArgumentParser, Namespace
from pathlib import Path

from gspped.hdl.config import Config
from gspped.model.descriptor.method import METHODS
from gspped.model.errors import GsppedError
from gspped.sim.board import SimulatedBoard, compiled
from gspped.sim.terminal import Terminal

from ..console import Console


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--method", choices=METHODS, default="robust", help="default: %(default)s")
    parser.add_argument(
        "--capacity", type=int, default=Config.capacity, help="default: %(default)s"
    )
    parser.add_argument(
        "--references", type=int, default=Config.references, help="default: %(default)s"
    )
    parser.add_argument("--frames", action="store_true", help="with the front end for whole frames")
    add = parser.add_argument_group("a camera").add_argument
    add(
        "--camera",
        type=Path,
        nargs="+",
        metavar="VIDEO",
        help="play videos, folders of frames or photographs into the sensor's pins",
    )
    add("--screen", type=Path, metavar="OUT", help="a video of the monitor, or its last picture")
    add("--model", type=Path, help="load this first")
    add("--buttons", type=Path, metavar="SCRIPT", help="lines such as `0 fire2 20`")
    add("--flash", type=Path, metavar="FILE", help="keep the flash chip's contents here")


def run(args: Namespace, console: Console) -> None:
    config = Config(
        METHODS[args.method], capacity=args.capacity, frames=args.frames, references=args.references
    )
    if args.camera:
        from .film import film

        return film(args, config, console)
    for name in "screen", "model", "buttons", "flash":
        if getattr(args, name):
            raise GsppedError(f"--{name} needs --camera")
    terminal = Terminal(SimulatedBoard(compiled(config)))
    print(terminal.path, flush=True)
    console.say("The simulated board listens there, without a model. Ctrl-C ends it.")
    while True:
        terminal.serve()
