from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from ..console import Console
from ..detection import in_words, sized
from ..pictures import images
from ..pictures.folders import read_each
from ..pictures.reading import read_shape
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
        shapes = read_each(files, lambda path: read_shape(path, search), console.complain)
        # Only the masks wait for their batch: a silhouette may have a hundred million pixels.
        for batch in batches((path, shape.mask, shape.area) for path, shape in shapes):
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
