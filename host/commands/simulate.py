from argparse import ArgumentParser, Namespace

from gspped.hdl.config import Config
from gspped.model.descriptor.method import METHODS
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


def run(args: Namespace, console: Console) -> None:
    config = Config(
        METHODS[args.method], capacity=args.capacity, frames=args.frames, references=args.references
    )
    terminal = Terminal(SimulatedBoard(compiled(config)))
    print(terminal.path, flush=True)
    console.say("The simulated board listens there, without a model. Ctrl-C ends it.")
    while True:
        terminal.serve()
