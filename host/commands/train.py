from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields
from pathlib import Path

from gspped.model.descriptor.method import METHODS
from gspped.model.errors import GsppedError
from gspped.model.trained import AreaLimit, Options
from gspped.model.training import store
from gspped.model.training.train import train

from .. import outputs
from ..console import Console
from ..pictures.folders import class_name, read_examples
from . import check_model_output, search_from, search_options
from .info import describe_model


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder", type=Path, help="a subfolder for each class; `_unknown` may hold shapes to reject"
    )
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--sheet", type=Path, metavar="PICTURE", help="draw every shape that is taught, by class")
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
    add(
        "--area",
        dest="areas",
        type=_area_limit,
        action="append",
        default=[],
        metavar="CLASS[/SIZE]=LEAST:GREATEST",
        help="label the class only within these areas in pixels, as CLASS/SIZE if a size is named",
    )
    search_options(parser)


def _area_limit(text: str) -> AreaLimit:
    try:
        label, limits = class_name(text).rsplit("=", 1)
        least, greatest = limits.split(":")
        name = label.partition("/")[0]
        return AreaLimit(name, label, float(least or 0), float(greatest) if greatest else None)
    except ValueError:
        raise ArgumentTypeError("write it like nut=2000:9000 or washer/large=5000:") from None


def _check_sheet(args: Namespace) -> None:
    outputs.check_picture(args.sheet)
    if args.sheet.resolve() == args.output.resolve():
        raise GsppedError(f"cannot write {args.sheet}: it is also the model")
    if args.sheet.resolve().is_relative_to(args.folder.resolve()):
        raise GsppedError(
            f"cannot write {args.sheet}: in {args.folder} it would be taught next time"
        )


def run(args: Namespace, console: Console) -> None:
    search = search_from(args)
    names = (field.name for field in fields(Options) if field.name != "reading")
    options = Options(reading=search.remembered, **{name: getattr(args, name) for name in names})
    check_model_output(args.output)
    if args.sheet:
        _check_sheet(args)
    examples = read_examples(args.folder, search, console.complain, console.progress, console.say)
    for limit in options.areas:
        if limit.name not in examples.names:
            raise GsppedError(f"--area names {limit.name}, which is no class in {args.folder}")
    count = len(examples.masks)
    console.say(f"Took {count} shape{'s' * (count != 1)}; a file that is not named above gave one.")
    if args.sheet:
        # Imported only here, since it loads OpenCV.
        from ..render.sheet import contact_sheet

        # Before the long step, so that it can be looked at meanwhile.
        outputs.save_picture(contact_sheet(examples), args.sheet)
        console.say(f"Drew them in {args.sheet}.")
    model = train(examples, options, console.progress)
    store.save(model, args.output)
    describe_model(model, args.output, console)
