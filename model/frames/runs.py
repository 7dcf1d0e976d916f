"""A two-tone picture as runs, as far as the store holds them."""

import numpy as np

from ..formats import Array
from .formats import COUNT, RUN, SCAN, Fault, Limits
from .raster import Picture


def runs(picture: Picture, number: int, limits: Limits) -> tuple[Array, Array]:
    """The runs of every row before the first that does not fit, and the frame's SCAN."""
    row, column = np.nonzero(np.diff(picture.inside, axis=1, prepend=False, append=False))
    row, rows, fault = row[::2], len(picture.inside), picture.fault
    if len(row) > limits.runs:
        rows, fault = int(row[limits.runs]), Fault.TOO_MANY_RUNS
    count = np.searchsorted(row, rows)
    found = RUN(start=column[::2][:count], stop=column[1::2][:count], row=row[:count])
    return found, SCAN(
        frame=[number & COUNT.high],
        skipped=0,
        threshold=picture.threshold,
        fault=fault,
        rows=rows,
        runs=count,
    )
