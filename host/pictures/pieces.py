"""The connected pieces of a silhouette. OpenCV would take longer to load than this to run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gspped.model.formats import Array


@dataclass(frozen=True, eq=False)
class Pieces:
    """As runs: stretches of a row from `starts` to before `ends`, each with its piece's number."""

    size: tuple[int, ...]
    rows: Array
    starts: Array
    ends: Array
    numbers: Array
    meetings: int = 0
    """How many pairs of runs meet."""

    @classmethod
    def of(cls, found: Array) -> Pieces:
        """Pixels that meet at a corner are of one piece."""
        height, width = found.shape
        line = np.zeros(1 + height * (width + 1), bool)
        line[1:].reshape(height, -1)[:, :-1] = found
        starts, ends = (line[1:] != line[:-1]).nonzero()[0].reshape(-1, 2).T
        # Each run is linked to the first that it meets in the row above, and in the row below.
        # That connects them all: of two runs that meet, one is the other's first.
        runs = np.arange(2 * len(starts)) // 2
        beside = np.array([-width - 1, width + 1])
        near, far = (starts[:, None] + beside).ravel(), (ends[:, None] + beside).ravel()
        first = ends.searchsorted(near)
        met = starts.searchsorted(far, "right") - first
        meet = met > 0
        rows = starts // (width + 1)
        origins = rows * (width + 1)
        numbers = _groups(len(starts), runs[meet], first[meet])
        return cls(
            found.shape, rows, starts - origins, ends - origins, numbers, int(met.sum()) // 2
        )

    @cached_property
    def areas(self) -> Array:
        return np.bincount(self.numbers, self.ends - self.starts)

    @cached_property
    def bounds(self) -> Array:
        """Left, top, right and bottom, each for all pieces. The last two lie just outside."""
        bounds = np.repeat([[max(self.size)], [max(self.size)], [0], [0]], len(self.areas), axis=1)
        np.minimum.at(bounds[0], self.numbers, self.starts)
        np.minimum.at(bounds[1], self.numbers, self.rows)
        np.maximum.at(bounds[2], self.numbers, self.ends)
        np.maximum.at(bounds[3], self.numbers, self.rows + 1)
        return bounds

    @cached_property
    def boxed(self) -> Array:
        """The area of each piece's box."""
        return np.prod(self.bounds[2:] - self.bounds[:2], axis=0)

    @property
    def holes(self) -> int:
        """How many there are, by Euler's formula."""
        return len(self.areas) - len(self.rows) + self.meetings

    @property
    def enclosed(self) -> Array:
        """Which pieces keep clear of the picture's edge."""
        left, top, right, bottom = self.bounds
        return (left > 0) & (top > 0) & (right < self.size[1]) & (bottom < self.size[0])

    def drawn(self, chosen: Array | int) -> Array:
        """The picture of one piece, or of those for which `chosen` is set."""
        runs = chosen[self.numbers] if isinstance(chosen, np.ndarray) else self.numbers == chosen
        height, width = self.size
        edges = (self.rows * width + np.array([self.starts, self.ends])).T[runs].ravel()
        lengths = np.diff(edges, prepend=0, append=height * width)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(self.size)


def _groups(count: int, some: Array, others: Array) -> Array:
    """A number from 0 for each of `count` things, the same for those that pairs connect."""
    roots = np.arange(count)
    while len(some):
        roots[np.maximum(some, others)] = np.minimum(some, others)
        for _ in range(count.bit_length()):
            roots = roots[roots]
        apart = roots[some] != roots[others]
        some, others = roots[some[apart]], roots[others[apart]]
    return (np.cumsum(roots == np.arange(count)) - 1)[roots]
