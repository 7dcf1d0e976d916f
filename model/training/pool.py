"""The samples that `robust` training learns from: the pictures, and simulated views of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..descriptor.chain import describe
from ..descriptor.method import ROBUST, TURN, UNKNOWN
from ..descriptor.projections import half_turn
from ..formats import Array
from ..synthetic.views import DAMAGE, view
from ..trained import Examples, Progress

VIEWS = 10_000
"""Simulated views of the known pictures together..."""
VIEWS_OF_ONE = 1000
"""...and of any one picture, at most."""
UNKNOWN_VIEWS = 2_000
UNDAMAGED = 0.3
"""The share of the views that get no blob noise."""
PICTURE_WEIGHT = 4
"""A real picture counts as much as this many simulated views."""

SAMPLE = np.dtype(
    [
        *ROBUST.descriptor.dtype.descr,
        ("label", np.int64),
        ("origin", np.int64),
        ("mirrored", np.int64),
        ("real", bool),
        ("damaged", bool),
        ("weight", np.float64),
    ]
)
"""`origin` is the example. `angle` is the descriptor's as if the part lay as in that example."""


class Shown(NamedTuple):
    """What training sees of one example."""

    masks: Array
    turns: Array
    """Degrees counter-clockwise from the picture."""
    mirrored: Array
    real: Array
    damaged: Array


def shown(
    examples: Examples, mirror: bool, random: Generator, progress: Progress
) -> Iterator[Shown]:
    """For each example: its picture, the mirror image if asked for, and views of both."""
    sides = [False, True][: 1 + mirror]
    known = examples.labels != UNKNOWN
    # Each class gets the same share of the views, however many pictures it has.
    shares = np.bincount(examples.labels)[examples.labels] * np.where(
        known, len(examples.names) / VIEWS, 1 / UNKNOWN_VIEWS
    )
    wanted = np.minimum(1 / shares, VIEWS_OF_ONE)
    counts = np.diff(np.floor(np.cumsum(wanted) + 0.5), prepend=0).astype(int)

    for origin in progress(range(len(counts)), "Simulating views"):
        flips = np.resize(sides, len(sides) + counts[origin])
        pictures = [examples.masks[origin][:, :: -1 if flip else 1] for flip in flips]
        seen = [(picture, 0.0) for picture in pictures[: len(sides)]]
        damaged = np.zeros(len(flips), bool)
        for index in range(len(sides), len(flips)):
            damaged[index] = random.random() > UNDAMAGED
            seen.append(view(pictures[index], random, damage=DAMAGE * damaged[index]))
        masks, turns = map(np.array, zip(*seen, strict=True))
        yield Shown(masks, turns, flips, np.arange(len(flips)) < len(sides), damaged)


def pool(examples: Examples, mirror: bool, random: Generator, progress: Progress) -> Array:
    """A SAMPLE for each mask that is `shown`."""
    parts = []
    for origin, each in enumerate(shown(examples, mirror, random, progress)):
        part = as_samples(describe(ROBUST, each.masks), examples.labels[origin])
        turns = np.rint(each.turns / 360 * (TURN.high + 1)).astype(int)
        part["angle"] = part["angle"] + turns & TURN.high
        part["origin"], part["mirrored"], part["real"] = origin, each.mirrored, each.real
        part["damaged"] = each.damaged
        parts.append(part)
    samples = np.concatenate(parts)
    samples["weight"] = np.where(samples["real"], PICTURE_WEIGHT, 1)
    return samples[samples["empty"] == 0]


def as_samples(descriptors: Array, labels: Array | int) -> Array:
    """Samples of real pictures."""
    samples = np.zeros(len(descriptors), SAMPLE)
    for name in ROBUST.descriptor.fields:
        samples[name] = descriptors[name]
    samples["label"], samples["real"] = labels, True
    return samples


def turned(samples: Array) -> Array:
    """The same shapes, had the half-turn been chosen the other way."""
    other = samples.copy()
    other["elements"] = half_turn(samples["elements"])
    other["angle"] ^= 1 << TURN.bits - 1
    return other
