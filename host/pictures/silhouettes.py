"""Pictures of two tones: drawings, masks and thresholded frames."""

from functools import cached_property

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from .levels import border, extremes, labelled

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
"""The weights of BT.601, by which Pillow and OpenCV turn colour into grey."""
ICON = 100
"""A picture no larger than this has no room for a scene: one mask already takes 64 pixels."""
FAINT = 8
"""Levels of contrast below which a picture is blank, unless it is a mask such as 0 and 1. JPEG
and dithering put a few levels of noise on a blank picture."""

GLANCE = 64
"""Pixels along the longer side that are enough to see noise or uneven light, which settles it for
nearly every photograph."""
FLAT_LEVELS, FLAT_SHARE = 7, 1 / 3
"""One of two tones has half of the pixels. Even with soft edges and JPEG's noise, this share of
them is then left within so many neighbouring levels."""
SAMPLE = 640
"""Pixels along the longer side at which the rest is judged, so that a large picture is as quick."""
GROUND_NOISE, GROUND_SHARE = 1 / 80, 0.7
"""A drawn ground keeps within this share of the contrast, three levels at most, except where JPEG
rings along the edges. So only GROUND_SHARE of it has to. A camera's noise is everywhere."""
STRAY, STRAY_SHARE = 1 / 5, 0.02
"""A pixel that is this share of the contrast from its tone is of a third tone. Along a soft edge
such pixels form thin lines, so only solid patches count. With more of those than STRAY_SHARE of
the shape, it is a shaded object or has a shadow."""

CLEAR_BORDER = 0.7
"""A tone with this share of the border is the background, unless the outline says otherwise. An
object that runs off one whole side of a square picture takes a quarter."""
NOTCH = 0.85
"""What meets the border with this share of its width may be a notch in a tightly cropped shape: the
gap in a U is widest at the border, while an object that only touches it is narrow there."""
AMBIGUOUS = (
    "cannot tell the shape from the background; use --polarity light or --polarity dark, "
    "or --region to leave out a frame"
)


def is_blank(pixels: Array) -> bool:
    # Most pictures show their contrast in a few pixels, which saves reading them all.
    for part in pixels[::16, ::16], pixels:
        for plane in part.transpose(2, 0, 1):
            if int(plane.max()) - int(plane.min()) >= FAINT:
                return False
    highest = pixels.max()
    mask = pixels.min() == 0 < highest and np.array_equal(pixels > 0, pixels == highest)
    return not mask or bool((pixels == pixels[0, 0]).all())


def check_not_blank(pixels: Array) -> None:
    if is_blank(pixels):
        raise GsppedError("the image is blank")


class Tones:
    """A picture that may be a silhouette. Judging it and cutting the shape out share their work."""

    def __init__(self, pixels: Array) -> None:
        self.pixels = pixels

    @cached_property
    def _labels(self) -> Array | None:
        return labelled(self.pixels)

    @cached_property
    def _planes(self) -> Array:
        return np.ascontiguousarray(self.pixels.transpose(2, 0, 1))

    @cached_property
    def _light(self) -> Array:
        return _lighter(self._planes)

    def are_two(self, least: float = np.inf) -> bool:
        """Whether it is a label mask, or has a flat background and other tones only along edges.

        In a scene, a third tone may be an object if it covers the `least` area, however pale it is.
        """
        size = max(self.pixels.shape)
        if self.pixels.dtype == bool or size <= ICON:
            return True
        counts = np.bincount(self.pixels[:: size // GLANCE, :: size // GLANCE, -1].ravel())
        if np.convolve(counts, np.ones(FLAT_LEVELS)).max() < FLAT_SHARE * counts.sum():
            return False
        if self._labels is not None:
            return True
        step = -(-size // SAMPLE)
        sample = Tones(self.pixels[::step, ::step]) if step > 1 else self
        # Only a hairline can slip between the samples.
        return not sample._light.any() or _is_flat(sample._planes, sample._light, least / step**2)

    def silhouette(self, polarity: str, *, scene: bool = False) -> Array:
        """Where the shape is or, in a `scene`, the objects."""
        if self.pixels.dtype == bool:
            return self.pixels[..., 0]
        light = self._light if self._labels is None else self._labels
        if polarity != "auto":
            return light if polarity == "light" else ~light
        return _foreground(light, scene)


def _is_flat(planes: Array, light: Array, least: float) -> bool:
    ground = light if 2 * np.count_nonzero(light) > light.size else ~light
    plain, other = _middle(planes, ground), _middle(planes, ~ground)
    # Arithmetic on bytes, which may wrap round, is several times faster than `np.where` here.
    errors = _distance(planes, other + (plain - other) * ground)
    contrast, area = _distance(plain, other).item(), np.count_nonzero(ground)
    if np.count_nonzero(ground & (errors <= int(GROUND_NOISE * contrast))) <= GROUND_SHARE * area:
        return False
    stray = _solid(errors > int(STRAY * contrast))
    if np.count_nonzero(stray) > STRAY_SHARE * (ground.size - area):
        return False
    if least == np.inf:
        return True
    return bool(np.count_nonzero(_solid(_solid(ground & (errors > FAINT)))) < least / 4)


def _distance(planes: Array, others: Array) -> Array:
    """In the channel that differs most."""
    return (np.maximum(planes, others) - np.minimum(planes, others)).max(axis=0)


def _solid(found: Array) -> Array:
    """Without its outermost pixels."""
    found = found[:-2] & found[1:-1] & found[2:]
    return found[:, :-2] & found[:, 1:-1] & found[:, 2:]


def _middle(planes: Array, side: Array) -> Array:
    """The median of each channel, from about a thousand pixels of that side."""
    places = np.flatnonzero(side)
    some = planes.reshape(len(planes), -1)[:, places[:: 1 + len(places) // 1000]]
    some.sort(axis=1, kind="stable")
    return some[:, some.shape[1] // 2, None, None]


def _lighter(planes: Array) -> Array:
    """Where a picture is lighter than halfway between its extremes."""
    # The channel with the most contrast parts even two colours that are equally bright.
    grey = max(planes, key=_spread) if len(planes) > 1 else planes[0]
    low, high = extremes(grey, FAINT)
    if len(planes) > 1:
        colours = planes.reshape(len(planes), -1)
        ends = (colours[:, (grey == int(level)).argmax()] for level in (low, high))
        if next(ends) @ LUMA > next(ends) @ LUMA:
            return grey < -(-int(low + high) // 2)
    return grey > int(low + high) // 2


def _spread(plane: Array) -> float:
    """The variance of its levels. Their range would count the ringing of lossy compression too."""
    levels = plane.astype(np.float32)
    # Single precision is enough for the sums of one row.
    mean, square = (
        np.vecdot(levels, weights).sum(dtype=float) / plane.size
        for weights in (np.ones_like(levels[0]), levels)
    )
    return float(square - mean**2)


def _foreground(light: Array, scene: bool) -> Array:
    """The light tone or the dark one, whichever is not the background."""
    rim = border(light)
    share = np.count_nonzero(rim) / len(rim)
    rare = light if share < 0.5 else ~light
    clear = max(share, 1 - share) >= CLEAR_BORDER
    if share in (0, 1):
        return rare
    if scene:
        if clear or rare.mean() < 0.5:
            return rare
        raise GsppedError(AMBIGUOUS)

    # A shape that is cropped tight stays in one piece, but cuts its background into several.
    pieces, other_pieces = _pieces(rare), _pieces(~rare)
    notch = any(
        side[[0, -1]].sum(axis=1).max() > NOTCH * side.any(axis=0).sum() for side in (rare, rare.T)
    )
    if pieces < other_pieces or (clear and not notch):
        return rare
    if other_pieces == 1 and pieces > 2:
        return ~rare
    raise GsppedError(AMBIGUOUS)


def _pieces(tone: Array) -> int:
    """How many separate areas of it reach the border."""
    import cv2

    numbers = cv2.connectedComponents(tone.view(np.uint8))[1]
    return len(set(border(numbers).tolist()) - {0})
