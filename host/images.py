"""From image files to masks."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.mask import fit

POLARITIES = "auto", "light", "dark"
"""Whether the shape is lighter or darker than its background."""
CLEAR_BORDER = 0.7
"""A colour that has this share of the border is the background."""


def find(paths: Iterable[Path]) -> Iterator[Path]:
    """The files named, and the images in and below the folders named, in sorted order."""
    suffixes = Image.registered_extensions()
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for entry in sorted(path.iterdir()):
            if not entry.name.startswith(".") and (
                entry.is_dir() or entry.suffix.lower() in suffixes
            ):
                yield from find([entry])


def read_mask(path: Path | str, polarity: str = "auto") -> Array:
    """The 64x64 mask of the one silhouette in a file."""
    try:
        with Image.open(path) as image:
            grey = _grey(ImageOps.exif_transpose(image))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = getattr(error, "strerror", None) or "it is not an image, or it is damaged"
        raise GsppedError(f"{path}: {reason}") from error
    low, high = float(grey.min()), float(grey.max())
    if low == high:
        raise GsppedError(f"{path}: the image is blank")
    light = grey > (low + high) / 2
    if polarity == "auto":
        border = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]]).mean()
        corners = light[[0, 0, -1, -1], [0, -1, 0, -1]]
        if max(border, 1 - border) >= CLEAR_BORDER:
            polarity = "dark" if border > 0.5 else "light"
        elif corners.all() or not corners.any():
            polarity = "dark" if corners.all() else "light"
        else:
            raise GsppedError(f"{path}: cannot tell the shape from the background; use --polarity")
    return fit(light if polarity == "light" else ~light)


def _grey(image: Image.Image) -> Array:
    if image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
        if alpha.min() != alpha.max():
            return alpha
    return np.asarray(image if image.mode in ("1", "I;16", "I", "F") else image.convert("L"))
