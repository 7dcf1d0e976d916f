"""Connected components of runs. Pixels that share an edge or a corner are connected."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..formats import Array
from .formats import LARGEST, RUN

BLOB = np.dtype([(name, np.int64) for name in ("left", "right", "top", "bottom", "area", "cut")])
"""`right` and `bottom` lie just outside. In an endless picture `top` can be negative."""
_MERGES = np.minimum, np.maximum, np.minimum, np.maximum, np.add, np.maximum


class Ended(NamedTuple):
    blobs: Array
    """In the order in which they end, which is that of their last runs."""
    runs: list[Array]
    """Of each. One that is cut or too long has lost some of them."""
    rows: int
    """That were searched. The next one did not fit into the store."""


class Components:
    """Takes the frames of one stream, and keeps at most `capacity` runs of open objects.

    An object that is cut or too long will never become a mask, so each row frees its earlier runs.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity, self._joined = capacity, False
        self._open = np.empty(0, BLOB)
        # The runs of the last row and those in the store, each with its place among the open blobs.
        self._edge = self._kept = np.empty(0, RUN.dtype)
        self._edge_owners = self._kept_owners = np.empty(0, np.intp)

    def __call__(self, runs: Array, height: int, width: int, goes_on: bool) -> Ended:
        """Unless the picture `goes_on` in the next frame, what reaches the last row is cut."""
        blobs = np.empty(len(runs), BLOB)
        start, stop, row = runs["start"], runs["stop"], runs["row"]
        cut = (start == 0) | (stop == width) | (row == 0) & (not self._joined)
        for name, values in zip(
            BLOB.names or (), (start, stop, row, row + 1, stop - start, cut), strict=True
        ):
            blobs[name] = values
        before, rows, bands = np.searchsorted(row, np.arange(height + 1)), 0, []
        while True:
            room = before[rows] + self._capacity - len(self._kept)
            fitting = int(np.searchsorted(before, room, side="right")) - 1
            closing = fitting == rows or (fitting == height and not goes_on)
            if rows == height and goes_on:
                break
            # The last row that fits goes alone, so that the store is counted exactly after it.
            end = fitting if closing else max(rows + 1, fitting - 1)
            band = slice(before[rows], before[end])
            bands.append(self._advance(runs[band], blobs[band], rows := end, closing))
            if closing:
                break

        self._joined = goes_on and rows == height
        for array, name in (
            *((each, "row") for each in (self._edge, self._kept)),
            *((self._open, side) for side in ("top", "bottom")),
        ):
            array[name] -= height
        found, lists = zip(*bands, strict=True)
        return Ended(np.concatenate(found), [each for band in lists for each in band], rows)

    def _advance(
        self, runs: Array, blobs: Array, end: int, closing: bool
    ) -> tuple[Array, list[Array]]:
        """Take the rows before `end`. Gives the blobs that have ended, and the runs of each."""
        hopeful = ~(self._open["cut"].astype(bool) | too_long(self._open))[self._kept_owners]
        new = len(self._open) + np.arange(len(runs))
        laid, nodes = np.concatenate([self._edge, runs]), np.concatenate([self._edge_owners, new])
        blobs = np.concatenate([self._open, blobs])
        if not len(blobs):
            return blobs, []
        lower, upper = (nodes[each] for each in _contacts(laid))
        graph = coo_array((np.ones(len(lower), bool), (lower, upper)), shape=(len(blobs),) * 2)
        count, labels = connected_components(graph, directed=False)
        last = np.zeros(count, np.intp)
        np.maximum.at(last, labels[nodes], np.arange(len(laid)))
        owners = np.argsort(np.argsort(last))[labels]

        merged = np.empty(count, BLOB)
        order, heads = _groups(owners, count)
        for name, merge in zip(BLOB.names or (), _MERGES, strict=True):
            merged[name] = merge.reduceat(blobs[name][order], heads[:-1])
        lowest = merged["bottom"] == end
        merged["cut"] |= lowest & closing
        ended = count if closing else count - int(lowest.sum())

        kept = np.concatenate([self._kept[hopeful], runs])
        kept_owners = owners[np.concatenate([self._kept_owners[hopeful], new])]
        order, heads = _groups(kept_owners, count)
        *lists, self._kept = np.split(kept[order], heads[1 : ended + 1])
        self._kept_owners = kept_owners[order[heads[ended] :]] - ended
        on_edge = (laid["row"] == end - 1) & (not closing)
        self._edge, self._edge_owners = laid[on_edge], owners[nodes[on_edge]] - ended
        self._open = merged[ended:]
        return merged[:ended], lists


def too_long(blobs: Array) -> Array:
    return blobs["bottom"] - blobs["top"] > LARGEST


def _contacts(runs: Array) -> tuple[Array, Array]:
    """The lower and the upper run of each pair that touches."""
    # With the rows laid end to end, the runs that one touches in the row above are a range.
    stride = LARGEST + 1
    starts, stops = (runs["row"] * stride + runs[end] for end in ("start", "stop"))
    first = np.searchsorted(stops, starts - stride, side="left")
    counts = np.searchsorted(starts, stops - stride, side="right") - first
    lower = np.repeat(np.arange(len(runs)), counts)
    return lower, np.arange(len(lower)) + np.repeat(first - (np.cumsum(counts) - counts), counts)


def _groups(owners: Array, count: int) -> tuple[Array, Array]:
    """The order that sorts items by their owners, and where each owner's begin and the last end."""
    order = np.argsort(owners, kind="stable")
    return order, np.searchsorted(owners[order], np.arange(count + 1))
