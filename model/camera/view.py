"""The camera's picture, and the places in it that have a meaning."""

from typing import Any

import numpy as np

from ..formats import Array
from ..frames.formats import Settings

WIDTH, HEIGHT = 640, 480
SETTINGS = Settings(WIDTH, HEIGHT, least=50, threshold=64, automatic=True, colour=True)
LINE = WIDTH // 2
"""The column at which a part is signalled."""
LEFT, TOP, RIGHT, BOTTOM = 160, 80, 480, 400
"""The marked area, in which a part is taught."""
SMALLEST = 32
"""Pixels along the longer side of a part's box. Anything smaller is not taught."""


def is_presented(place: Any) -> Any:
    """Whether an object is one to be taught. Takes records and Amaranth's structs alike."""
    left, top, width, height = (place[name] for name in ("left", "top", "width", "height"))
    inside = (left >= LEFT) & (top >= TOP) & (left + width <= RIGHT) & (top + height <= BOTTOM)
    return inside & (place["cut"] == 0) & ((width >= SMALLEST) | (height >= SMALLEST))


def as_sent(frame: Array) -> Array:
    """A YCbCr frame as the sensor's bytes, [row, pair, 4]: two pixels share their chroma."""
    pairs = frame.reshape(HEIGHT, WIDTH // 2, 2, 3)
    cb, cr = np.moveaxis(pairs[..., 1:].sum(axis=2) + 1 >> 1, -1, 0)
    return np.stack([pairs[..., 0, 0], cb, pairs[..., 1, 0], cr], axis=-1).astype(np.uint8)


def as_seen(sent: Array) -> Array:
    """The frame that the front end gets from those bytes."""
    return sent[..., [0, 1, 3, 2, 1, 3]].reshape(HEIGHT, WIDTH, 3)
