from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path

import numpy as np

from gspped.model.descriptor.method import UNKNOWN
from gspped.model.errors import GsppedError
from gspped.model.trained import UNKNOWN_FOLDER
from gspped.model.training.metrics import Score

from ..console import Console
from ..pictures.folders import labelled_files, whole_shapes
from ..recogniser import Recogniser, batches
from ..render.report import MARK, Report, summary
from . import device_option, json_option, model_argument, search_from, search_options

PAGE = "index.html"


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("folder", type=Path, help="laid out like a training folder")
    parser.add_argument("--report", type=Path, metavar="DIR", help=f"write DIR/{PAGE}")
    device_option(parser)
    json_option(parser)
    search_options(parser)


def run(args: Namespace, console: Console) -> None:
    files = labelled_files(args.folder, console.complain, console.say)
    page = args.report and _page(args.report)
    pairs: list[tuple[int, int]] = []
    with Recogniser(args.model, args.device) as recogniser:
        search = search_from(args, recogniser.model.options)
        mask_of = attrgetter("mask")
        shapes = whole_shapes(files, search, mask_of, console.complain, console.say, ahead=True)
        examples, report = recogniser.model.examples, Report(recogniser.model)
        numbers = {name: label for label, name in enumerate(examples.names)}
        for name in sorted(set(files.values()) - {*numbers, UNKNOWN_FOLDER}):
            console.say(f"The model has no class {name}, so its pictures count as unknown.")
        for batch in batches(shapes):
            masks = np.array([mask for *_, mask in batch])
            found = recogniser.answers(masks)
            right = [numbers.get(files[path], UNKNOWN) for path, *_ in batch]
            given = [numbers.get(answer.label or "", UNKNOWN) for answer in found]
            pairs += zip(right, given, strict=True)
            if page:
                sources = [f"{path.relative_to(args.folder)}{place}" for path, place, _ in batch]
                report.add(sources, masks, right, given, found)
    if not pairs:
        raise GsppedError(f"{args.folder} has no picture that can be used")
    truth, answers = np.array(pairs).T
    if page:
        title = f"{args.model.name} on {args.folder.resolve().name}"
        page.write_text(report.page(title, truth, answers), encoding="utf-8")
        console.say(f"Wrote {page}.")
    total = Score.of(truth, answers)
    classes = {
        examples.name(k): Score.of(truth[truth == k], answers[truth == k]) for k in np.unique(truth)
    }
    if args.json:
        figures = {name: getattr(total, name) for name in ("precision", "recall", "f_beta")}
        by_class = {name: asdict(score) for name, score in classes.items()}
        console.json({"shapes": len(truth), **figures, **asdict(total), "classes": by_class})
        return
    console.table(
        ["class", "right", "wrong label", "rejected"],
        (
            [name, s.correct, s.confused + s.intruders, s.missed + s.rejected]
            for name, s in classes.items()
        ),
    )
    console.line(summary(len(truth), total))


def _page(folder: Path) -> Path:
    """Where the report goes. It may replace an earlier one, but no other page."""
    folder.mkdir(parents=True, exist_ok=True)
    page = folder / PAGE
    if page.exists() and MARK.encode() not in page.read_bytes():
        raise GsppedError(f"{page} exists and is not a report, so it is left alone")
    return page
