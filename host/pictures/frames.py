"""A picture as a frame for the FPGA's front end, and what that finds in it as shapes."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import AREA, LIMITS, Fault, Settings
from gspped.model.frames.otsu import otsu
from gspped.model.frames.reports import FrontEnd

from .levels import border
from .shapes import CHANNELS, Search, Shape


@dataclass(frozen=True, eq=False)
class Placed(Shape):
    """The front end measures the box and the area, but not the centre of mass."""

    pixels: int = 0

    @property
    def area(self) -> int:
        return self.pixels

    @property
    def centre(self) -> tuple[float, float]:
        left, top, width, height = self.box
        return left + (width - 1) / 2, top + (height - 1) / 2


class Frame:
    """One channel of a picture, shrunk to fit `search.frame_size`, and the settings for it.

    The automatic threshold is the one that a camera would have led to, had it shown this before.
    """

    def __init__(self, pixels: Array, search: Search) -> None:
        part, *origin = search.crop(pixels)
        image = _channel(part * np.uint8(255) if part.max() <= 1 else part, search.channel)
        whole = image.size
        image.thumbnail(search.frame_size, Image.Resampling.BOX, reducing_gap=None)
        self.levels = np.asarray(image)
        self._origin, self._scales = np.array(origin), np.divide(whole, image.size)

        threshold = otsu(self.levels) if search.threshold is None else int(search.threshold)
        dark = search.polarity == "dark"
        if threshold is None:
            # Nothing stands out, and nothing is above this.
            threshold, dark = 255, False
        elif search.polarity == "auto" and part.dtype != bool:
            dark = bool(border(self.levels > threshold).mean() > 0.5)
        each = self._scales.prod()
        greatest = np.inf if search.max_area is None else search.max_area
        self.settings = Settings(
            *image.size,
            least=int(min(np.ceil(search.least_area(pixels, each) / each), AREA.high)),
            greatest=int(min(greatest / each, AREA.high)),
            threshold=threshold,
            dark=dark,
        )

    def shapes(self, places: Array, summary: Array, masks: Array | None = None) -> list[Shape]:
        """In the picture's own pixels. Without `masks`, the `places` are whole reports, and a
        shape's silhouette is its box."""
        _check_complete(summary[0])
        shapes: list[Shape] = []
        for index, place in enumerate(places):
            corner, size = np.array(place[["left", "top", "width", "height"]].item()).reshape(2, 2)
            near, far = (
                np.rint(point * self._scales).astype(int) for point in (corner, corner + size)
            )
            box = (*(self._origin + near).tolist(), *(far - near).tolist())
            if masks is None or place["cut"]:
                silhouette = np.ones(size[::-1], bool)
            else:
                rows, columns = masks[index].nonzero()
                silhouette = masks[index, : rows.max() + 1, : columns.max() + 1].copy()
            area = round(place["area"] * self._scales.prod())
            report = place if masks is None else None
            shapes.append(Placed(silhouette, box, bool(place["cut"]), report=report, pixels=area))
        return shapes

    def found(self, device: FrontEnd | None = None) -> list[Shape]:
        """A `device` gives each shape its report, and keeps the mask to itself. Without one, the
        golden model gives the masks that the FPGA would classify."""
        if device:
            return self.shapes(*device(self.levels, self.settings))
        places, masks, summary = Finder()(self.levels, self.settings)
        return self.shapes(places, summary, masks)


def _channel(pixels: Array, name: str) -> Image.Image:
    if name == "luma" and pixels.shape[2] > 1:
        return Image.fromarray(pixels).convert("L")
    return Image.fromarray(pixels[..., CHANNELS.index(name) - 1 if pixels.shape[2] > 1 else 0])


def _check_complete(summary: Array) -> None:
    """Counting the objects of only a part of a picture would be a wrong answer."""
    if summary["fault"] == Fault.TOO_MANY_RUNS:
        raise GsppedError(
            f"its first {summary['rows']} rows already fill the front end's {LIMITS.runs:,} runs; "
            "it needs a plainer background, or another --threshold or --channel"
        )
    if summary["fault"]:
        raise GsppedError("a frame must be at least two pixels wide")
    if summary["surplus"]:
        raise GsppedError(
            f"it has {LIMITS.objects + summary['surplus']:,} objects, and the front end reports "
            f"{LIMITS.objects:,}; raise --min-area"
        )
