from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..console import Console
from ..export import export
from .build import chosen_core, core_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    core_options(parser, "standard")
    add = parser.add_argument
    add("--colour", action="store_true", help="the front end takes YCbCr pixels, not grey ones")
    add("--line-scan", action="store_true", help="the front end takes rows that go on for ever")


def run(args: Namespace, console: Console) -> None:
    model, config = chosen_core(args, args.preset or "standard", console, for_board=False)
    source = export(model, config, args.output, args.line_scan)
    console.line(f"Wrote {source}, its test vectors and core.json.")
