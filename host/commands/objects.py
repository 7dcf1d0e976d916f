"""What `detect` and `inspect` share: their options, their lines of output and their annotations."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.trained import Options

from .. import outputs
from ..console import Console
from ..detection import in_file
from ..pictures import images, video
from ..pictures.folders import read_each
from ..pictures.shapes import Search
from ..units import Units
from . import Names, device_option, format_options, search_from, search_options

MARKED = "-marked"
"""Ends the stem of each file in a folder of annotations."""


def object_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--annotate",
        type=Path,
        metavar="OUT",
        help="draw the answers: a folder or, for one source, a file",
    )
    add("--patterns", action="store_true", help="find taught patterns anywhere in a busy picture")
    add(
        "--scale",
        type=float,
        metavar="MM_PER_PIXEL",
        help="give positions, lengths and areas in millimetres, and take the limits in them too",
    )
    device_option(parser)
    format_options(parser)
    search_options(parser, objects=False)


def search_in_pixels(args: Namespace, options: Options) -> Search:
    search, cell = search_from(args, options), (Units(args.scale).scale or 1) ** 2
    least, greatest = (area and area / cell for area in (search.min_area, search.max_area))
    return replace(search, min_area=least, max_area=greatest)


def pictures_in(folder: Path, console: Console) -> list[Path]:
    """The last run's annotations may lie among the photographs."""
    files = video.frame_files(folder, console.complain, console.say)
    return [file for file in files if not (file.stem.endswith(MARKED) and outputs.is_ours(file))]


def report(args: Namespace, console: Console, record: dict[str, Any], words: Sequence[str]) -> None:
    if args.json:
        console.json(record)
    elif args.csv:
        sides = zip(("left", "top", "width", "height"), record.pop("box"), strict=True)
        console.csv(record | dict(sides))
    else:
        box = ",".join(map(str, record["box"]))
        where = (
            f"at {place(args, record['x'], record['y'])}",
            f"box {box}",
            f"area {record['area']}",
        )
        console.line(record["file"], *words, *where)


def place(args: Namespace, x: float, y: float) -> str:
    return f"{x},{y} mm" if args.scale else f"{x:.0f},{y:.0f}"


class Annotations:
    """Where `--annotate` puts the file for each source."""

    def __init__(self, out: Path | None, sources: int) -> None:
        self.out, self.names = out, Names()
        suffixes = images.SUFFIXES | images.VIDEO_SUFFIXES
        self.one_file = bool(out and not out.is_dir() and out.suffix.lower() in suffixes)
        if self.one_file and sources > 1:
            raise GsppedError(f"{out} can hold only one source: name a folder")

    def target(self, source: Path, suffix: str) -> Path | None:
        if (target := self.out) is None:
            return None
        if not self.one_file:
            target /= f"{self.names.stem(source)}{MARKED}{suffix}"
        target.parent.mkdir(parents=True, exist_ok=True)
        return target

    def picture(self, source: Path) -> Path | None:
        suffix = ".jpg" if source.suffix.lower() in (".jpg", ".jpeg") else ".png"
        if target := self.target(source, suffix):
            outputs.check_picture(target, source)
        return target

    def photographs[Found](
        self,
        files: Iterable[Path],
        find: Callable[[Array], Found],
        draw: Callable[[Array, Found], Array],
        complain: images.Complain,
        ahead: bool,
    ) -> Iterator[tuple[Path, Found]]:
        """What is found in each. Its picture is drawn once the caller has reported that."""
        read = partial(in_file, find, keep=bool(self.out))
        for file, (found, pixels) in read_each(files, read, complain, ahead and not self.out):
            try:
                target = self.picture(file)
                yield file, found
                if target and pixels is not None:
                    outputs.save_picture(draw(pixels, found), target)
            except GsppedError as error:
                complain(error)
