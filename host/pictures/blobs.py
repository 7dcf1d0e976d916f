"""Connected areas of a boolean picture."""

from collections.abc import Iterator

import cv2
import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

MOST = 5000
CRACK = 0.015
"""A crack is closed if it is within twice this share of its object's length."""
PINHOLE = 0.015
"""A hole below this share of its object may be a glint or a mark."""
CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
Window = tuple[slice, slice]


def blobs(found: Array, least: float, margin: int = 0) -> Iterator[tuple[Window, Array]]:
    """Each connected area of at least `least` pixels, alone in a window around it."""
    # Following outlines is several times faster than labelling every pixel.
    found, count = found.view(np.uint8), 0
    outlines = _outlines(found, holes=False)
    for outline in outlines:
        x, y, width, height = cv2.boundingRect(outline)
        if width * height < least:
            continue
        left, top = max(0, x - margin), max(0, y - margin)
        window = slice(top, y + height + margin), slice(left, x + width + margin)
        if len(outlines) == 1:
            own = found[window] != 0
        else:
            blob, seed = found[window].copy(), (outline.reshape(-1, 2)[0] - (left, top)).tolist()
            cv2.floodFill(blob, None, seed, 2, flags=8)
            own = blob == 2
        if np.count_nonzero(own) >= least:
            if (count := count + 1) > MOST:
                raise GsppedError(f"it has more than {MOST} objects; raise --min-area")
            yield window, own


def nested(outer: Window, inner: Window) -> Window:
    """A window of a window, as one of the whole."""
    rows, columns = (
        slice(side.start + part.start, min(side.start + part.stop, side.stop))
        for side, part in zip(outer, inner, strict=True)
    )
    return rows, columns


def padded(blob: Array, margin: int) -> Array:
    """As bytes. `np.pad` takes longer than most steps on a small object."""
    return cv2.copyMakeBorder(blob.view(np.uint8), margin, margin, margin, margin, 0)


def mended(blob: Array) -> Array:
    """Without the cracks that glints, threads and marks leave."""
    reach = min(round(CRACK * max(blob.shape)), 8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1,) * 2)
    closed = cv2.morphologyEx(padded(blob, reach + 1), cv2.MORPH_CLOSE, disc)
    return closed[reach + 1 : -reach - 1, reach + 1 : -reach - 1].view(bool)


def without_glints(blob: Array, ground: Array) -> Array:
    """With its small holes filled, except those through which the `ground` is seen."""
    filled, largest = blob.astype(np.uint8), PINHOLE * np.count_nonzero(blob)
    for hole in _outlines(filled, holes=True):
        if cv2.contourArea(hole) < largest:
            x, y, width, height = cv2.boundingRect(hole)
            if not ground[y : y + height, x : x + width].any():
                cv2.drawContours(filled, [hole], -1, 1, cv2.FILLED)
    return filled.view(bool)


def solid(blob: Array) -> Array:
    """With all its holes filled."""
    filled = blob.astype(np.uint8)
    outlines, _ = cv2.findContours(filled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(filled, outlines, -1, 1, cv2.FILLED).view(bool)


def reached(ways: Array, starts: Array) -> Array:
    """What can be reached along `ways` from the `starts` that lie on them."""
    count, areas = cv2.connectedComponents(ways.view(np.uint8), connectivity=4)
    starts = starts & ways
    if count <= 2:
        return ways & starts.any()
    numbers, chosen = np.asarray(areas, np.int32), np.zeros(count, bool)
    chosen[numbers[starts]] = True
    return chosen.take(numbers)


def _outlines(found: Array, *, holes: bool) -> list[Array]:
    # Asking for the hierarchy takes quadratic time in a speckled picture; the sense of an outline
    # tells the same.
    outlines, _ = cv2.findContours(found, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [line for line in outlines if (cv2.contourArea(line, oriented=True) > 0) == holes]
