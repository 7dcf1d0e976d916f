from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from gspped.model import store
from gspped.model.errors import GsppedError
from gspped.model.examples import Options
from gspped.model.method import METHODS
from gspped.model.train import train

from ..console import Console
from ..folders import read_examples
from . import polarity_option
from .info import describe_model


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder", type=Path, help="a subfolder for each class; `_unknown` may hold shapes to reject"
    )
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--method", choices=METHODS, default=Options.method, help="default: %(default)s")
    add("--mirror", action="store_true", help="a mirror image belongs to the same class")
    add("--capacity", type=int, default=Options.capacity, help="templates, at most (%(default)s)")
    add(
        "--vigilance",
        type=float,
        default=Options.vigilance,
        help="below 1 rejects more, above 1 labels more and errs more (%(default)s)",
    )
    add("--cutoff", type=float, default=Options.cutoff, help="prune templates: 0 (none) to 1")
    add("--search-filter", action="store_true", help="optimise the paper method's filter")
    add("--seed", type=int, default=Options.seed, help="of the simulated views (%(default)s)")
    polarity_option(parser)


def run(args: Namespace, console: Console) -> None:
    options = Options(**{field.name: getattr(args, field.name) for field in fields(Options)})
    if args.output.is_dir() or not args.output.resolve().parent.is_dir():
        raise GsppedError(f"cannot write {args.output}: name a file in a folder that exists")
    examples = read_examples(args.folder, args.polarity, console.complain, console.progress)
    model = train(examples, options, console.progress)
    store.save(model, args.output)
    describe_model(model, args.output, console)
