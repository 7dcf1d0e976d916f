"""Frames to try the front end on: hard patterns, and trays of shapes."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from ..formats import Array
from ..frames.formats import LIMITS
from ..frames.raster import Lines

FIRST, LAST = 1, 2
"""The marks of a beat."""
GAP = 2
"""Pixels between the shapes of a tray."""


def beats(lines: Lines, lanes: int = 1) -> Array:
    """A frame as a row of bytes for each beat: its pixels, and then its marks."""
    rows = []
    for line in lines:
        pixels = np.reshape(line, (len(line), -1))
        filled = np.resize(pixels, (-(-len(line) // lanes), pixels.shape[1] * lanes))
        rows.append(np.column_stack([filled, np.zeros(len(filled))]).astype(np.uint8))
        rows[-1][-1, -1] = LAST
    rows[0][0, -1] |= FIRST
    return np.vstack(rows)


def coloured(inside: Array, random: Generator, light: Array | float = 1) -> Array:
    """Grey parts on a blue belt, as YCbCr. They are as bright as the belt, in any `light`."""
    tones = np.where(inside[..., None], (120, 0, 0), (120, 50, -25)) * np.atleast_3d(light)
    return (tones + np.array([0, 128, 128]) + random.integers(-3, 4, tones.shape)).astype(np.uint8)


def grey(inside: Array, random: Generator, dark: int = 40, light: int = 200) -> Array:
    return (np.where(inside, light, dark) + random.integers(-15, 16, inside.shape)).astype(np.uint8)


def tricky(height: int, width: int) -> dict[str, Array]:
    """What trips up a single pass: parts that join late, or in long chains, or never."""
    y, x = np.mgrid[:height, :width]
    depth = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    turn = np.arctan2(y - height / 2, x - width / 2) / (2 * np.pi)
    radius, inner = np.hypot(y - height / 2, x - width / 2), depth > 0
    comb = inner & ((x % 2 == 1) | (y == 1))
    # Pairs of branches join, then pairs of those, down to one trunk.
    level = np.minimum(y // 2, 12)
    tree = (x % (2 << level) == 0) | (y % 2 == 1) & (x % (4 << level) <= 2 << level)
    in_hole = (depth >= 2) & (depth < 5) | (depth > 8)
    corner = inner & ((x < 4) | (y >= height - 4)) | (depth > 6) & (x > y * width / height + 4)
    middle_x, middle_y = abs(x - width // 2) < 3, abs(y - height // 2) < 3
    corners = np.isin(x, (0, width - 1)) & np.isin(y, (0, height - 1))
    return {
        "spiral": (radius / 6 - turn) % 1 < 0.45,
        "spiral inside": (radius < min(height, width) / 2 - 2) & ((radius / 6 + turn) % 1 < 0.45),
        "comb down": comb,
        "comb up": comb[::-1],
        "comb sideways": inner & ((y % 2 == 1) | (x == width - 2)),
        "rings": depth % 2 == 1,
        "tree": np.pad(tree[:-2, :-2], 1),
        "tree upside down": np.pad(tree[:-2, :-2], 1)[::-1, ::-1],
        "in a hole": in_hole,
        "in a box": corner,
        "every edge": (depth < 3) & (middle_x | middle_y) | corners | middle_x & middle_y,
        "diagonals": inner & ((x + y) % 5 == 0),
        "checkerboard": (x + y) % 2 == 0,
        "dots": (x % 2 == 1) & (y % 2 == 1),
        "white": x >= 0,
        "black": x < 0,
    }


def limit_cases(random: Generator) -> dict[str, Array]:
    """720p frames with as many runs as the store holds, or nearly, in the ways that take longest.

    Each has its runs at the bottom or the top, so that one frame's work meets the next's.
    """
    runs, width = LIMITS.runs, 1280

    def placed(inside: Array, at_bottom: bool) -> Array:
        # Framed in black, so that nothing is cut and everything has to be shrunk.
        spare = 718 - len(inside)
        return np.pad(inside, ((1 + spare * at_bottom, 1 + spare * (not at_bottom)), (1, 1)))

    def most(inside: Array) -> Array:
        """No more runs than fit, and exactly as many if it has more."""
        starts = np.diff(inside, axis=1, prepend=False) & inside
        kept = inside & (np.cumsum(starts).reshape(inside.shape) <= runs)
        return kept[: np.flatnonzero(kept.any(axis=1))[-1] + 1]

    large = tricky(718, width - 2)
    y, x = np.mgrid[:718, : width - 2]
    return {
        "checkerboard, low": placed(most(large["checkerboard"]), True),
        "noise, high": placed(most(random.random(y.shape) < 0.41), False),
        "trees, low": placed(
            most(np.tile(tricky(18, width - 2)["tree"][1:-1], (20, 1)))[::-1], True
        ),
        "checkered bars, high": placed(
            most((y % 5 < 4) & (x % 17 < 16) & ((x + y) % 2 == 0)), False
        ),
        "long bars and checkerboard": placed(
            most(np.where(y < 668, (y % 2 == 0) & (x % 426 > 0), large["checkerboard"])), True
        ),
        "spiral": placed(most((np.hypot(y - 359, x - 639) < 358) & large["spiral"]), False),
        "dots": placed(most(large["dots"] & (y % 6 < 2) | (y % 6 == 4) & (x % 6 < 4)), False),
    }


def tray(shapes: Iterable[Array], height: int, width: int) -> Array | None:
    """The shapes on shelves, the tallest first, clear of each other and the edges, if they fit."""
    inside = np.zeros((height, width), bool)
    left = top = GAP
    shelf = 0
    for shape in sorted(shapes, key=len, reverse=True):
        rows, columns = shape.shape
        if left + columns + GAP > width:
            left, top, shelf = GAP, top + shelf + GAP, 0
        if top + rows + GAP > height:
            return None
        inside[top : top + rows, left : left + columns] = shape
        left, shelf = left + columns + GAP, max(shelf, rows)
    return inside
