from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from gspped.model import store
from gspped.model.errors import GsppedError
from gspped.model.train import train

from .. import images
from ..console import Console
from ..folders import class_name, read_masks
from . import model_argument, polarity_option
from .info import describe_model


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    parser.add_argument("name", metavar="class", help="its name, or _unknown for shapes to reject")
    parser.add_argument("paths", nargs="+", type=Path, metavar="image", help="files or folders")
    polarity_option(parser)


def run(args: Namespace, console: Console) -> None:
    model = store.load(args.model)
    if not args.name.strip():
        raise GsppedError("the class needs a name")
    found = dict(read_masks(images.find(args.paths), args.polarity, console.complain))
    if not found:
        raise GsppedError(f"there is no picture to add, so {args.model} is unchanged")
    name = class_name(args.name)
    sources = [f"{name}/{path.name}" for path in found]
    examples = model.examples.extended(np.array(list(found.values())), name, sources)
    model = train(examples, model.options, console.progress)
    store.save(model, args.model)
    describe_model(model, args.model, console)
