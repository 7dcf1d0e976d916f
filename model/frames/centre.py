"""One object's centroid."""

from ..formats import Array
from .formats import OFFSET


def centre(runs: Array) -> tuple[int, int]:
    """The x and y of a CENTRE."""
    length = runs["stop"] - runs["start"]
    twice_x = runs["start"] + runs["stop"] - 1 - 2 * runs["start"].min()
    twice_y = 2 * (runs["row"] - runs["row"].min())
    x, y = (length @ twice * (OFFSET.one // 2) // length.sum() for twice in (twice_x, twice_y))
    return x, y
