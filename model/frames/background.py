"""Measures the background of a colour picture on a coarse grid, and follows it slowly."""

import numpy as np

from ..descriptor.arithmetic import divide
from ..formats import Array, Format
from .colour import BACKDROP, GRID, NEUTRAL, SLOPE, cells_of, distance
from .otsu import ROW_STEP

COLUMN_STEP = 16
"""It looks at every so many pixels of the rows that the automatic threshold looks at."""
NEAR = 32
"""A sample at less than this lenient distance belongs to the background."""
SHARE = 3
"""A cell shows its background if more than one in so many of its samples are near."""
VIVID = 24
"""The least chroma of a vivid background, both channels together."""
SETTLING = 6
"""Frames that are measured before the background counts as known. These are followed at once."""
SLOWNESS = 4
"""Afterwards a cell goes a sixteenth of the way with each frame."""
ESTIMATE = Format.unsigned(12, fraction=4)


class Background:
    """`grid` holds a BACKDROP for each cell, once a frame has been measured."""

    def __init__(self) -> None:
        self.grid: Array | None = None
        self.frames = 0
        self._estimates = np.zeros((GRID, GRID, 3), np.int64)

    def measure(self, frame: Array) -> None:
        samples = frame[::ROW_STEP, ::COLUMN_STEP].copy()
        ordered = np.sort(samples.reshape(-1, 3), axis=0, kind="stable").astype(np.int64)
        median = ordered[(len(ordered) - 1) // 2]
        targets = _filled(*self._means(samples), median * ESTIMATE.one, self.frames)
        if self.frames >= SETTLING:
            targets = self._estimates + (targets - self._estimates >> SLOWNESS)
        self._estimates, self.frames = targets, self.frames + 1

        y, *chromas = targets.reshape(-1, 3).T
        cb, cr = (divide((c - NEUTRAL * ESTIMATE.one) * SLOPE.one, y, SLOPE) for c in chromas)
        vivid = abs(median[1:] - NEUTRAL).sum() >= VIVID
        self.grid = BACKDROP(y=y >> ESTIMATE.fraction, cb=cb, cr=cr, vivid=vivid).reshape(GRID, -1)

    def _means(self, samples: Array) -> tuple[Array, Array]:
        """Of each cell's near samples, and whether it has enough of them."""
        cell = cells_of(samples, ROW_STEP, COLUMN_STEP)
        near = np.zeros(cell.shape, bool)
        if self.grid is not None:
            near = distance(samples, self.grid.take(cell), lenient=True) < NEAR
        total, count, *sums = (
            np.bincount(cell.ravel(), np.ravel(weights), GRID * GRID).astype(np.int64)
            for weights in (np.ones(cell.shape), near, *np.moveaxis(samples, -1, 0) * near)
        )
        means = np.column_stack([divide(each * ESTIMATE.one, count, ESTIMATE) for each in sums])
        return means, count * SHARE > total


def sweep(step: Array, turn: int) -> Array:
    """The cell of each step: along the rows, back along them, down the columns or up them."""
    cell = step ^ turn % 2 * (GRID * GRID - 1)
    return cell % GRID * GRID + cell // GRID if turn & 2 else cell


def _filled(means: Array, shown: Array, median: Array, turn: int) -> Array:
    """A cell that is covered, or whose light has changed, takes the value of the one before it in
    the sweep. Before each line of the sweep lies the median of the whole frame."""
    lines = sweep(np.arange(GRID * GRID), turn).reshape(GRID, GRID)
    targets, carried = np.empty_like(means), median
    for cells in lines.T:
        targets[cells] = carried = np.where(shown[cells, None], means[cells], carried)
    return targets.reshape(GRID, GRID, 3)


def settled(frame: Array) -> Array:
    """The grid that a camera would have led to, had it shown only this frame."""
    background = Background()
    for _ in range(SETTLING):
        background.measure(frame)
    assert background.grid is not None
    return background.grid
