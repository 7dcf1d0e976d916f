"""Labelled folders: one subfolder for each class, and `_unknown` for shapes to reject."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.trained import Examples, Progress, silent

from . import images
from .reading import read_shapes
from .shapes import Search, Shape

Content = TypeVar("Content")
Tell = Callable[[str], None]
Complain = Callable[[GsppedError], None]
"""Is told of a file that cannot be used. If it returns, the other files go on."""


def refuse(error: GsppedError) -> None:
    raise error


def class_name(text: str) -> str:
    """macOS spells an accent in a folder's name as two characters, and keyboards as one."""
    return unicodedata.normalize("NFC", text)


def labelled_files(folder: Path) -> dict[Path, str]:
    """The class name of each image."""
    if not folder.is_dir():
        raise GsppedError(f"{folder} is not a folder")
    files = {}
    for path in images.find([folder]):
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
    return files


def read_each(
    paths: Iterable[Path], read: Callable[[Path], Content], complain: Complain
) -> Iterator[tuple[Path, Content]]:
    for path in paths:
        try:
            yield path, read(path)
        except GsppedError as error:
            complain(error)


def whole_shapes(
    paths: Iterable[Path], search: Search, complain: Complain, tell: Tell
) -> Iterator[tuple[Path, str, Shape]]:
    """Each shape that is not cut, with its file and, if it is one of several, where it lies."""
    for path, shapes in read_each(paths, lambda path: read_shapes(path, search), complain):
        whole = [shape for shape in shapes if not shape.cut]
        if len(shapes) > 1:
            tell(f"{path}: {summary(shapes)}")
        elif (parts := shapes[0].parts) > 1:
            tell(f"{path}: 1 shape in {parts} parts; use --objects many if they are separate")
        for shape in whole:
            yield path, " at {:.0f},{:.0f}".format(*shape.centre) if len(shapes) > 1 else "", shape


def summary(shapes: list[Shape]) -> str:
    areas = [shape.area for shape in shapes if not shape.cut]
    text = f"{len(areas)} shape{'s' * (len(areas) != 1)}"
    if len(areas) > 1:
        text += f" of {min(areas)} to {max(areas)} pixels"
    if cut := len(shapes) - len(areas):
        text += f"; left out {cut} cut by the frame's edge"
    return text


def read_examples(
    folder: Path | str,
    search: Search | str = "auto",
    complain: Complain = refuse,
    progress: Progress = silent,
    tell: Tell = lambda text: None,
) -> Examples:
    """`search` may be just a polarity."""
    root = Path(folder)
    files = labelled_files(root)
    search = Search(search) if isinstance(search, str) else search
    masks: list[Array] = []
    classes, sources = [], []
    for path, place, shape in whole_shapes(
        progress(files, "Reading pictures"), search, complain, tell
    ):
        masks.append(shape.mask)
        classes.append(files[path])
        sources.append(path.relative_to(root).as_posix() + place)
    return Examples.of(np.array(masks), classes, sources)
