from argparse import ArgumentParser, ArgumentTypeError, Namespace
from math import dist
from pathlib import Path

from gspped.model.errors import GsppedError
from gspped.model.training import store

from .. import outputs
from ..console import Console
from ..pictures.reading import read_shapes, whole_ones
from ..render.explain import explain
from . import model_argument, search_from, search_options


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    add = parser.add_argument
    add("image", type=Path, help="a silhouette or a photograph")
    add("-o", "--output", type=Path, required=True, metavar="PICTURE", help="the file to draw in")
    add("--at", type=_point, metavar="X,Y", help="of several objects, the one nearest this pixel")
    search_options(parser)


def _point(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise ArgumentTypeError("give two numbers, such as 320,240") from None
    return x, y


def run(args: Namespace, console: Console) -> None:
    outputs.check_picture(args.output, args.image)
    model = store.load(args.model)
    shapes = read_shapes(args.image, search_from(args, model.options))
    shape, *others = whole_ones(shapes)
    if args.at:
        shape = min(shapes, key=lambda shape: dist(shape.centre, args.at))
        if shape.cut:
            raise GsppedError(f"{args.image}: the object there is cut by the frame's edge")
    elif others:
        raise GsppedError(
            f"{args.image}: it shows {len(others) + 1} objects; choose one, "
            f"as with --at {shape.centre[0]:.0f},{shape.centre[1]:.0f}"
        )
    picture, sentence = explain(model, shape)
    outputs.save_picture(picture, args.output)
    console.line(sentence)
