"""What to look for in a picture, and what is found there."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import index
from typing import Any

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.frames.formats import LARGEST
from gspped.model.mask import fit
from gspped.model.trained import Model

from .pieces import Pieces
from .viewport import UNBOUNDED, Box, Viewport

POLARITIES = "auto", "light", "dark"
"""Whether the shape is lighter or darker than its background."""
OBJECTS = "auto", "one", "many"
CHANNELS = "auto", "colour", "luma", "red", "green", "blue"
FRAME_SIZE = 1280, 720
LEAST_SHARE = 5e-5
LEAST_AREA = 50
"""Unless the user says otherwise, what is below either is dust."""
REMEMBERED = "polarity", "threshold", "whole_frames", "channel", "frame_size"
"""What a model keeps: these describe the parts, the light and the camera. The other options
describe one picture's layout and size, and would silently hide the parts in another."""
SAMPLES = 1000
"""Cells of a silhouette that are enough to tell where it lies."""


@dataclass(frozen=True)
class Search:
    """How to find shapes in a picture. None leaves the choice to the picture."""

    polarity: str = "auto"
    objects: str = "auto"
    threshold: float | None = None
    """Levels by which an object in a photograph differs from the background, at least. With
    `whole_frames`, the level between the two."""
    region: Box | None = None
    min_area: float | None = None
    max_area: float | None = None
    whole_frames: bool = False
    """Find the objects as the FPGA's front end does: in one `channel`, shrunk to `frame_size`."""
    channel: str = "auto"
    frame_size: tuple[int, int] = FRAME_SIZE
    patterns: bool = False
    """The picture is busy. `detect` looks for taught shapes in it, and `extract` cuts one out."""

    @classmethod
    def of(cls, search: Search | str) -> Search:
        """From itself, or from just a polarity."""
        return cls(search) if isinstance(search, str) else search

    @classmethod
    def for_model(cls, model: Model, **changes: Any) -> Search:
        """As the model's own pictures were read, except for the `changes`."""
        return cls.recalled(model.options.reading, **changes)

    @classmethod
    def recalled(cls, reading: dict[str, Any], **changes: Any) -> Search:
        """The reverse of `remembered`."""
        try:
            if reading.keys() - REMEMBERED:
                raise ValueError("no model remembers these")
            taught = cls(**reading)
        except (TypeError, ValueError, GsppedError) as error:
            raise GsppedError(
                f"the model cannot read pictures with the options {reading}; train it again"
            ) from error
        if changes.get("whole_frames", taught.whole_frames) != taught.whole_frames:
            # The threshold means something else there, and the rest belongs to whole frames.
            taught = cls(taught.polarity)
        if changes.get("patterns"):
            # How a pattern was cut out for teaching says nothing about where it is printed.
            taught = cls()
        return replace(taught, **changes)

    @property
    def remembered(self) -> dict[str, Any]:
        """For `Options.reading`: what a model keeps of this, where it is not the default."""
        values = {name: getattr(self, name) for name in REMEMBERED}
        return {name: value for name, value in values.items() if value != getattr(Search, name)}

    def __post_init__(self) -> None:
        # JSON delivers a list.
        width, height = map(index, self.frame_size)
        object.__setattr__(self, "frame_size", (width, height))
        named = {"polarity": POLARITIES, "objects": OBJECTS, "channel": CHANNELS}
        for name, choices in named.items():
            if getattr(self, name) not in choices:
                raise GsppedError(f"--{name} must be one of {', '.join(choices)}")
        if self.threshold is not None and not 0 < self.threshold < 255:
            raise GsppedError(f"the threshold must lie between 0 and 255, not {self.threshold:g}")
        if self.region and (min(self.region[:2]) < 0 or min(self.region[2:]) < 1):
            raise GsppedError("the region needs a corner inside the picture, a width and a height")
        if not 0 <= (self.min_area or 0) <= (np.inf if self.max_area is None else self.max_area):
            raise GsppedError("the least area must lie between zero and the greatest area")
        if not 2 <= min(self.frame_size) <= max(self.frame_size) <= LARGEST:
            raise GsppedError(f"each side of a frame must be 2 to {LARGEST} pixels")
        if not self.whole_frames and (self.channel, self.frame_size) != ("auto", FRAME_SIZE):
            raise GsppedError("--channel and --frame-size need --whole-frames")
        if self.channel == "colour" and self.polarity != "auto":
            raise GsppedError("--channel colour finds light and dark parts, so drop --polarity")
        if self.patterns and (self.whole_frames or self.threshold is not None):
            raise GsppedError("--patterns tries every threshold itself, and only on the host")

    def least_area(self, pixels: Array, grain: float = 1) -> float:
        """`grain` is the area of one of the pixels that are searched."""
        if self.min_area is not None:
            return self.min_area
        return max(LEAST_AREA * grain, LEAST_SHARE * pixels.shape[0] * pixels.shape[1])

    def crop(self, pixels: Array) -> tuple[Array, int, int]:
        """The part of a picture to search, with its left and top."""
        if not self.region:
            return pixels, 0, 0
        left, top, width, height = self.region
        part = pixels[top : top + height, left : left + width]
        if not part.size:
            size = f"{pixels.shape[1]}x{pixels.shape[0]}"
            raise GsppedError(f"the region lies outside the picture, which is {size}")
        return part, left, top

    def chosen(self, shapes: Iterable[Shape]) -> list[Shape]:
        """Those that are not too large, from top to bottom."""
        greatest = np.inf if self.max_area is None else self.max_area
        return sorted((s for s in shapes if s.area <= greatest), key=lambda s: s.box[1::-1])


@dataclass(frozen=True, eq=False)
class Shape:
    """One object. Positions and the area are in pixels of the upright picture."""

    silhouette: Array
    """Covers the box, perhaps with fewer pixels."""
    box: Box
    cut: bool = False
    """Whether it reaches the edge of the frame or region, so that a part may be missing."""
    parts: int = 1
    """Above one for a silhouette whose detached parts are alike enough to be separate objects."""
    specks: int = 0
    """How many stray pieces were taken out of the silhouette."""
    dust: bool = False
    """Whether it is too small to be one of the parts that its picture is meant to show."""
    others: Callable[[], Iterable[Array]] = tuple
    """Gives silhouettes by other outlines that a photograph allows as well."""
    report: Array | None = None
    """The record of a device that has found it in a whole frame, and has named it too."""
    unmended: Array | None = None
    """If cracks have been closed: the silhouette with them, and without its blurred rim."""
    layers: Callable[[], Iterable[Shape]] = tuple
    """Gives its pale and its strong parts, if it plainly has two tones."""
    viewport: Viewport = UNBOUNDED

    def __getstate__(self) -> dict[str, object]:
        # These hold the whole picture, and serve only while the objects are being read.
        return vars(self) | {"others": tuple, "layers": tuple, "viewport": UNBOUNDED}

    @property
    def usable(self) -> bool:
        return not self.cut and not self.dust

    @property
    def crisp(self) -> Array:
        return self.silhouette if self.unmended is None else self.unmended

    @property
    def grain(self) -> Array:
        """The width and height of a cell of its silhouette, in pixels."""
        return np.divide(self.box[2:], self.silhouette.shape[::-1])

    def share_on(self, other: Shape) -> float:
        """How much of it lies on the other shape, from 0 to 1."""
        x, y = np.floor((self._points - other.box[:2]) / other.grain).astype(int).T
        height, width = other.silhouette.shape
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return np.count_nonzero(other.silhouette[y[inside], x[inside]]) / len(x)

    @cached_property
    def _points(self) -> Array:
        cells = np.flatnonzero(self.silhouette)
        y, x = np.divmod(cells[:: 1 + len(cells) // SAMPLES], self.silhouette.shape[1])
        return (np.column_stack([x, y]) + 0.5) * self.grain + self.box[:2]

    @cached_property
    def mask(self) -> Array:
        return fit(self.silhouette)

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(self.silhouette)

    @cached_property
    def area(self) -> int:
        share = np.count_nonzero(self.silhouette) / self.silhouette.size
        return round(share * self.box[2] * self.box[3])

    @cached_property
    def centre(self) -> tuple[float, float]:
        """The centre of mass, where the middle of the first pixel is (0, 0)."""
        left, top, width, height = self.box
        across, down = _balance(self.silhouette), _balance(self.silhouette.T)
        return left + width * across - 0.5, top + height * down - 0.5


def _balance(silhouette: Array) -> float:
    """How far along the rows the centre of mass lies, from 0 to 1."""
    weights = silhouette.sum(axis=0, dtype=np.int32)
    return float(weights @ (np.arange(len(weights)) + 0.5) / weights.sum()) / len(weights)
