from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import numpy as np

from gspped.model.examples import UNKNOWN_FOLDER
from gspped.model.method import UNKNOWN
from gspped.model.metrics import Score

from ..console import Console
from ..folders import labelled_files
from ..recogniser import Recogniser
from . import device_option, json_option, model_argument, polarity_option
from .classify import classify_files


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("folder", type=Path, help="laid out like a training folder")
    device_option(parser)
    polarity_option(parser)
    json_option(parser)


def run(args: Namespace, console: Console) -> None:
    files = labelled_files(args.folder)
    with Recogniser(args.model, args.device) as recogniser:
        examples = recogniser.model.examples
        numbers = {name: label for label, name in enumerate(examples.names)}
        for name in sorted(set(files.values()) - {*numbers, UNKNOWN_FOLDER}):
            console.say(f"The model has no class {name}, so its pictures count as unknown.")
        pairs = [
            (numbers.get(files[path], UNKNOWN), numbers.get(answer.label or "", UNKNOWN))
            for path, answer in classify_files(recogniser, files, args.polarity, console)
        ]
    truth, answers = np.array(pairs, int).reshape(-1, 2).T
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
    console.line(
        f"{len(truth)} shapes: precision {total.precision:.2%}, recall {total.recall:.2%}, "
        f"F-beta {total.f_beta:.2%}"
    )
