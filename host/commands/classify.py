from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from gspped.model.errors import GsppedError

from .. import images
from ..console import Console
from ..folders import read_masks
from ..recogniser import Answer, Recogniser, batches
from . import device_option, json_option, model_argument, polarity_option


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("paths", nargs="+", type=Path, metavar="path", help="images or folders")
    device_option(parser)
    polarity_option(parser)
    json_option(parser)


def run(args: Namespace, console: Console) -> None:
    answer = None
    with Recogniser(args.model, args.device) as recogniser:
        for path, answer in classify_files(
            recogniser, images.find(args.paths), args.polarity, console
        ):
            if args.json:
                console.json({"file": str(path), **asdict(answer)})
            elif answer.label is None:
                console.line(path, f"rejected ({answer.verdict.replace('_', ' ')})")
            else:
                console.line(
                    path,
                    answer.label,
                    f"{answer.angle} degrees{', mirrored' * bool(answer.mirrored)}",
                )
    if answer is None and not console.complaints:
        raise GsppedError(f"there are no images in {', '.join(map(str, args.paths))}")


def classify_files(
    recogniser: Recogniser, paths: Iterable[Path], polarity: str, console: Console
) -> Iterator[tuple[Path, Answer]]:
    for batch in batches(read_masks(paths, polarity, console.complain)):
        read, masks = zip(*batch, strict=True)
        yield from zip(read, recogniser.answers(np.array(masks)), strict=True)
