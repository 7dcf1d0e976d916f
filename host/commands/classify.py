from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import numpy as np

from gspped.model.formats import Array

from ..console import Console
from ..detection import in_words, sized
from ..pictures import images
from ..pictures.folders import may_share, read_each
from ..pictures.reading import read_shape
from ..pictures.shapes import Search
from ..recogniser import Recogniser, batches
from . import device_option, format_options, model_argument, no_images, search_from, search_options


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("paths", nargs="+", type=Path, metavar="path", help="images or folders")
    device_option(parser)
    format_options(parser)
    search_options(parser)


def run(args: Namespace, console: Console) -> None:
    answer = None
    with Recogniser(args.model, args.device) as recogniser:
        search = search_from(args, recogniser.model.options)
        files = images.find(args.paths, console.complain, console.say)
        read = read_each(files, partial(_read, search), console.complain, may_share(args.paths))
        for batch in batches((path, *kept) for path, kept in read):
            paths, masks, areas = zip(*batch, strict=True)
            for path, area, seen in zip(
                paths, areas, recogniser.answers(np.array(masks)), strict=True
            ):
                answer = sized(seen, area, recogniser.model.options)
                if args.json or args.csv:
                    write = console.json if args.json else console.csv
                    write({"file": str(path), **answer.record()})
                else:
                    console.line(path, *in_words(answer))
    if answer is None and not console.complaints:
        raise no_images(args.paths)


def _read(search: Search, path: Path) -> tuple[Array, int]:
    """Only the mask and the area are kept: a silhouette may have a hundred million pixels."""
    shape = read_shape(path, search)
    return shape.mask, shape.area
