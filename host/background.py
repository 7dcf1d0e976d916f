"""The plain background of a photograph, and how far each pixel departs from it."""

import cv2
import numpy as np

from gspped.model.formats import Array

THUMBNAIL = 160
"""Pixels along the longer side of the picture in which the light is estimated."""
EDGE = 14
"""Levels between neighbours in the thumbnail from which a change is an edge, and not the light."""
TINT = 40
"""Levels by which uneven light may colour the background, beyond its overall trend."""
DEEPEST_SHADOW = 0.6
"""The share of the light that a broad shadow may take."""
BAR = 24
"""The highest level in a letterbox bar."""


def inside_bars(pixels: Array) -> tuple[slice, slice]:
    """The rows and columns between the black bars of a letterboxed frame."""
    step = max(1, min(pixels.shape[:2]) // 32)
    spans = []
    for lines in pixels[:, ::step], pixels[::step].swapaxes(0, 1):
        lit = (lines > BAR).any(axis=2).mean(axis=1)
        first, last = int(np.argmax(lit > 0)), int(np.argmax(lit[::-1] > 0))
        # Bars are equally wide and end in a straight line, unlike a black ground around objects.
        inner = lit[first : len(lit) - last]
        straight = min(inner[:8].max(), inner[-8:].max()) > 0.5
        # Compression smears the last lines of a bar.
        spans.append(
            slice(first + 2, -last - 2)
            if first and straight and abs(first - last) <= 4 and len(inner) > len(lit) / 4
            else None
        )
    rows, columns = spans
    whole = slice(0, None)
    return (whole, whole) if rows and columns else (rows or whole, columns or whole)


def departure(pixels: Array, ground: Array) -> tuple[Array, Array]:
    """Each pixel's change in colour, and its signed change in brightness, both in levels.

    A shadow scales the three channels alike, so it leaves the first at zero.
    """
    mean = np.full((1, 3), 1 / 3, np.float32)
    # The offset gives a black ground a colour: grey.
    ground, pixels = ground + 8, pixels + np.float32(8)
    power = cv2.transform(ground * ground, mean)
    along = cv2.transform(pixels * ground, mean)
    across = cv2.transform(pixels * pixels, mean) - along * along / power
    level = np.sqrt(power)
    return np.sqrt(3 * np.maximum(across, 0)), along / level - level


def estimate(pixels: Array) -> tuple[Array, Array]:
    """The picture as it would be without its objects, and a thumbnail of where that is seen.

    Light and shadow change gradually and objects have edges, so the background is the main area
    without an edge. It is continued under everything else.
    """
    height, width = pixels.shape[:2]
    scale = min(1, THUMBNAIL / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    steps = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).max(axis=2)
    smooth = steps <= max(EDGE, 3 * np.percentile(steps, 30))
    main = _main_area(smooth)
    trend = _trend(small, main)
    tint, lift = departure(small, trend)
    # A blurred object has no edge all round, and one across the picture cuts the ground in two.
    plausible = (tint < TINT) & (np.abs(lift) < DEEPEST_SHADOW * trend.mean(axis=2) + EDGE)
    known = main & plausible | smooth & (np.hypot(tint, lift) < EDGE / 2)
    known = cv2.erode(known.view(np.uint8), np.ones((3, 3), np.uint8))
    ground = trend + _continued(small - trend, known.astype(np.float32))
    return cv2.resize(np.maximum(ground, 0), (width, height)), main


def _main_area(smooth: Array) -> Array:
    _, areas, stats, _ = cv2.connectedComponentsWithStats(smooth.view(np.uint8), connectivity=4)
    _, _, width, height, size = stats[1:].T.astype(float)
    # A close-up of one object is larger than the ground around it, but does not span the frame.
    spans = 1 + (width == smooth.shape[1]) + (height == smooth.shape[0])
    return areas == 1 + np.argmax(size * spans)


def _trend(small: Array, known: Array) -> Array:
    """A quadratic surface for each channel, through the known pixels that agree with it."""
    y, x = (np.indices(known.shape, np.float32) / max(known.shape) - 0.5).reshape(2, -1)
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
    chosen = np.flatnonzero(known)
    chosen = chosen[:: 1 + len(chosen) // 2000]
    at, values = terms[chosen], small.reshape(-1, 3)[chosen]
    errors = np.abs(values - np.median(values, axis=0)).sum(axis=1)
    for _ in range(3):
        near = errors <= 2.5 * np.median(errors) + 1
        weights = np.linalg.lstsq(at[near], values[near], rcond=1e-3)[0]
        errors = np.abs(values - at @ weights).sum(axis=1)
    return np.clip(terms @ weights, 0, 255).reshape(small.shape)


def _continued(values: Array, weights: Array) -> Array:
    """Smoothed values where they have weight; elsewhere, those of ever wider surroundings."""
    levels = [np.dstack([values * weights[..., None], weights])]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    filled: Array = np.zeros((1, 1, 3), np.float32)
    for level in reversed(levels[1:] or levels):
        wider = cv2.resize(filled, level.shape[1::-1])
        filled = (level[..., :3] + 0.05 * wider) / (level[..., 3:] + 0.05)
    return cv2.resize(filled, weights.shape[::-1])
