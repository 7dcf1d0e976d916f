"""A picture as a frame for the FPGA's front end, and what that finds in it as shapes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.frames.background import settled
from gspped.model.frames.colour import cells_of, distance
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import AREA, LIMITS, OFFSET, Fault, Settings
from gspped.model.frames.otsu import COLUMN_STEP, ROW_STEP, divider
from gspped.model.frames.reports import FrontEnd

from .levels import border
from .shapes import Search, Shape

RGB = {"red": 0, "green": 1, "blue": 2}
GLANCE = 256
"""So many pixels along a side are enough to tell whether a picture has colour."""
TINT = 4
"""Levels by which the channels of a grey picture may differ after compression."""


@dataclass(frozen=True, eq=False)
class Placed(Shape):
    """With the area and the centroid that the front end has measured."""

    pixels: int = 0
    centroid: tuple[float, float] = 0, 0

    @property
    def area(self) -> int:
        return self.pixels

    @property
    def centre(self) -> tuple[float, float]:
        return self.centroid


class Frame:
    """A picture as YCbCr or as one channel, shrunk to fit `search.frame_size`, and its settings.

    The threshold and the background are those that a camera would have led to, had it shown this
    picture before.
    """

    def __init__(self, pixels: Array, search: Search) -> None:
        part, *origin = search.crop(pixels)
        picture = part * np.uint8(255) if part.max() <= 1 else part
        for channel in _channels(picture, search):
            image = _image(picture, channel)
            whole, colour = image.size, channel == "colour"
            image.thumbnail(search.frame_size, Image.Resampling.BOX, reducing_gap=None)
            self.pixels = np.asarray(image.convert("YCbCr") if colour else image)
            self._grid = settled(self.pixels) if colour else None
            samples = self.pixels[::ROW_STEP, ::COLUMN_STEP]
            if self._grid is not None:
                samples = distance(
                    samples, self._grid.take(cells_of(samples, ROW_STEP, COLUMN_STEP))
                )
            threshold = divider(samples) if search.threshold is None else int(search.threshold)
            # In a close-up, the commonest colour is the part's own, and every side stands out.
            sides = samples[0], samples[-1], samples[:, 0], samples[:, -1]
            if threshold is not None and any(np.median(side) <= threshold for side in sides):
                break
        self._origin, self._scales = np.array(origin), np.divide(whole, image.size)

        dark = search.polarity == "dark"
        if threshold is None:
            # Nothing stands out, and nothing is above this.
            threshold, dark = 255, False
        elif search.polarity == "auto" and part.dtype != bool and not colour:
            dark = bool(border(self.pixels > threshold).mean() > 0.5)
        each = self._scales.prod()
        greatest = np.inf if search.max_area is None else search.max_area
        self.settings = Settings(
            *image.size,
            least=int(min(np.ceil(search.least_area(pixels, each) / each), AREA.high)),
            greatest=int(min(greatest / each, AREA.high)),
            threshold=threshold,
            dark=dark,
            colour=colour,
        )

    def shapes(self, places: Array, summary: Array, masks: Array | None = None) -> list[Shape]:
        """In the picture's own pixels. Without `masks`, the `places` are whole reports, and a
        shape's silhouette is its box."""
        _check_complete(summary[0])
        given = [None] * len(places) if masks is None else masks
        pairs = zip(places, given, strict=True)
        return [placed(place, mask, self._origin, self._scales) for place, mask in pairs]

    def found(self, device: FrontEnd | None = None) -> list[Shape]:
        """A `device` gives each shape its report, and keeps the mask to itself. Without one, the
        golden model gives the masks that the FPGA would classify."""
        if device:
            return self.shapes(*device(self.pixels, self.settings, self._grid))
        finder = Finder()
        finder.raster.fixed = self._grid
        places, masks, summary = finder(self.pixels, self.settings)
        return self.shapes(places, summary, masks)


def placed(
    place: Array, mask: Array | None = None, origin: Any = 0, scales: Any = (1, 1)
) -> Placed:
    """The frame lies at `origin` in a picture, and each of its pixels covers `scales` of that."""
    corner, size = np.array(place[["left", "top", "width", "height"]].item()).reshape(2, 2)
    near, far = (np.rint(point * scales).astype(int) for point in (corner, corner + size))
    box = (*(origin + near).tolist(), *(far - near).tolist())
    if mask is None or place["cut"]:
        silhouette = np.ones(size[::-1], bool)
    else:
        rows, columns = mask.nonzero()
        silhouette = mask[: rows.max() + 1, : columns.max() + 1].copy()
    area, report = round(place["area"] * np.prod(scales)), place if mask is None else None
    middle = corner + np.array(place[["x", "y"]].item()) / OFFSET.one + 0.5
    x, y = (origin + middle * scales - 0.5).tolist()
    return Placed(silhouette, box, bool(place["cut"]), report=report, pixels=area, centroid=(x, y))


def _channels(pixels: Array, search: Search) -> list[str]:
    """Those to try in turn. A polarity or a threshold speaks of grey levels, unless the channel is
    stated too."""
    if search.channel != "auto":
        return [search.channel]
    unstated = search.polarity == "auto" and search.threshold is None
    return ["colour", "luma"] if unstated and _has_colour(pixels) else ["luma"]


def _image(pixels: Array, channel: str) -> Image.Image:
    if channel in RGB:
        return Image.fromarray(pixels[..., RGB[channel] % pixels.shape[2]])
    image = Image.fromarray(pixels if pixels.shape[2] > 1 else pixels[..., 0])
    mode = "RGB" if channel == "colour" else "L"
    return image if image.mode == mode else image.convert(mode)


def _has_colour(pixels: Array) -> bool:
    """A grey picture that was saved in colour has none."""
    step = 1 + max(pixels.shape) // GLANCE
    channels = np.moveaxis(pixels[::step, ::step], -1, 0).copy()
    return bool(np.ptp(channels, axis=0).max() > TINT)


def _check_complete(summary: Array) -> None:
    """Counting the objects of only a part of a picture would be a wrong answer."""
    if summary["fault"] == Fault.TOO_MANY_RUNS:
        raise GsppedError(
            f"at row {summary['rows']}, its open objects fill the front end's store of runs; "
            "it needs a plainer background, or another --threshold or --channel"
        )
    if summary["fault"] == Fault.OVERLOAD:
        raise GsppedError(
            f"at row {summary['rows']}, its objects and their runs fill the board's memory; "
            "raise --min-area, or lower --frame-size"
        )
    if summary["fault"]:
        raise GsppedError("a frame must be at least two pixels wide")
    if summary["surplus"]:
        raise GsppedError(
            f"it has {LIMITS.objects + summary['surplus']:,} objects, and the front end reports "
            f"{LIMITS.objects:,}; raise --min-area"
        )
