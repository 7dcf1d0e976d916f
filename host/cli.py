"""The `gspped` command.

Nearly everything is imported within `main`, since Ctrl-C before it would give a traceback.
"""

import os
import signal
import sys

COMMANDS = {
    "train": "learn a model from a folder with one subfolder of pictures for each class",
    "add": "teach a model more pictures, of an old class or a new one",
    "rename": "give a class another name",
    "info": "describe a model",
    "classify": "name the silhouette in each image",
    "detect": "find, name and count the objects in photographs, a video or a camera's view",
    "inspect": "compare each object with its taught picture, and pass or fail it",
    "extract": "save each object in photographs as a mask, to be sorted into class folders",
    "explain": "draw one shape's path through the recogniser, and why it got its answer",
    "evaluate": "measure precision and recall on a labelled folder",
    "demo": "draw a few parts to try the other commands on",
    "build": "make a bitstream with a model in it",
    "fetch": "read a camera's model into a file, with what its buttons have taught it",
    "keep": "load a model into a camera, and save it in its flash",
    "simulate": "offer the simulated board on a pseudo-terminal, or play pictures into its camera",
    "export": "write the core as Verilog with AXI4-Stream ports",
    "bench": "measure speed or accuracy beside the usual alternatives",
}
"""Each is a module in `commands`, with `configure(parser)` and `run(args, console)`."""
FAILED = 3
"""`inspect` has failed a part. 1 is an error, and 2 a wrong command line."""
INTERRUPTED = 128 + signal.SIGINT
READER_GONE = 141
"""What a shell reports after SIGPIPE, which Windows lacks."""


def main(argv: list[str] | None = None) -> int:
    """Without `argv`, it runs as the program and takes charge of Ctrl-C."""
    ctrl_c = _CtrlC()
    # A shell starts a background job with the signal ignored, and that must stand.
    if argv is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, ctrl_c)
    try:
        return _run(list(sys.argv[1:] if argv is None else argv), ctrl_c)
    except BaseException as error:
        # A library that is interrupted may raise an error of its own instead.
        if ctrl_c.pressed or isinstance(error, KeyboardInterrupt):
            return INTERRUPTED
        raise
    finally:
        ctrl_c.working = False


class _CtrlC:
    """Unwinds a command at work, so that it can tidy up. Before and after, there is no need."""

    working = pressed = False

    def __call__(self, *details: object) -> None:
        if not self.working:
            # Amid an import or Python's exit, an exception may be printed instead of raised.
            os._exit(INTERRUPTED)
        self.pressed = True
        raise KeyboardInterrupt


def _run(arguments: list[str], ctrl_c: _CtrlC) -> int:
    import argparse
    from importlib import import_module

    from gspped.model.errors import GsppedError

    from .console import Console, standard_streams

    with standard_streams():
        parser = argparse.ArgumentParser(prog="gspped", description="An FPGA shape recogniser.")
        commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
        for name, summary in COMMANDS.items():
            description = f"{summary.capitalize()}."
            command = commands.add_parser(name, help=summary, description=description)
            # Only the command that runs is imported, which keeps the start quick.
            if arguments[:1] == [name]:
                module = import_module(f"{__package__}.commands.{name}")
                module.configure(command)
        args, console = parser.parse_args(arguments), Console()

        ctrl_c.working = True
        try:
            module.run(args, console)
            sys.stdout.flush()
        except GsppedError as error:
            console.complain(error)
        except BrokenPipeError:
            return READER_GONE
        except OSError as error:
            console.complain(
                GsppedError(f"{error.filename}: {error.strerror}" if error.filename else error)
            )
        return 1 if console.complaints else FAILED * console.failed
