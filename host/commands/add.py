from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.files import check_writable
from gspped.model.trained import Model
from gspped.model.training import store
from gspped.model.training.train import train

from ..console import Console
from ..pictures import images
from ..pictures.folders import class_name, lesson, whole_shapes
from . import model_argument, search_from, search_options
from .info import describe_model


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("name", metavar="class", help="its name, or _unknown for shapes to reject")
    parser.add_argument("paths", nargs="+", type=Path, metavar="image", help="files or folders")
    search_options(parser)


def run(args: Namespace, console: Console) -> None:
    search = search_from(args, store.lesson(args.model)[1])
    check_writable(args.model)
    if not args.name.strip():
        raise GsppedError("the class needs a name")
    name = class_name(args.name)
    files = images.find(args.paths, console.complain, console.say)
    shapes = whole_shapes(files, search, lesson, console.complain, console.say)
    found = [
        (mask, f"{name}/{path.name}{place}", outline) for path, place, (mask, outline) in shapes
    ]
    if not found:
        raise GsppedError(f"there is no picture to add, so {args.model} is unchanged")
    masks, sources, outlines = zip(*found, strict=True)

    def taught(current: Model) -> Model:
        examples = current.examples.extended(np.array(masks), name, list(sources), outlines)
        return train(examples, current.options, console.progress)

    describe_model(store.update(args.model, taught), args.model, console)
