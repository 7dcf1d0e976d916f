"""Writing pictures and video: whole or not at all, and never over anyone else's file.

Each file carries a mark in its metadata, and only a file with the mark is replaced.
"""

import warnings
from collections.abc import Callable, Collection, Generator, Iterable
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base

from gspped.model import files
from gspped.model.errors import GsppedError
from gspped.model.formats import Array

PICTURES = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
    ".avif": "AVIF",
}
"""The formats that have room for the mark."""
VIDEOS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi"}
QUALITY = 90
"""Of the formats that lose detail. Pillow's usual 75 smears small coloured text."""


def check_picture(path: Path, source: Path | None = None) -> None:
    """Refuse, before any long work, what `save_picture` would refuse after it."""
    _check(path, PICTURES, source)


def check_video(path: Path, source: Path | None = None) -> None:
    """Refuse the same for `filmed`. Neither may replace the `source` that it is drawn from."""
    _check(path, VIDEOS, source)


def save_picture(pixels: Array, path: Path) -> None:
    """Grey or RGB bytes, in the format that the name's ending stands for."""
    check_picture(path)
    exif = Image.Exif()
    exif[Base.Software] = _mark(path)
    kind = PICTURES[path.suffix.lower()]
    # Pillow refuses a quality for a TIFF that is not compressed.
    options = {} if kind == "TIFF" else {"quality": QUALITY}
    # Given a real file, Pillow overlooks a write that a full disk cuts short.
    encoded = BytesIO()
    try:
        Image.fromarray(pixels).save(encoded, kind, exif=exif, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise GsppedError(f"cannot write {path}: {error}") from error
    with files.replacing(path) as file:
        file.write(encoded.getbuffer())


def filmed[Item](
    items: Iterable[Item], draw: Callable[[Item], Array], path: Path, rate: float
) -> Generator[Item]:
    """Pass the items on, and save an RGB frame of each. The video appears after the last one.

    If the generator is closed before that, or there is no item, nothing is written.
    """
    from .pictures import containers

    check_video(path)
    with ExitStack() as stack:
        write = None
        for item in items:
            pixels = draw(item)
            if write is None:
                file = stack.enter_context(files.replacing(path))
                kind, size = VIDEOS[path.suffix.lower()], (pixels.shape[1], pixels.shape[0])
                write = stack.enter_context(
                    containers.writing(file.name, kind, size, rate, _mark(path))
                )
            write(pixels)
            yield item
        # A camera may have run for hours since the first check.
        _check_replaceable(path)


def is_ours(path: Path) -> bool:
    """Whether gspped wrote this file, under this name."""
    try:
        if path.suffix.lower() in VIDEOS:
            from .pictures import containers

            return containers.comment(path) == _mark(path)
        # Pillow warns of damaged metadata and of large pictures.
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            return image.getexif().get(Base.Software) == _mark(path)
    except Exception:
        # Decoders fail in many ways on foreign files, and each of them means the same.
        return False


def _mark(path: Path) -> str:
    """Editors carry metadata over to the files that they make, so the mark holds the name too."""
    return f"gspped, as {path.name!a}"


def _check(path: Path, suffixes: Collection[str], source: Path | None) -> None:
    if path.suffix.lower() not in suffixes:
        *others, last = suffixes
        raise GsppedError(
            f"cannot write {path}: its name must end in {', '.join(others)} or {last}"
        )
    if source and source.exists() and path.exists() and path.samefile(source):
        raise GsppedError(f"cannot write {path}: it is also an input")
    files.check_writable(path)
    _check_replaceable(path)


def _check_replaceable(path: Path) -> None:
    # An empty file, such as mktemp makes, holds nothing to lose.
    if path.exists() and path.stat().st_size and not is_ours(path):
        raise files.foreign(path)
