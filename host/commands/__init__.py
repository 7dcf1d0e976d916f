"""One module for each command, and the arguments that several share."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING

from gspped.model.errors import GsppedError

if TYPE_CHECKING:
    from gspped.model.trained import Options

    from ..pictures.shapes import Search


def model_argument(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file from `gspped train`")


def device_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        default="model",
        help="model (the default: this computer), sim (the simulated board), "
        "auto (the board that is plugged in) or a serial port",
    )


def port_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device", default="auto", help="a serial port (default: the board that is plugged in)"
    )


def search_options(parser: ArgumentParser, *, objects: bool = True) -> None:
    from ..pictures.shapes import CHANNELS, FRAME_SIZE, OBJECTS, POLARITIES

    # An option that is not given stays None, which leaves the choice to the model.
    add = parser.add_argument_group(
        "finding shapes",
        "A model remembers the --polarity, --threshold, --whole-frames, --channel and --frame-size "
        "that it was trained with. They then take the place of the defaults.",
    ).add_argument
    add(
        "--polarity",
        choices=POLARITIES,
        help="whether shapes are lighter or darker than the background (default: auto)",
    )
    if objects:
        add(
            "--objects",
            choices=OBJECTS,
            help="whether a file holds one shape, or separate objects (default: auto)",
        )
    else:
        parser.set_defaults(objects="many")
    add(
        "--threshold",
        type=_threshold,
        metavar="LEVELS",
        help="how much an object in a photograph differs from the background (default: auto)",
    )
    add("--region", type=_region, metavar="X,Y,W,H", help="look only in this box, in pixels")
    add("--min-area", type=float, metavar="PIXELS", help="pass over smaller objects")
    add("--max-area", type=float, metavar="PIXELS", help="pass over larger objects")
    add(
        "--whole-frames",
        action=BooleanOptionalAction,
        help="find objects as the FPGA's front end does; `detect` then sends the device the frames",
    )
    add("--channel", choices=CHANNELS, help="of a whole frame (default: colour, if it has any)")
    add(
        "--frame-size",
        type=_size,
        metavar="WxH",
        help="a whole frame is shrunk to fit this (default: {}x{})".format(*FRAME_SIZE),
    )


def _threshold(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise ArgumentTypeError("give a number of levels, or auto") from None


def _size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().split("x"))
    except ValueError:
        raise ArgumentTypeError("give a width and a height, such as 1920x1080") from None
    return width, height


def _region(text: str) -> tuple[int, int, int, int]:
    try:
        left, top, width, height = map(int, text.split(","))
    except ValueError:
        raise ArgumentTypeError("give left, top, width and height, such as 0,60,640,360") from None
    return left, top, width, height


def search_from(args: Namespace, options: Options | None = None) -> Search:
    """The options that were given; for the others those of a model's `options`, or the defaults."""
    from ..pictures.shapes import Search

    values = {field.name: getattr(args, field.name, None) for field in fields(Search)}
    given = {name: value for name, value in values.items() if value is not None}
    if args.threshold == "auto":
        given["threshold"] = None
    return Search.recalled(options.reading, **given) if options else Search(**given)


def check_model_output(path: Path) -> None:
    """A model may replace another, but no other file."""
    from gspped.model.files import check_writable
    from gspped.model.training import store

    check_writable(path)
    if path.exists() and path.stat().st_size and path.suffix != ".gspped":
        try:
            store.lesson(path)
        except GsppedError:
            raise GsppedError(f"{path} exists and is not a model, so it is left alone") from None


def no_images(paths: Iterable[Path]) -> GsppedError:
    return GsppedError(f"there are no images in {', '.join(map(str, paths))}")


def format_options(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--json", action="store_true", help="print JSON Lines")
    group.add_argument("--csv", action="store_true", help="print a table for a spreadsheet")


def json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines")


class Names:
    """Stems for output files, distinct even for inputs of one name from several folders."""

    def __init__(self) -> None:
        self.used: set[str] = set()

    def stem(self, path: Path) -> str:
        first = path.resolve().name if path.is_dir() else path.stem
        stem, number = first, 1
        # Some file systems ignore case.
        while stem.casefold() in self.used:
            number += 1
            stem = f"{first}~{number}"
        self.used.add(stem.casefold())
        return stem
