from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..console import Console
from ..export import export
from .build import chosen_core, core_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    core_options(parser, "standard")


def run(args: Namespace, console: Console) -> None:
    source = export(*chosen_core(args, args.preset or "standard", console), args.output)
    console.line(f"Wrote {source}, its test vectors and core.json.")
