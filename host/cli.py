"""The `gspped` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from gspped.model.errors import GsppedError

COMMANDS = {
    "train": "learn a model from a folder with one subfolder of pictures for each class",
    "add": "teach a model more pictures, of an old class or a new one",
    "info": "describe a model",
    "classify": "name the silhouette in each image",
    "detect": "find, name and count the objects in photographs, a video or a camera's view",
    "extract": "save each object in photographs as a mask, to be sorted into class folders",
    "explain": "draw one shape's path through the recogniser, and why it got its answer",
    "evaluate": "measure precision and recall on a labelled folder",
    "demo": "draw a few parts to try the other commands on",
    "build": "make a bitstream with a model in it",
    "simulate": "offer the simulated board on a pseudo-terminal",
    "export": "write the core as Verilog with AXI4-Stream ports",
    "bench": "measure speed or accuracy beside the usual alternatives",
}
"""Each is a module in `commands`, with `configure(parser)` and `run(args, console)`."""


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="gspped", description="An FPGA shape recogniser.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        # Only the command that runs is imported, which keeps the start quick.
        if arguments[:1] == [name]:
            module = import_module(f"{__package__}.commands.{name}")
            module.configure(command)
    args = parser.parse_args(arguments)

    from .console import Console

    console = Console()
    try:
        module.run(args, console)
        sys.stdout.flush()
    except GsppedError as error:
        console.complain(error)
    except BrokenPipeError:
        # The reader has had enough. Python must not try to flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        console.complain(
            GsppedError(f"{error.filename}: {error.strerror}" if error.filename else error)
        )
    except KeyboardInterrupt:
        return 130
    return 1 if console.complaints else 0
