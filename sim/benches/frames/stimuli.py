"""The frames that the benches see: small ones, with limits to match."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from gspped.hdl.config import LEAST_RUNS, Config
from gspped.model.formats import Array
from gspped.model.frames.formats import LARGEST, SETTINGS, Limits, Settings
from gspped.model.frames.raster import Lines
from gspped.model.synthetic import patterns, shapes

LIMITS = Limits(runs=LEAST_RUNS, objects=16)
HEIGHT, WIDTH = 26, 72
SIZES = 1, 2, 63, 64, 65, 66, 97, 127, 128, 129
"""On both sides of each change in the rule for shrinking."""


class Frame(NamedTuple):
    lines: Lines
    settings: Settings
    extra: int = 0
    """Beats of one more line, which never ends."""
    marked: bool = True
    """Whether its first beat says so."""

    def beats(self, config: Config) -> list[int]:
        lines = self.lines
        if config.colour and not self.settings.colour:
            lines = [np.column_stack([line, ~line, line]) for line in lines]
        rows = patterns.beats(lines, config.frame_pixels)
        rows[0, -1] ^= patterns.FIRST * (not self.marked)
        return [int.from_bytes(row, "little") for row in rows] + [255] * self.extra

    @property
    def packed_settings(self) -> int:
        return SETTINGS.integers(self.settings.record)[0]


def frame(levels: Lines, **settings: Any) -> Frame:
    return Frame(levels, Settings(len(levels[0]), len(levels), **settings))


def two_tone(inside: Array, **settings: Any) -> Frame:
    return frame(inside * np.uint8(255), **settings)


def sized_frames(random: Generator) -> Iterator[Frame]:
    """One object each: a solid part with hairlines and holes, or a thin one of great length."""
    for size in SIZES:
        inside = shapes.draw(shapes.disc(0.6, *random.uniform(-0.4, 0.4, 2)), size)
        inside ^= random.random(inside.shape) < 0.03 * inside
        inside[size // 2] = inside[:, size // 3] = True
        yield two_tone(np.pad(inside, 1), least=size)
    for size in 200, 641, LARGEST - 2:
        strip = np.pad([np.ones(size, bool), random.random(size) < 0.1], 1)
        yield two_tone(strip)
        yield two_tone(np.pad(strip.T[1:-1][: LIMITS.runs], ((1, 1), (0, 0))))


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
    """None of these is cut off, which only the next frame would show. A line's length is known
    only in beats, so these are wrong by more than one."""
    board = np.pad(patterns.tricky(40, 64)["checkerboard"], ((1, 0), (1, 1)))
    for rows in 33, 34, 41:
        yield two_tone(np.pad(board[:rows], ((0, 2), (0, 0))))
    good = frame(patterns.grey(random.random((HEIGHT, WIDTH)) < 0.3, random), least=4)
    for row, length in (0, 1), (0, WIDTH - 16), (9, 30), (9, WIDTH + 16), (HEIGHT - 1, 2 * WIDTH):
        lines = list(good.lines)
        lines[row] = np.resize(lines[row], length)
        yield good._replace(lines=lines)
    yield good._replace(settings=replace(good.settings, height=HEIGHT // 2))
    for width, height in (0, 2), (1, 2), (WIDTH, 0):
        yield Frame(good.lines[:2], Settings(width, height))
