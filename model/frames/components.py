"""Connected components of runs. Pixels that share an edge or a corner are connected."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..formats import Array
from .formats import COMPONENT, LARGEST


def components(runs: Array, rows: int) -> tuple[Array, list[Array]]:
    """The components in the order in which they end, which is that of their last runs, and the
    runs of each."""
    if not len(runs):
        return np.empty(0, COMPONENT.dtype), []
    # With the rows laid end to end, the runs that one touches in the row above are a range.
    stride = LARGEST + 1
    starts, stops = (runs["row"] * stride + runs[end] for end in ("start", "stop"))
    first = np.searchsorted(stops, starts - stride, side="left")
    counts = np.searchsorted(starts, stops - stride, side="right") - first
    lower = np.repeat(np.arange(len(runs)), counts)
    upper = np.arange(len(lower)) + np.repeat(first - (np.cumsum(counts) - counts), counts)
    contacts = coo_array((np.ones(len(lower), bool), (lower, upper)), shape=(len(runs),) * 2)
    count, labels = connected_components(contacts, directed=False)

    last = np.zeros(count, np.int64)
    np.maximum.at(last, labels, np.arange(len(runs)))
    order = np.argsort(last[labels], kind="stable")
    last, heads = np.unique(last[labels][order], return_index=True)
    grouped = runs[order]
    found = COMPONENT(
        left=np.minimum.reduceat(grouped["start"], heads),
        right=np.maximum.reduceat(grouped["stop"], heads),
        top=grouped["row"][heads],
        bottom=runs["row"][last] + 1,
        area=np.add.reduceat(grouped["stop"] - grouped["start"], heads),
        last=last,
        lowest=runs["row"][last] == rows - 1,
    )
    return found, np.split(grouped, heads[1:])
