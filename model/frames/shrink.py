"""One object's runs as a mask."""

import numpy as np

from ..formats import Array
from ..mask import fit


def shrink(runs: Array) -> Array:
    row, left = runs["row"] - runs["row"].min(), runs["start"].min()
    changes = np.zeros((row.max() + 1, runs["stop"].max() - left + 1), bool)
    changes[row, runs["start"] - left] = changes[row, runs["stop"] - left] = True
    return fit(np.logical_xor.accumulate(changes, axis=1))
