"""Lays an object's outline on a taught one. Points are complex numbers, x + yj."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree

from gspped.model.formats import Array
from gspped.model.outline import area_of

SPACING = 0.5
"""Pixels between the points of an outline."""
MARGIN = 32
"""Pixels round a taught outline in which the nearest point of it is known."""
SAMPLES = 600
"""Points of the object from which the pose is found."""
TURNS = np.exp(1j * np.radians(np.arange(360)))
RIVALS, RIVAL = 72, 1.5
"""So many turns are refined, if they fit within this factor of the best. A gear has one a tooth."""
HEATS, FINALISTS, ROUNDS = 3, 4, 7
"""After HEATS rounds of that, the best few go on alone."""
OUTLIER = 0.004
"""A point that is off by this share of the length counts half, so that a defect moves nothing."""
DAMPING = 1e-4
"""Keeps a turn where it is if the outline does not decide it, as with a disc."""


@dataclass(frozen=True, eq=False)
class Figure:
    loops: Sequence[Array]

    @cached_property
    def _dense(self) -> list[Array]:
        dense = []
        for loop in self.loops:
            closed = np.append(loop, loop[0])
            way = np.append(0, np.cumsum(np.abs(np.diff(closed))))
            steps = np.linspace(0, way[-1], 3 + int(way[-1] / SPACING), endpoint=False)
            dense.append(np.interp(steps, way, closed))
        return dense

    @cached_property
    def points(self) -> Array:
        return np.concatenate(self._dense)

    @cached_property
    def normals(self) -> Array:
        ways = np.concatenate([np.roll(loop, -3) - np.roll(loop, 3) for loop in self._dense])
        return 1j * np.exp(1j * np.angle(ways))

    @cached_property
    def extents(self) -> Array:
        """For each point, the size of its loop."""
        sizes = [2 * np.abs(loop - loop.mean()).max() for loop in self._dense]
        return np.repeat(sizes, [len(loop) for loop in self._dense])

    @cached_property
    def area(self) -> float:
        return max(abs(sum(map(area_of, self.loops))), 1)

    @cached_property
    def centre(self) -> complex:
        """Of its mass."""
        origin = self.points.mean()
        ends = np.concatenate([[loop, np.roll(loop, -1)] for loop in self.loops], axis=1) - origin
        weights = (ends[0] * ends[1].conj()).imag
        return origin + (ends.sum(axis=0) @ weights / (3 * weights.sum()) if self.area > 1 else 0)

    @cached_property
    def length(self) -> float:
        """The greatest distance between two of its points."""
        hull = self.points[ConvexHull(_pairs(self.points), qhull_options="QJ").vertices]
        return float(np.ptp((hull[:, None] * TURNS[:180]).real, axis=0).max())

    @cached_property
    def _map(self) -> tuple[Array, complex]:
        """For each pixel a point that is nearest, and where the first pixel lies."""
        origin = complex(*_pairs(self.points).min(axis=0) - MARGIN)
        x, y = np.rint(_pairs(self.points - origin)).astype(int).T
        numbers = np.full((y.max() + MARGIN, x.max() + MARGIN), -1, np.int32)
        numbers[y, x] = np.arange(len(x))
        nearest = ndimage.distance_transform_edt(numbers < 0, None, False, True)
        return numbers[*nearest], origin

    def near(self, points: Array) -> Array:
        """For each, the number of one of its own points within a pixel of the nearest."""
        numbers, origin = self._map
        places = points - origin + (0.5 + 0.5j)
        rows, columns = numbers.shape
        return numbers[
            places.imag.clip(0, rows - 1).astype(int), places.real.clip(0, columns - 1).astype(int)
        ]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(_pairs(self.points), balanced_tree=False)

    def distances(self, points: Array) -> Array:
        return self._tree.query(_pairs(points))[0]

    def misfits(self, points: Array) -> Array:
        """For each of the TURNS, of points round the origin that are laid on its centre."""
        turned = TURNS[:, None] * points + self.centre
        return np.sqrt(np.mean(np.abs(self.points[self.near(turned)] - turned) ** 2, axis=1))

    @cached_property
    def samples(self) -> Array:
        """Some of its points, from its centre."""
        return self.points[:: 1 + len(self.points) // SAMPLES] - self.centre

    @cached_property
    def symmetry(self) -> int:
        """In how many turns it fits on itself, or 0 if it is round."""
        misfits = self.misfits(self.samples)
        if misfits.max() < max(1, OUTLIER * self.length):
            return 0
        fits = misfits < (misfits[0] + misfits.max()) / 2
        return int(np.count_nonzero(fits > np.roll(fits, 1)))

    @cached_property
    def mirrored(self) -> Figure:
        return Figure([-loop[::-1].conj() for loop in self.loops])


def _pairs(points: Array) -> Array:
    return np.column_stack([points.real, points.imag])


@dataclass(frozen=True)
class Pose:
    """The point p of the object lies on `factor * p + shift` of the taught outline."""

    factor: complex
    shift: complex
    turn: float
    """Degrees counter-clockwise from the taught outline, with the camera's tilt taken out."""
    misfit: float


def pose(found: Figure, taught: Figure, within: float = 180) -> Pose:
    """The best one whose turn is within so many degrees."""
    scale = (taught.area / found.area) ** 0.5
    own = found.samples * scale

    misfits = taught.misfits(own)
    misfits[np.abs(np.angle(TURNS, deg=True)) > within] = np.inf
    lowest = (misfits <= np.roll(misfits, 1)) & (misfits <= np.roll(misfits, -1))
    rivals = np.flatnonzero(lowest & (misfits <= RIVAL * misfits.min() + 1))
    starts = TURNS[rivals[np.argsort(misfits[rivals])[:RIVALS]]]

    # A shift, a turn with a scale, a squeeze, and the first order of a perspective.
    unit, one = own / taught.length, np.ones_like(own)
    linear = [term * k for term in (one, unit, unit.conj()) for k in (1, 1j)]
    terms = np.array([*linear, unit * unit.real, unit * unit.imag])
    if len(starts) > FINALISTS:
        starts = starts[np.argsort(_refined(own, terms[:4], starts, taught, HEATS)[1])[:FINALISTS]]
    changes, misfits = _refined(own, terms, starts, taught)
    best = misfits.argmin()
    turn = starts[best] * (1 + complex(*changes[best, 2:4]) / taught.length)

    # A part that is too long must not pass for a tilted one, so the deviation allows no squeeze.
    (change,), _ = _refined(own, terms[:4], turn[None], taught)
    factor = turn * (1 + complex(*change[2:]) / taught.length) * scale
    shift = taught.centre + turn * complex(*change[:2]) - factor * found.centre
    return Pose(
        complex(factor), complex(shift), float(np.angle(turn, deg=True) % 360), float(misfits[best])
    )


def _refined(
    own: Array, terms: Array, turns: Array, taught: Figure, rounds: int = ROUNDS
) -> tuple[Array, Array]:
    """For each turn, how much of each term brings the points on to the outline, and the misfit."""
    changes, width = np.zeros((len(turns), len(terms))), OUTLIER * taught.length
    for remaining in reversed(range(rounds)):
        points = (
            turns[:, None] * (own + (changes @ terms.view(float)).view(complex)) + taught.centre
        )
        near = taught.near(points)
        across, errors = taught.normals[near].conj(), points - taught.points[near]
        facing = (across * turns[:, None])[:, None]
        slopes = facing.real * terms.real - facing.imag * terms.imag
        # At first even good points are far off.
        weighted = slopes / (1 + np.abs(errors / (width * (1 + remaining))) ** 2)[:, None]
        normal = weighted @ slopes.swapaxes(1, 2) + DAMPING * len(own) * np.eye(len(terms))
        changes -= np.linalg.solve(normal, weighted @ (across * errors).real[..., None])[..., 0]
    return changes, np.mean(np.abs(errors) ** 2, axis=1)
