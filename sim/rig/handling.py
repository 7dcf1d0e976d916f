"""What a person does at the simulated camera."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from gspped.model.camera.view import HEIGHT, WIDTH
from gspped.model.formats import Array

BELT, PART = (40, 90, 160), (220, 210, 190)


def scene(parts: Iterable[tuple[Array, int, int]] = ()) -> Array:
    """A YCbCr frame of a blue belt, with each silhouette round its x and y. Grey bytes cover so
    much of a pixel."""
    image = Image.new("RGB", (WIDTH, HEIGHT), BELT)
    for silhouette, x, y in parts:
        cover = Image.fromarray(silhouette)
        image.paste(PART, (x - cover.width // 2, y - cover.height // 2), cover)
    return np.asarray(image.convert("YCbCr"))


def posed(silhouette: Array, size: int, degrees: float) -> Array:
    """Turned counter-clockwise, and with `size` pixels for its picture's longer side."""
    image = Image.fromarray(silhouette).convert("L")
    turned = image.rotate(degrees, Image.Resampling.BILINEAR, expand=True)
    sides = (round(side * size / max(image.size)) for side in turned.size)
    return np.asarray(turned.resize((next(sides), next(sides)), Image.Resampling.BOX))


def turning(silhouette: Array, size: int = 150, step: int = 12) -> Iterator[Array]:
    """The frames of a part that makes one turn in the marked area."""
    for degrees in range(0, 360, step):
        yield scene([(posed(silhouette, size, degrees), WIDTH // 2, HEIGHT // 2)])
