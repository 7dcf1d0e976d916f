"""Labelled folders: one subfolder for each class, and `_unknown` for shapes to reject."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.trained import Examples, Progress, silent

from ..workers import outcomes
from . import images
from .images import Complain, Tell, quiet, refuse
from .reading import read_shapes
from .shapes import Search, Shape


def class_name(text: str) -> str:
    """macOS spells an accent in a folder's name as two characters, and keyboards as one."""
    return unicodedata.normalize("NFC", text)


def labelled_files(
    folder: Path, complain: Complain = refuse, tell: Tell = quiet
) -> dict[Path, str]:
    """The class name of each image."""
    if not folder.is_dir():
        raise GsppedError(f"{folder} is not a folder")
    files = {}
    for path in images.find([folder], complain, tell):
        first, *rest = path.relative_to(folder).parts
        if not rest:
            raise GsppedError(
                f"{path} has no class: put each picture in a subfolder named after its class"
            )
        files[path] = class_name(first)
    if not files:
        raise GsppedError(
            f"{folder} holds no images: it needs a subfolder of pictures for each class"
        )
    filled = set(files.values())
    for path in images.entries(folder):
        if path.is_dir() and class_name(path.name) not in filled:
            tell(f"{path}: no picture was found in it, so this class is left out")
    return files


def read_each[Content](
    paths: Iterable[Path], read: Callable[[Path], Content], complain: Complain, ahead: bool = False
) -> Iterator[tuple[Path, Content]]:
    """With leave to read `ahead`, other cores join in, so the contents had better be small."""
    with closing(outcomes(read, paths, ahead=ahead, light=True)) as contents:
        for path, content in contents:
            if isinstance(content, GsppedError):
                complain(content)
            else:
                yield path, content


def may_share(paths: Iterable[Path]) -> bool:
    """A name such as /dev/stdin means something else to another process."""
    return all(path.suffix.lower() in images.SUFFIXES or path.is_dir() for path in paths)


def whole_shapes[Kept](
    paths: Iterable[Path],
    search: Search,
    keep: Callable[[Shape], Kept],
    complain: Complain,
    tell: Tell,
    ahead: bool = False,
) -> Iterator[tuple[Path, str, Kept]]:
    """For each usable shape its file, where it lies if it is one of several, and what is kept."""
    for path, (news, found) in read_each(paths, partial(_usable, search, keep), complain, ahead):
        if news:
            tell(f"{path}: {news}")
        yield from ((path, place, kept) for place, kept in found)


def _usable[Kept](
    search: Search, keep: Callable[[Shape], Kept], path: Path
) -> tuple[str, list[tuple[str, Kept]]]:
    shapes = read_shapes(path, search)
    several = len(shapes) > 1
    news = summary(shapes) if several or shapes[0].parts > 1 or shapes[0].specks else ""
    return news, [
        (" at {:.0f},{:.0f}".format(*shape.centre) if several else "", keep(shape))
        for shape in shapes
        if shape.usable
    ]


def lesson(shape: Shape) -> tuple[Array, Array]:
    """What a model keeps of a taught shape."""
    # This loads OpenCV, which classifying does without.
    from .tracing import taught_outline

    return shape.mask, taught_outline(shape)


def summary(shapes: list[Shape]) -> str:
    areas = [shape.area for shape in shapes if shape.usable]
    text = f"{len(areas)} shape{'s' * (len(areas) != 1)}"
    if len(areas) > 1:
        text += f" of {min(areas)} to {max(areas)} pixels"
    if (parts := shapes[0].parts) > 1:
        text += f" in {parts} parts; use --objects many if they are separate"
    if cut := sum(shape.cut for shape in shapes):
        text += f"; left out {cut} cut by the frame's edge"
    if specks := sum(shape.dust + shape.specks for shape in shapes):
        text += f"; left out {specks} speck{'s' * (specks != 1)}, which a low --min-area keeps"
    return text


def read_examples(
    folder: Path | str,
    search: Search | str = "auto",
    complain: Complain = refuse,
    progress: Progress = silent,
    tell: Tell = quiet,
) -> Examples:
    """`search` may be just a polarity."""
    root = Path(folder)
    files = labelled_files(root, complain, tell)
    masks: list[Array] = []
    classes, sources, outlines = [], [], []
    for path, place, (mask, outline) in whole_shapes(
        progress(files, "Reading pictures"), Search.of(search), lesson, complain, tell
    ):
        masks.append(mask)
        classes.append(files[path])
        sources.append(path.relative_to(root).as_posix() + place)
        outlines.append(outline)
    return Examples.of(np.array(masks), classes, sources, outlines)
