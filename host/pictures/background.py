"""The plain background of a photograph, and how far each pixel departs from it."""

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from gspped.model.formats import Array

from .blobs import reached

THUMBNAIL = 160
"""Pixels along the longer side of the picture in which the light is estimated. Light varies so
slowly that this is enough, and shrinking to it averages noise and the ground's texture away."""
EDGE = 14
"""Levels between neighbours in the thumbnail from which a change is an edge. Light that falls from
white to black across the whole picture changes by a quarter of this."""
PLAIN_PERCENTILE, ROUGH = 30, 3
"""A rough ground raises that limit to ROUGH times its own steps. They are read at a low percentile,
which is still a step of the ground when objects cover two thirds of the picture."""
TINT = 40
"""Levels by which uneven light may colour the background, beyond its overall trend. Lamps and
daylight that mix do so a little; an area with more colour than this is a blurred object."""
DEEPEST_SHADOW = 0.6
"""The share of the light that a broad shadow may take. The room still lights a shadow, so an area
that is darker is an object."""
DARKEST = 4
"""Gives a black background a colour, grey, for shadows to keep, and keeps a divisor above zero."""
TREND_SAMPLES = 600
"""A hundred for each of the trend's six terms: more would only take longer."""
TREND_ROUNDS, OUTLIER = 3, 2.5
"""Each fit leaves out the samples that the last one missed by OUTLIER times the median error, so
that a shadow or a blurred object does not bend the trend."""
WIDER = 0.05
"""The weight of the wider surroundings in the background: they count only where next to nothing of
it is seen nearby."""
OTHER_LIGHT = 0.03
"""The share of the picture from which a plain area may be the background in another light."""
DOUBT, DOUBT_WIDTH = 2, 3
"""A place may be in either light unless one is DOUBT times nearer, by DOUBT_WIDTH pixels of the
thumbnail."""

BAR = 24
"""The highest level in a letterbox bar. Video's black is 16, and compression adds noise to it."""
BAR_LINES = 32
"""Lines that are sampled across the bars. A bar is black throughout, so a few tell."""
BAR_MISMATCH = 4
"""Pixels by which the bars may differ. They centre the picture, unless a codec rounds its size."""
LEAST_LINES, LEAST_SHARE = 16, 1 / 4
"""Any less between the bars is a bright strip on a black ground: no film is that narrow."""
BAR_END = 8
"""Lines within which a bar ends: one block of a codec."""
MOSTLY_LIT, FULLY_LIT = 0.5, 0.9
"""Shares of a line. Bars end in a line that is mostly lit, and the picture between them spans the
frame. Neither holds for a black ground around objects."""
SMEARED = 2
"""Lines beside a bar that compression has darkened."""


def inside_bars(pixels: Array) -> tuple[slice, slice]:
    """The rows and columns between the black bars of a letterboxed frame."""
    step, whole = max(1, min(pixels.shape[:2]) // BAR_LINES), slice(0, None)
    green = pixels[..., pixels.shape[2] // 2]
    rows, columns = _between_bars(green[:, ::step]), _between_bars(green[::step].T)
    return (whole, whole) if rows and columns else (rows or whole, columns or whole)


def _between_bars(lines: Array) -> slice | None:
    lit = np.mean(lines > BAR, axis=1)
    first, last = int(np.argmax(lit > 0)), int(np.argmax(lit[::-1] > 0))
    inner = lit[first : len(lit) - last]
    if not first or abs(first - last) > BAR_MISMATCH:
        return None
    if len(inner) < max(LEAST_LINES, LEAST_SHARE * len(lit)):
        return None
    if min(inner[:BAR_END].max(), inner[-BAR_END:].max()) < MOSTLY_LIT or inner.max() < FULLY_LIT:
        return None
    return slice(first + SMEARED, -last - SMEARED)


def departure(pixels: Array, ground: Array) -> tuple[Array, Array]:
    """Each pixel's change in colour, and its signed change in brightness, both in levels.

    A shadow scales the three channels alike, so it leaves the first at zero.
    """
    mean = np.full((1, 3), 1 / 3, np.float32)
    pixels = pixels.astype(np.float32)
    level = np.sqrt(cv2.transform(ground * ground, mean))
    along: Array = cv2.transform(pixels * ground, mean)
    along /= level
    pixels *= pixels
    across: Array = cv2.transform(pixels, 3 * mean)
    across -= 3 * along * along
    along -= level
    return np.sqrt(np.abs(across, out=across), out=across), along


def slopes(pixels: Array, neighbours: Array) -> Array:
    """The greatest difference between the neighbours of each pixel, in any channel."""
    return _greatest(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, neighbours))


def _greatest(colours: Array) -> Array:
    red, green, blue = cv2.split(colours)
    return np.maximum(np.maximum(red, green), blue)


def estimate(pixels: Array) -> tuple[Array, Array]:
    """The picture as it would be without its objects, and a thumbnail of where that is seen.

    Light and shadow change gradually and objects have edges, so the background is the main area
    without an edge. It is continued under everything else.
    """
    height, width = pixels.shape[:2]
    scale = min(1, THUMBNAIL / max(height, width))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    steps = slopes(small, np.ones((3, 3), np.uint8))
    smooth = steps <= max(EDGE, ROUGH * np.percentile(steps[::3, ::3], PLAIN_PERCENTILE))
    main = _main_area(smooth)
    trend = _trend(small, main)
    tint, lift = departure(small, trend)
    # A blurred object has no edge all round, and one across the picture cuts the ground in two.
    plausible = (tint < TINT) & (
        np.abs(lift) < DEEPEST_SHADOW * cv2.cvtColor(trend, cv2.COLOR_RGB2GRAY) + EDGE
    )
    known = main & plausible | smooth & (np.hypot(tint, lift) < EDGE / 2)

    def continued(trend: Array, known: Array) -> Array:
        weights = cv2.erode(known.astype(np.float32), np.ones((3, 3), np.uint8))
        ground = trend + _continued(small - trend, weights)
        return cv2.resize(np.maximum(ground, DARKEST), (width, height))

    ground = continued(trend, known)
    for area, light in _other_lights(small, smooth & ~known, trend):
        ground = _patched(pixels, ground, known, continued(light, area), area)
        known |= area
    return ground, main


def _other_lights(small: Array, plain: Array, trend: Array) -> Iterator[tuple[Array, Array]]:
    """The areas beyond a hard shadow's edge, each with its trend.

    Such an area runs out of the picture and has the background's colour. Unlike a large object
    that is cut by the frame, it also has something lying on it.
    """
    if np.count_nonzero(plain) < OTHER_LIGHT * plain.size:
        return
    _, areas, stats, _ = cv2.connectedComponentsWithStats(plain.view(np.uint8), connectivity=4)
    rim = np.ones_like(plain)
    rim[1:-1, 1:-1] = False
    for number in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= OTHER_LIGHT * plain.size):
        area = areas == number
        if not area[rim].any():
            continue
        some = np.flatnonzero(area)[:: 1 + stats[number, cv2.CC_STAT_AREA] // TREND_SAMPLES]
        own, usual = (each.reshape(-1, 1, 3)[some] for each in (small, trend))
        gain = median((own / usual)[:, 0].T)
        lit = 1 - DEEPEST_SHADOW < gain.mean() < 1 / (1 - DEEPEST_SHADOW)
        if not lit or median(departure(own, usual)[0].ravel()) > TINT:
            continue
        light = trend * gain
        differs = np.minimum(*(_greatest(np.abs(small - each)) for each in (trend, light))) > EDGE
        # The rim of a hole in an object has every tone between the two.
        beyond = _greatest(np.abs(small - _between(small, trend, light))) > EDGE
        if (differs & (plain | beyond) & ~area & ~reached(~area, rim)).any():
            yield area, light


def _patched(pixels: Array, ground: Array, known: Array, other: Array, area: Array) -> Array:
    """Each pixel gets the ground that is seen nearest to it, or its own tone between the two."""
    first, second = (
        cv2.resize(
            cv2.distanceTransform((~seen).view(np.uint8), cv2.DIST_L2, 3), ground.shape[1::-1]
        )
        for seen in (known, area)
    )
    one = cv2.copyTo(other, (first > DOUBT * second + DOUBT_WIDTH).view(np.uint8), ground.copy())
    two = cv2.copyTo(ground, (second > DOUBT * first + DOUBT_WIDTH).view(np.uint8), other)
    return _between(pixels, one, two)


def _between(values: Array, one: Array, other: Array) -> Array:
    low = np.minimum(one, other)
    np.maximum(low, values, out=low)
    return np.minimum(low, np.maximum(one, other), out=low)


def _main_area(smooth: Array) -> Array:
    _, areas, stats, _ = cv2.connectedComponentsWithStats(smooth.view(np.uint8), connectivity=4)
    _, _, width, height, size = stats[1:].T.astype(float)
    # A close-up of one object is larger than the ground around it, but does not span the frame.
    spans = (1 + (width == smooth.shape[1])) * (1 + (height == smooth.shape[0]))
    best, *others = 1 + np.argsort(-size * spans)[:2]
    main = areas == best
    # Nor is a background something that lies inside the frame and has nothing on it.
    inside = not main[[0, -1]].any() and not main[:, [0, -1]].any()
    alone = inside and cv2.connectedComponents((~main).view(np.uint8))[0] == 2
    return areas == others[0] if others and alone else main


def _trend(small: Array, known: Array) -> Array:
    """A quadratic surface for each channel, through the known pixels that agree with it."""
    terms = _terms(known.shape)
    chosen = np.flatnonzero(known)
    chosen = chosen[:: 1 + len(chosen) // TREND_SAMPLES]
    at, values = terms[:, chosen].astype(float), small.reshape(-1, 3)[chosen].T.copy()
    errors = np.abs(values - median(values)[:, None]).sum(axis=0)
    for _ in range(TREND_ROUNDS):
        near = at * (errors <= OUTLIER * median(errors) + 1)
        # Samples along one strip leave some terms open, and `rcond` keeps those at zero.
        weights = np.linalg.lstsq(near @ near.T, near @ values.T, rcond=1e-6)[0]
        errors = np.abs(values - weights.T @ at).sum(axis=0)
    return np.clip(terms.T @ weights.astype(np.float32), DARKEST, 255).reshape(small.shape)


@lru_cache(maxsize=1)
def _terms(size: tuple[int, ...]) -> Array:
    y, x = (np.indices(size, np.float32) / max(size) - 0.5).reshape(2, -1)
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y])


def median(values: Array) -> Array:
    """Of floats, along the last axis. `np.median` has more overhead for a few values."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def _continued(values: Array, weights: Array) -> Array:
    """Smoothed values where they have weight; elsewhere, those of ever wider surroundings."""
    levels = [np.dstack([values * weights[..., None], weights])]
    while max(levels[-1].shape[:2]) > 2:
        levels.append(cv2.pyrDown(levels[-1]))
    filled: Array = np.zeros((1, 1, 3), np.float32)
    for level in reversed(levels[1:] or levels):
        wider = cv2.resize(filled, level.shape[1::-1])
        filled = (level[..., :3] + WIDER * wider) / (level[..., 3:] + WIDER)
    return cv2.resize(filled, weights.shape[::-1])
