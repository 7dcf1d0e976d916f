from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from PIL import Image

from gspped.model.errors import GsppedError

from ..console import Console
from ..pictures import images
from ..pictures.folders import read_each, summary
from ..pictures.reading import read_shapes
from . import Names, no_images, search_from, search_options

MARGIN, MARGIN_SHARE = 4, 0.05
"""Pixels, or this share of a large mask: a thinner margin would look like a line around it."""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="photo", help="images or folders")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for the masks"
    )
    parser.add_argument(
        "--patterns",
        action="store_true",
        help="cut out the one pattern that lies wholly inside the --region of a busy picture",
    )
    search_options(parser, objects=False)


def run(args: Namespace, console: Console) -> None:
    search, names = search_from(args), Names()
    # Listed first, since the masks may be going into one of these folders.
    paths = list(images.find(args.paths, console.complain, console.say))
    if not paths:
        raise no_images(args.paths)
    args.output.mkdir(parents=True, exist_ok=True)
    for path, shapes in read_each(paths, lambda path: read_shapes(path, search), console.complain):
        stem = names.stem(path)
        whole = enumerate((shape for shape in shapes if shape.usable), 1)
        files = {args.output / f"{stem}-{number:03}.png": shape for number, shape in whole}
        if taken := [file for file in files if file.exists()]:
            console.complain(GsppedError(f"{path}: {taken[0]} exists already, so none is written"))
            continue
        for file, shape in files.items():
            # At the photograph's own scale, so that area limits hold for the mask as well.
            mask = Image.fromarray(shape.silhouette).resize(shape.box[2:])
            margin = max(MARGIN, round(MARGIN_SHARE * max(mask.size)))
            Image.fromarray(np.pad(np.asarray(mask), margin)).save(file)
            console.line(file)
        console.say(f"{path}: {summary(shapes)}")
