"""A taught picture as the check sees it: how deep each point of its fan lies inside or outside.

Depths, deviations and tolerances are in percent of the part's length, which is the greatest
distance between two of its points.
"""

from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import pdist

from ..check.fan import POINT, fan, points, spokes
from ..check.overlay import rings
from ..check.records import HEADER, RAYS, REFERENCE, RINGS, SCALE, SWAY
from ..descriptor.axes import CENTRE, VARIANCE
from ..descriptor.chain import Trace
from ..descriptor.method import ROBUST, UNKNOWN
from ..descriptor.pose import ELONGATION_PER_OCTAVE, STEP
from ..descriptor.shortcuts import few_at_a_time
from ..formats import BYTE, SIDE, Array
from ..synthetic.views import TILT
from ..trained import DEPTH, DEPTH_STEP
from .perspective import wandered

BORDER = 16
"""Pixels round the mask in which the distance from the outline is known."""
SURROUND = 4.0
"""The last ring lies this far outside the part, to see what has been added to it."""
CORE_DEPTH, CORE_SHARE, CORE_REACH = 1.0, 0.6, 9
"""A point is in the core of a feature if it is this many pixels deep, and has this share of the
greatest depth in a square of this side."""
CORE_GAIN, CORE_MOST = 2, 2.0
"""Noise does not reach into a core, so its depth grows by this multiple, up to this many pixels."""
SMOOTHING, UNSURE = 1.3, 0.75
"""Pixels of blur, which may change the points that lie within this many pixels of the outline."""
SQUEEZE = 1 / np.cos(np.radians(TILT))
SPARE_RAYS = 2


class Portrait:
    """One picture, or its mirror image."""

    def __init__(self, mask: Array, origin: int = 0, mirrored: bool = False) -> None:
        self.mask, self.origin, self.mirrored = mask[:, :: -1 if mirrored else 1], origin, mirrored
        trace = Trace(ROBUST, self.mask[None])
        self.stances = trace.stances
        self.width = np.sqrt(12 * trace.axes["minor"][0] / VARIANCE.one + 1)
        """In pixels, of a rectangle with the same moments."""
        self._depths: dict[int, Array] = {}

    @cached_property
    def length(self) -> float:
        """In pixels."""
        rows = np.flatnonzero(self.mask.any(axis=1))
        ends = self.mask[rows].argmax(axis=1), SIDE - 1 - self.mask[rows, ::-1].argmax(axis=1)
        return 1 + pdist(np.array([np.tile(rows, 2), np.concatenate(ends)]).T).max()

    @cached_property
    def _distances(self) -> Array:
        """Pixels from the outline, positive inside, with a BORDER."""
        inside = np.pad(self.mask, BORDER)
        within, without = (ndimage.distance_transform_edt(side) for side in (inside, ~inside))
        return np.where(inside, within - 0.5, 0.5 - without).astype(np.float32)

    @cached_property
    def scale(self) -> int:
        """The smallest SCALE whose fan takes in the part and its SURROUND."""
        stance = self.stances[0]
        near = np.argwhere(self._distances >= -SURROUND / 100 * self.length)[:, ::-1]
        centre = np.array([stance["x"], stance["y"]]) / CENTRE.one + SIDE / 2 + BORDER - 0.5
        steps = [[stance[f"{way}_{axis}"] for way in ("across", "down")] for axis in "xy"]
        reach = np.hypot(*np.linalg.solve(np.array(steps) / STEP.one, (near - centre).T)).max()
        return int(np.clip(np.ceil(reach / (2 * RINGS - 1) * SCALE.one), 1, SCALE.high))

    def fans(self, scale: int) -> Array:
        return fan(self.mask[None], self.stances, np.array([scale]))

    def inside(self, scale: int) -> Array:
        """As [spoke, ring]. The outline is smoothed, as its pixels' corners would favour the turns
        at which they meet those of the shape."""
        smooth = ndimage.gaussian_filter(self._distances, SMOOTHING)
        blurred, sharp = (_at(plane, self._points(scale)) for plane in (smooth, self._distances))
        return np.where(abs(sharp) < UNSURE, blurred, sharp) > 0

    def _points(self, scale: int) -> Array:
        """As [spoke, ring, 2]: the row and the column."""
        x, y = (spokes(place)[0] for place in points(self.stances, np.array([scale])))
        return np.stack([y, x], axis=-1) / POINT.one - 0.5

    def depths(self, scale: int) -> Array:
        """In DEPTH_STEPs, as [spoke, ring]: how deep each point stays, however the camera tilts."""
        if scale not in self._depths:
            places, distances = self._points(scale), self._distances
            signed = _at(distances, places)
            within, without = (
                _at(ndimage.maximum_filter(side, CORE_REACH), places)
                for side in (distances, -distances)
            )
            ridges = np.where(signed > 0, within, without)
            core = abs(signed) >= np.maximum(CORE_DEPTH, CORE_SHARE * ridges)
            tilted = _at(distances, wandered(self.mask, self.length, places.reshape(-1, 2)))
            least = (tilted.reshape(-1, *signed.shape) * np.sign(signed)).min(axis=0)
            pixels = np.clip(least, 0, abs(signed))
            # The allowance for tilt would hide that a small hole is missing.
            middles = self._middles(places, -signed)
            pixels[middles], core[middles] = np.maximum(pixels[middles], CORE_DEPTH), True
            pixels += core * np.minimum(CORE_GAIN * pixels, CORE_MOST)
            found = np.rint(pixels / self.length * 100 / DEPTH_STEP)
            self._depths[scale] = DEPTH.saturate(found).astype(np.int16)
        return self._depths[scale]

    def _middles(self, places: Array, depths: Array) -> Array:
        """Whether each point is the deepest of a hole, and deep enough to be a core."""
        regions, count = ndimage.label(self._distances < 0)
        within = _at(regions, places, order=0)
        deepest = ndimage.maximum(depths, within, np.arange(count + 1))
        # Region 0 is the part, and region 1 lies around it.
        return (within > 1) & (depths == deepest[within]) & (depths >= CORE_DEPTH)

    def header(self, tolerance: float, span: tuple[int, int] | None = None) -> Array:
        """It allows for as much stretch as a tilt and the tolerance can bring, on top of the `span`
        of elongations."""
        elongation = int(self.stances["elongation"][0])
        shortest, longest = span or (elongation, elongation)
        stretch = SQUEEZE * (1 + tolerance / 100 * self.length / self.width)
        spare = np.log2(stretch) * ELONGATION_PER_OCTAVE
        # A turn of the window by t stretches a shape of this ratio by sin t (ratio - 1 / ratio).
        ratio = 2 ** (elongation / ELONGATION_PER_OCTAVE)
        sine = (SQUEEZE * (1 + 4 * tolerance / 100) - 1) / max(ratio - 1 / ratio, 1e-9)
        sway = np.arcsin(min(sine, 1)) / (2 * np.pi) * RAYS + SPARE_RAYS
        return HEADER(
            label=[UNKNOWN],
            angle=self.stances["angle"],
            mirrored=self.mirrored,
            last=0,
            shortest=BYTE.saturate(np.floor(shortest - spare)),
            longest=BYTE.saturate(np.ceil(longest + spare)),
            sway=SWAY.saturate(np.rint(sway)),
            axial=0,
        )

    def reference(self, scale: int, tolerance: float, header: Array) -> Array:
        weights = 1 << np.arange(RINGS)
        return REFERENCE(
            inside=self.inside(scale)[None] @ weights,
            firm=(self.depths(scale)[None] > steps(tolerance)) @ weights,
            **{name: header[name] for name in HEADER.fields},
        )

    def deviations(self, fans: Array, scale: int, shifts: Array) -> Array:
        """For each of the `shifted` fans, the least tolerance at which one of its `shifts` passes.
        It is infinite if there is no shift."""
        if not len(fans):
            return np.zeros(0)
        inside, depths = rings(self.inside(scale)), self.depths(scale)
        levels = np.union1d(depths, [0])
        firm = rings(depths > levels[:, None, None])

        def bisect(fans: Array, shifts: Array) -> Array:
            wrong = fans ^ inside[..., None]
            low, high = np.zeros(len(fans), int), np.full(len(fans), len(levels) - 1)
            while (low < high).any():
                middle = low + high >> 1
                clear = np.bitwise_or.reduce(wrong & firm[middle, :, None], axis=1) == 0
                passed = (clear & shifts).any(axis=1) | (low == high)
                low, high = np.where(passed, low, middle + 1), np.where(passed, middle, high)
            return np.where(shifts.any(axis=1), levels[low] * DEPTH_STEP, np.inf)

        return few_at_a_time(bisect, fans, shifts)


def _at(plane: Array, places: Array, order: int = 1) -> Array:
    """Of a plane with a BORDER."""
    rows_and_columns = np.moveaxis(places, -1, 0) + BORDER
    return ndimage.map_coordinates(plane, rows_and_columns, order=order, mode="nearest")


def steps(tolerance: float) -> int:
    return round(tolerance / DEPTH_STEP)
