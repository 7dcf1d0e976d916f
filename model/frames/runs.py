"""A two-tone picture as runs."""

import numpy as np

from ..formats import Array
from .formats import RUN


def runs(inside: Array) -> Array:
    edges = np.flatnonzero(np.diff(inside, axis=1, prepend=False, append=False))
    row, column = np.divmod(edges, inside.shape[1] + 1)
    return RUN(start=column[::2], stop=column[1::2], row=row[::2])
