import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from gspped.model.training import store

from ..console import Console
from ..detection import in_words
from ..inspection.inspect import GRAIN, LIMIT, Inspection, check_has_outlines, check_limit, inspect
from ..pictures.folders import may_share
from ..recogniser import Recogniser
from ..render.annotate import inspected
from ..units import Units
from . import model_argument, no_images
from .objects import Annotations, object_options, pictures_in, place, report, search_in_pixels


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="photo", help="files or folders")
    add(
        "--limit",
        type=float,
        metavar="PERCENT_OR_MM",
        help="the greatest deviation that passes, in percent of the part's length or, with "
        f"--scale, in millimetres (default: {LIMIT:g}%%, or {GRAIN:g} pixels if that is more)",
    )
    object_options(parser)
    parser.set_defaults(whole_frames=False)
    parser.epilog = "The exit status is 0 if all parts pass, 3 if one fails, and 1 after an error."


def run(args: Namespace, console: Console) -> None:
    check_limit(args.limit)
    model = store.load(args.model)
    check_has_outlines(model, args.model)
    search = search_in_pixels(args, model.options)
    files = [file for p in args.paths for file in (pictures_in(p, console) if p.is_dir() else [p])]
    if not files:
        raise no_images(args.paths)
    annotations = Annotations(args.annotate, len(files))
    with Recogniser(model, args.device, file=args.model) as recogniser:
        find = partial(inspect, recogniser, search=search, limit=args.limit, scale=args.scale)
        ahead = may_share(files) and not recogniser.board
        for file, found in annotations.photographs(files, find, inspected, console.complain, ahead):
            _report(args, console, file, found)


def _report(args: Namespace, console: Console, file: Path, found: list[Inspection]) -> None:
    for each in found:
        record = {"file": str(file), **each.record(Units(args.scale))}
        verdict = "pass" if each.passed else "FAIL"
        report(args, console, record, [verdict, *in_words(each.answer), *_measures(args, record)])
    sys.stdout.flush()
    passed = sum(each.passed for each in found)
    # A missing part must not look like a good one.
    console.failed |= not found or passed < len(found)
    summary = f"{passed} passed, {len(found) - passed} failed"
    console.say(f"{file}: {summary if found else 'no object was found, which counts as a failure'}")


def _measures(args: Namespace, record: dict[str, Any]) -> list[str]:
    if record["deviation"] is None:
        return []
    unit, where = " mm" if args.scale else "%", (record["deviation_x"], record["deviation_y"])
    return [
        f"deviation {record['deviation']:.3g}{unit} at {place(args, *where)}",
        f"limit {record['limit']:.3g}{unit}",
    ]
