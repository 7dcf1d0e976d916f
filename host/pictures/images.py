"""Finding and decoding image files."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from . import levels, surrounds

FORMATS = "PNG", "JPEG", "GIF", "BMP", "TIFF", "PPM", "WEBP", "AVIF"
LOSSY = "JPEG", "MPO", "WEBP", "AVIF"
"""These keep no label exact. Pillow calls a JPEG with a second picture in it MPO."""
APPLE_SUFFIXES = {".heic", ".heif"}
"""Not decoded, but not passed over in silence either."""
SUFFIXES = APPLE_SUFFIXES | {
    f".{suffix}"
    for suffix in "png jpg jpeg jpe jfif gif bmp tif tiff pbm pgm ppm pnm webp avif".split()
}
VIDEO_SUFFIXES = {
    f".{name}" for name in "3gp avi flv m4v mkv mov mp4 mpeg mpg mts ogv ts webm wmv".split()
}
UNSUPPORTED_SUFFIXES = {
    f".{name}"
    for names in (
        "ai cdr dwg dxf emf eps pdf ps svg svgz wmf",  # drawings
        "arw cr2 cr3 dng nef orf raf rw2",  # cameras' raw files
        "dcm dds exr fits hdr icns ico j2k jp2 jxl pcx psd qoi tga xbm xcf xpm",
    )
    for name in names.split()
}
"""Pictures too, so a folder's are not passed over in silence."""
LITTER = ".", "__MACOSX", "@eaDir"
"""How the names begin of what file managers and archivers leave in folders."""
MEGAPIXELS = 120
"""Takes the 108 of a phone's camera."""
TRIMMING = 0.05
"""Less transparency than this share of a picture, such as rounded corners, is not its shape."""

Tell = Callable[[str], None]
Complain = Callable[[GsppedError], None]
"""Is told of a file or folder that cannot be used. If it returns, the others go on."""


def refuse(error: GsppedError) -> None:
    raise error


def quiet(text: str) -> None:
    pass


def entries(folder: Path) -> Iterator[Path]:
    """In sorted order, without litter."""
    # Bare names take a fifth of the memory of paths, and sort much faster.
    names = sorted(entry.name for entry in os.scandir(folder))
    return (folder / name for name in names if not name.startswith(LITTER))


def find(paths: Iterable[Path], complain: Complain = refuse, tell: Tell = quiet) -> Iterator[Path]:
    """The files named, and the images in and below the folders named, in sorted order."""

    def visit(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        try:
            if path.is_dir():
                if (real := path.resolve()) not in above:
                    for entry in entries(path):
                        yield from visit(entry, (*above, real))
            elif not above or path.suffix.lower() in SUFFIXES:
                yield path
            elif reason := _other_kind(path):
                tell(f"{path} is passed over: {reason}")
        except OSError as error:
            complain(GsppedError(f"{path}: {error.strerror}"))

    for path in paths:
        yield from visit(path, ())


def _other_kind(path: Path) -> str | None:
    """Why a healthy file of this name is not read as a picture."""
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return "it is a video, which `gspped detect` reads when it is named by itself"
    if suffix in UNSUPPORTED_SUFFIXES | APPLE_SUFFIXES:
        return f"{suffix[1:].upper()} is an unsupported format; export it as JPEG or PNG"
    return None


@contextmanager
def about(path: Path | str) -> Iterator[None]:
    """Put the file's name before any error."""
    try:
        yield
    except GsppedError as error:
        raise GsppedError(f"{path}: {error}") from error


def read_pixels(path: Path | str) -> Array:
    """The upright picture as bytes, [row, column, channel], with one channel or three.

    A shape that transparency outlines comes as booleans instead, set where it is opaque.
    """
    too_large = GsppedError(f"{path}: it has more than {MEGAPIXELS} megapixels, which is the limit")
    try:
        # Pillow warns of damaged metadata, which is of no use here, and of sizes below our limit.
        # Given a name instead of an open file, it scrambles a rotated, uncompressed TIFF.
        with (
            warnings.catch_warnings(action="ignore"),
            Path(path).open("rb") as file,
            Image.open(file, formats=FORMATS) as image,
        ):
            if image.width * image.height > MEGAPIXELS * 1e6:
                raise too_large
            ImageOps.exif_transpose(image, in_place=True)
            return np.atleast_3d(_pixels(image))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or _other_kind(Path(path))
        raise GsppedError(f"{path}: {reason or 'it is not an image, or it is damaged'}") from error


def _pixels(image: Image.Image) -> Array:
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    deep = image.mode.startswith(("I", "F"))
    if deep:
        pixels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    elif image.has_transparency_data:
        image = image.convert("RGBA")
        return _uncovered(np.asarray(image.convert(mode)), np.asarray(image.getchannel("A")))
    else:
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    # A palette gives labels colours, and would make the void band one of them.
    banded = image.mode == "P" and image.getextrema()[1] == levels.VOID
    numbers = np.atleast_3d(np.asarray(image) if banded else pixels)
    if image.format not in LOSSY and (found := levels.numbered(numbers)) is not None:
        return found * np.uint8(255)
    return levels.stretched(pixels) if deep else pixels


def _uncovered(colours: Array, alpha: Array) -> Array:
    """What shows the shape in a picture with transparency: that itself, or the colours."""
    opaque = alpha > alpha.max() // 2
    if opaque.all() or not opaque.any():
        return colours
    seen = colours[opaque]
    only_trimmed = opaque.mean() > 1 - TRIMMING and np.ptp(seen, axis=0).max() > 127
    if only_trimmed or surrounds.is_card(np.atleast_3d(colours), opaque):
        trimmed = colours.copy()
        trimmed[~opaque] = np.median(seen, axis=0)
        return trimmed
    # With no transparency at the border, the shape may as well be the part that is cut out.
    enclosed = opaque[[0, -1]].all() and opaque[:, [0, -1]].all()
    return alpha if enclosed else opaque
