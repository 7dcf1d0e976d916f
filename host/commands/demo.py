from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from PIL import Image

from gspped.model import shapes
from gspped.model.errors import GsppedError
from gspped.model.examples import UNKNOWN_FOLDER
from gspped.model.formats import Array
from gspped.model.views import view

from ..console import Console

VIEWS = 5


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new folder, to hold train/ and test/")


def run(args: Namespace, console: Console) -> None:
    if args.folder.exists() and any(args.folder.iterdir()):
        raise GsppedError(f"{args.folder} is not empty")
    random = np.random.default_rng(0)

    def write(silhouette: Array, *parts: str) -> None:
        path = args.folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.pad(silhouette, 4)).save(path)

    for name, outline in shapes.DEMO.items():
        write(picture := shapes.draw(outline), "train", name, f"{name}.png")
        for number in range(VIEWS):
            write(view(picture, random, damage=0.03)[0], "test", name, f"{number}.png")
    for name, outline in shapes.STRANGERS.items():
        write(
            view(shapes.draw(outline), random, damage=0.03)[0],
            "test",
            UNKNOWN_FOLDER,
            f"{name}.png",
        )
    console.say(
        f"Drew {len(shapes.DEMO)} parts in {args.folder / 'train'}, and views in {args.folder / 'test'}."
    )
