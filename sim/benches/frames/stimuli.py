"""The frames that the benches see: small ones, with limits to match."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gspped.hdl.frames.runs import ITEM
from gspped.model.formats import Array
from gspped.model.frames.formats import LARGEST, SETTINGS, Limits, Settings
from gspped.model.frames.raster import Lines
from gspped.model.synthetic import patterns

LIMITS = Limits(runs=1024, objects=16)
HEIGHT, WIDTH = 26, 72


class Frame(NamedTuple):
    lines: Lines
    settings: Settings
    extra: int = 0
    """Pixels of one more line, which never ends."""

    @property
    def pixels(self) -> list[int]:
        return patterns.pixels(self.lines).tolist() + [255] * self.extra

    @property
    def levels(self) -> dict[str, int]:
        return {"settings": SETTINGS.integers(self.settings.record)[0]}


def frame(levels: Lines, **settings: Any) -> Frame:
    return Frame(levels, Settings(len(levels[0]), len(levels), **settings))


def items(runs: Array, rows: int) -> list[int]:
    """A frame's runs as they leave the store. The end of a row has no span."""

    def item(**fields: Any) -> int:
        return ITEM.const(fields).as_bits()

    lines: list[list[int]] = [[] for _ in range(rows)]
    for start, stop, row in runs.tolist():
        lines[row].append(item(span={"start": start, "stop": stop}))
    ended = [word for line in lines for word in (*line, item(row_end=1))]
    return [*ended, item(row_end=1, final=1)]


def good_frames(random: Generator) -> Iterator[Frame]:
    for inside in patterns.tricky(HEIGHT, WIDTH).values():
        yield frame(patterns.grey(inside, random))
    noise = random.integers(256, size=(HEIGHT, WIDTH), dtype=np.uint8)
    yield frame(noise, threshold=160, least=3, greatest=12)
    yield frame(noise, threshold=100, dark=True, least=9, greatest=9)
    yield frame(noise, least=20, greatest=10)
    yield frame(noise[:1, :2], threshold=0)
    yield frame(noise[:, :3].T.copy(), threshold=90)
    # Taller than a mask, and as wide as a frame can be.
    yield frame(np.pad(patterns.grey(random.random((90, 12)) < 0.7, random), 1))
    yield frame(np.pad(patterns.grey(random.random((2, LARGEST - 2)) < 0.97, random), 1), least=9)
    yield frame(patterns.grey(patterns.tricky(1, LARGEST)["checkerboard"], random))


def bad_frames(random: Generator) -> Iterator[Frame]:
    """None of these is cut off, which only the next frame would show."""
    board = patterns.grey(patterns.tricky(40, 64)["checkerboard"], random)
    yield frame(board[:32])
    board[32] = np.arange(64) * 4
    yield frame(board)
    good = frame(patterns.grey(random.random((HEIGHT, WIDTH)) < 0.3, random), least=4)
    for row, length in (0, 1), (0, WIDTH - 1), (9, 30), (9, WIDTH + 1), (HEIGHT - 1, 2 * WIDTH):
        lines = list(good.lines)
        lines[row] = np.resize(lines[row], length)
        yield good._replace(lines=lines)
    yield good._replace(settings=replace(good.settings, height=HEIGHT // 2))
    for width, height in (0, 2), (1, 2), (WIDTH, 0):
        yield Frame(good.lines[:2], Settings(width, height))
