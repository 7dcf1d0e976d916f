"""Labelled folders: one subfolder for each class, and `_unknown` for shapes to reject."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.examples import Examples, Progress, silent
from gspped.model.formats import Array

from . import images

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


def read_masks(
    paths: Iterable[Path], polarity: str, complain: Complain
) -> Iterator[tuple[Path, Array]]:
    for path in paths:
        try:
            yield path, images.read_mask(path, polarity)
        except GsppedError as error:
            complain(error)


def read_examples(
    folder: Path | str,
    polarity: str = "auto",
    complain: Complain = refuse,
    progress: Progress = silent,
) -> Examples:
    root = Path(folder)
    files = labelled_files(root)
    found = dict(read_masks(progress(files, "Reading pictures"), polarity, complain))
    sources = [path.relative_to(root).as_posix() for path in found]
    return Examples.of(np.array(list(found.values())), [files[path] for path in found], sources)
