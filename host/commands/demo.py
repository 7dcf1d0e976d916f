from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import rotation, view, warp
from gspped.model.trained import UNKNOWN_FOLDER

from ..console import Console

VIEWS = 5
COLUMNS, CELL = 6, 200
TRAY, METAL = np.array([[60, 95, 150], [215, 205, 175]])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, help="a new folder, to hold train/, test/ and tray.jpg"
    )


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
            write(view(picture, random, damage=0)[0], "test", name, f"{number}.png")
    for name, outline in shapes.STRANGERS.items():
        write(
            view(shapes.draw(outline), random, damage=0)[0],
            "test",
            UNKNOWN_FOLDER,
            f"{name}.png",
        )
    parts = [*shapes.DEMO.values(), *shapes.DEMO.values(), *list(shapes.STRANGERS.values())[:2]]
    Image.fromarray(tray(parts, random)).save(args.folder / "tray.jpg", quality=90)
    console.say(
        f"Drew {len(shapes.DEMO)} parts in {args.folder / 'train'}, views of them in "
        f"{args.folder / 'test'}, and a scene in {args.folder / 'tray.jpg'}."
    )


def tray(parts: list[shapes.Outline], random: Generator) -> Array:
    """A make-believe photograph of parts in rows, with shadows, uneven light and noise."""
    cover = np.zeros((-(-len(parts) // COLUMNS) * CELL, COLUMNS * CELL), np.float32)
    for index, outline in enumerate(parts):
        turn, size = rotation(random.uniform(0, 360)), random.uniform(0.5, 0.7) * CELL
        part = warp(shapes.draw(outline), turn, size)
        row, column = np.multiply(divmod(index, COLUMNS), CELL) + random.integers(20, 45, 2)
        cover[row : row + part.shape[0], column : column + part.shape[1]] = part
    shadow = ndimage.gaussian_filter(np.roll(cover, (7, 5), (0, 1)), 5)[..., None]
    light = np.linspace(1.1, 0.7, cover.shape[1])[:, None]
    scene = TRAY * (1 - 0.5 * shadow)
    scene += (METAL - scene) * cover[..., None]
    return (scene * light + random.normal(0, 2, scene.shape)).clip(0, 255).astype(np.uint8)
