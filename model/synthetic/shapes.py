"""Shapes that the project draws itself: the demo parts, and random background for training."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ..formats import SIDE, Array
from ..mask import fit
from ..trained import Examples

Outline = Callable[[Array, Array], Array]
"""Tells which of the points (x, y), each between -1 and 1, are inside."""


def draw(inside: Outline, size: int = 192) -> Array:
    y, x = (np.mgrid[:size, :size].astype(np.float32) + 0.5) * 2 / size - 1
    return inside(x, y)


def disc(radius: float = 0.9, x0: float = 0, y0: float = 0) -> Outline:
    return lambda x, y: np.hypot(x - x0, y - y0) < radius


def box(left: float, top: float, right: float, bottom: float) -> Outline:
    return lambda x, y: (left < x) & (x < right) & (top < y) & (y < bottom)


def polygon(corners: Array) -> Outline:
    """Corners are complex numbers. From inside, a ray crosses an odd number of sides."""

    def inside(x: Array, y: Array) -> Array:
        odd = np.zeros(x.shape, bool)
        for a, b in zip(corners.tolist(), np.roll(corners, 1).tolist(), strict=True):
            left = (x - a.real) * (b.imag - a.imag) < (y - a.imag) * (b.real - a.real)
            odd ^= ((y < a.imag) != (y < b.imag)) & (left == (b.imag > a.imag))
        return odd

    return inside


def star(points: int, *radii: float) -> Outline:
    """A regular polygon, or with two radii a star."""
    count = points * len(radii)
    return polygon(np.tile(radii, points) * -1j * np.exp(2j * np.pi * np.arange(count) / count))


def union(*parts: Outline) -> Outline:
    return lambda x, y: np.any([part(x, y) for part in parts], axis=0)


def cut(whole: Outline, *holes: Outline) -> Outline:
    return lambda x, y: whole(x, y) & ~union(*holes)(x, y)


def squeezed(inside: Outline, ratio: float) -> Outline:
    return lambda x, y: inside(x, y * ratio)


DEMO: dict[str, Outline] = {
    "arrow": union(box(-0.9, -0.15, 0.25, 0.15), polygon(np.array([0.9, 0.2 + 0.5j, 0.2 - 0.5j]))),
    "bolt": union(box(-0.9, -0.36, -0.6, 0.36), box(-0.7, -0.16, 0.9, 0.16)),
    "bracket": union(box(-0.55, -0.9, -0.2, 0.9), box(-0.55, 0.55, 0.55, 0.9)),
    "key": cut(
        union(
            disc(0.38, -0.55),
            box(-0.3, -0.09, 0.92, 0.09),
            box(0.42, 0, 0.58, 0.3),
            box(0.72, 0, 0.88, 0.36),
        ),
        disc(0.17, -0.58),
    ),
    "plate": box(-0.7, -0.7, 0.7, 0.7),
    "spanner": cut(
        union(disc(0.33, -0.6), box(-0.5, -0.12, 0.92, 0.12)), box(-1, -0.14, -0.6, 0.14)
    ),
    "star": star(5, 0.95, 0.4),
    "washer": cut(disc(0.9), disc(0.45)),
}
STRANGERS: dict[str, Outline] = {
    "cross": union(box(-0.9, -0.25, 0.9, 0.25), box(-0.25, -0.9, 0.25, 0.9)),
    "disc": disc(),
    "moon": cut(disc(), disc(0.8, 0.45)),
    "strip": box(-0.9, -0.3, 0.9, 0.3),
    "triangle": star(3, 0.95),
}
"""Shapes that the demo model is not taught."""


def demo_examples() -> Examples:
    return Examples.of(np.array([fit(draw(outline)) for outline in DEMO.values()]), list(DEMO))


def corner_cases() -> dict[str, Array]:
    """Masks at the limits of the arithmetic, for benches and test vectors."""
    y, x = np.mgrid[:SIDE, :SIDE]
    last = SIDE - 1
    return {
        "disc": np.hypot(x - 30, y - 33) < 25,
        "empty": x < 0,
        "one pixel": (x == last) & (y == 0),
        "full": x >= 0,
        "line at 0": y == last,
        "line at 45": x + y == last,
        "line at 90": x == 0,
        "line at 135": x == y,
        "checkerboard": (x + y) % 2 == 0,
        "far corners": (x == y) & (x % last == 0),
        "four corners": (x % last == 0) & (y % last == 0),
        "speck and block": (x < 12) & (y < 9) | (x == last) & (y == last),
        "stripes": y % 4 < 2,
    }


def background(count: int, random: Generator) -> Array:
    """Masks of random blobs, polygons and assemblies: stand-ins for all that was never taught."""
    kinds = _blob, _jagged, _assembly
    masks = []
    for index in range(count):
        inside = kinds[index % len(kinds)](random)
        # The descriptor undoes most of a stretch, so a few strong ones are enough.
        stretch = np.exp(abs(random.normal(0, 0.6)))
        masks.append(fit(draw(squeezed(inside, stretch), SIDE)))
    return np.array(masks)


def _blob(random: Generator) -> Outline:
    orders = np.arange(2, 9)
    waves = random.normal(size=(len(orders), 2)) @ [1, 1j] * random.uniform(0.1, 0.5) / orders
    turns = np.linspace(0, 2 * np.pi, 256)
    radius = np.exp((waves @ np.exp(1j * np.outer(orders, turns))).real)
    radius /= radius.max()
    return lambda x, y: np.hypot(x, y) < np.interp(np.arctan2(y, x) + np.pi, turns, radius)


def _jagged(random: Generator) -> Outline:
    count = random.integers(3, 13)
    turns = (np.arange(count) + random.uniform(-0.4, 0.4, count)) * 2 * np.pi / count
    return polygon(random.uniform(random.uniform(0.2, 0.9), 1, count) * np.exp(1j * turns))


def _assembly(random: Generator) -> Outline:
    def part(size: float) -> Outline:
        (x0, y0), (width, height) = (
            random.uniform(-0.35, 0.35, 2),
            random.uniform(0.15, 1, 2) * size,
        )
        turn = random.uniform(0, np.pi) * random.integers(2)
        cos, sin, power = np.cos(turn), np.sin(turn), random.choice([2, 8])
        return lambda x, y: (
            abs(((x - x0) * cos + (y - y0) * sin) / width) ** power
            + abs(((y - y0) * cos - (x - x0) * sin) / height) ** power
            < 1
        )

    whole = union(*(part(0.62) for _ in range(random.integers(2, 5))))
    return cut(whole, part(0.25)) if random.random() < 0.3 else whole
