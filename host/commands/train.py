from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from dataclasses import fields, replace
from pathlib import Path

from gspped.model.descriptor.method import METHODS
from gspped.model.errors import GsppedError
from gspped.model.trained import NO_CHECK, AreaLimit, Examples, Options
from gspped.model.training import store
from gspped.model.training.train import train

from .. import outputs
from ..console import Console
from ..pictures.folders import class_name, read_examples
from ..pictures.shapes import Search
from . import check_model_output, search_from, search_options
from .info import describe_model

UPRIGHT = 30


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder",
        type=Path,
        help="a subfolder for each class; `_unknown` may hold shapes to reject. Or a model file, "
        "to train it again from its stored pictures, with its own options unless others are given",
    )
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add("--sheet", type=Path, metavar="PICTURE", help="draw every shape that is taught, by class")
    # An option that is not given stays None, which leaves the choice to `Options` or the model.
    add("--method", choices=METHODS, help=f"default: {Options.method}")
    add("--mirror", action=BooleanOptionalAction, help="a mirror image belongs to the same class")
    add(
        "--upright",
        type=float,
        nargs="?",
        const=UPRIGHT,
        metavar="DEGREES",
        help="a shape matches only within this turn of its taught picture (%(const)g)",
    )
    add(
        "--tolerance",
        type=float,
        metavar="PERCENT",
        help="how deeply a shape may differ from its taught picture, in percent of its length; "
        f"{NO_CHECK} turns the check off (default: each class learns its own)",
    )
    add("--capacity", type=int, help=f"templates, at most ({Options.capacity})")
    add(
        "--vigilance",
        type=float,
        help=f"below 1 rejects more, above 1 labels more and errs more ({Options.vigilance})",
    )
    add("--cutoff", type=float, help="prune templates: 0 (none) to 1")
    add("--search-filter", action=BooleanOptionalAction, help="optimise the paper method's filter")
    add("--seed", type=int, help=f"of the simulated views ({Options.seed})")
    add(
        "--area",
        dest="areas",
        type=_area_limit,
        action="append",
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


def _lesson(args: Namespace, console: Console) -> tuple[Examples, Options]:
    values = {field.name: getattr(args, field.name, None) for field in fields(Options)}
    given = {name: value for name, value in values.items() if value is not None}
    search = search_from(args)
    if args.folder.is_file():
        if search != Search():
            raise GsppedError(
                f"{args.folder} is not a folder of pictures, so the options for finding shapes "
                "do not apply to it"
            )
        examples, options = store.lesson(args.folder)
        return examples, replace(options, **given)
    options = Options(reading=search.remembered, **given)
    examples = read_examples(args.folder, search, console.complain, console.progress, console.say)
    count = len(examples.masks)
    console.say(f"Took {count} shape{'s' * (count != 1)}; a file that is not named above gave one.")
    return examples, options


def run(args: Namespace, console: Console) -> None:
    check_model_output(args.output)
    if args.sheet:
        _check_sheet(args)
    examples, options = _lesson(args, console)
    for limit in options.areas:
        if limit.name not in examples.names:
            raise GsppedError(f"--area names {limit.name}, which is no class in {args.folder}")
    if args.sheet:
        # Imported only here, since it loads OpenCV.
        from ..render.sheet import contact_sheet

        # Before the long step, so that it can be looked at meanwhile.
        outputs.save_picture(contact_sheet(examples), args.sheet)
        console.say(f"Drew them in {args.sheet}.")
    model = train(examples, options, console.progress)
    store.save(model, args.output)
    describe_model(model, args.output, console)
