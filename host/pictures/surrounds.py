"""Frames, margins and cards around a shape, which must not be taken for a rectangular plate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from .dust import SPECK
from .levels import border
from .pieces import Pieces
from .shapes import LEAST_AREA, Box, Search, Shape
from .silhouettes import AMBIGUOUS, FAINT, LUMA

LEAST_SHARE = 1 / 16
"""Of the picture. A smaller rectangle is one of the parts in a scene."""
RECTANGLE = 0.92
"""The share of its tightest box that a rectangle fills, with rounded corners or an axis's ticks.
An octagon fills 0.83."""
ANGLES = np.radians(np.arange(0, 180, 2))
AXES = np.array([np.cos(ANGLES), np.sin(ANGLES)], np.float32)
"""The directions in which a box is tried. One that is a degree off is only 3.5% larger."""
UPRIGHT = 0.85
"""An upright box covers this share of a rectangle that is not tilted, whatever its corners."""
LETTERING = 0.15
"""A figure's title, scales and colour bar have less than this share of its area."""
LINE, LINE_SHARE = 3, 0.01
"""A margin within so many pixels, or this share of the picture, is a line drawn around it."""
SOFT_EDGE = 8
"""Lines that blur or JPEG may colour along a rectangle's sides."""
CLEAR, GRAIN = 3 * FAINT, 6
"""A mark stands out by CLEAR levels, and by GRAIN times the unevenness of what it lies on."""
SAMPLES = 5000
"""Pixels that are enough for a median, or for the form of a hole."""
SMALLEST, SCRATCH = 16, 0.003
"""A mark within SMALLEST pixels is noise. In a photograph, one within the share SCRATCH of the
rectangle is a scratch or a glint."""
SEEN_THROUGH = 0.2
"""A hole has the margin's colour, within this share of its contrast with the plate."""
FULL, EVEN = 0.93, 0.92
"""Drilled and punched holes are round, oblong or square. Such a hole has the share FULL of the
ellipse with the same moments (a square 0.95, a triangle 0.83), and after half a turn it covers
the share EVEN of itself, even with a flat or a keyway."""
Window = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class _Face:
    """The largest upright box on a rectangle, and the marks that stand out on it."""

    window: Window
    upright: bool
    is_drawn: bool
    """Whether it lacks a camera's noise."""
    colour: Array
    pixels: Array
    marks: Pieces

    @classmethod
    def of(cls, pixels: Array, piece: Array, rectangle: Array, polarity: str) -> _Face:
        """The `rectangle` is the `piece` with its holes filled."""
        down, across = (np.flatnonzero(rectangle.any(axis=axis)) for axis in (1, 0))
        box = slice(down[0], down[-1] + 1), slice(across[0], across[-1] + 1)
        rows, columns = _within(box, _trimmed(~rectangle[box], 0, len(down) + len(across)))
        upright = rectangle[rows, columns].size > UPRIGHT * np.count_nonzero(rectangle)
        own = pixels[piece]
        own = own[:: 1 + len(own) // SAMPLES]
        colour = np.median(own, axis=0).astype(np.int16)
        grain = np.median(np.abs(own - colour).max(axis=1))
        change = pixels[rows, columns] - colour
        contrast = np.abs(change).max(axis=2)
        inner = _trimmed(contrast > FAINT + GRAIN * grain, 0.5, 4 * SOFT_EDGE)
        marked = contrast[inner] > max(CLEAR, GRAIN * grain, contrast[inner].max() / 2)
        if polarity != "auto":
            marked &= (change[inner].sum(axis=2) > 0) == (polarity == "light")
        window = _within((rows, columns), inner)
        return cls(
            window, bool(upright), bool(grain == 0), colour, pixels[window], Pieces.of(marked)
        )

    @cached_property
    def sizeable(self) -> Array:
        areas = self.marks.areas
        least = SMALLEST if self.is_drawn else SCRATCH * np.prod(self.marks.size)
        return areas > max(least, SPECK * areas.max(initial=0))

    @cached_property
    def whole(self) -> Array:
        """The marks that lie on it. One that reaches a side may be a notch, or uneven light."""
        return self.sizeable & self.marks.enclosed


def is_card(pixels: Array, opaque: Array) -> bool:
    """Whether what transparency leaves is a rectangle with something painted on it."""
    if (rectangle := _rectangle(Pieces.of(opaque))) is None:
        return False
    face = _Face.of(pixels, *rectangle, "auto")
    return bool(opaque[face.window].all() and face.whole.any())


def opening(pixels: Array, shapes: list[Shape], search: Search) -> Box | None:
    """The region inside the frame or on the card, if the largest of the shapes is one."""
    part = search.crop(pixels)[0]
    shape = max(shapes, key=lambda shape: shape.box[2] * shape.box[3], default=None)
    if not shape or shape.cut or shape.box[2] * shape.box[3] < LEAST_SHARE * part[..., 0].size:
        return None
    if (rectangle := _rectangle(shape.pieces)) is None:
        return None
    suspect = _Suspect(pixels, part, shape, shapes, *rectangle, search.polarity)
    face = suspect.as_frame() or suspect.as_card()
    if face and face.pixels.shape == part.shape:
        raise GsppedError(AMBIGUOUS)
    return suspect.region(face) if face else None


class _Suspect:
    """A large rectangle among the `shapes` in the searched `part` of a picture."""

    def __init__(
        self,
        pixels: Array,
        part: Array,
        shape: Shape,
        shapes: list[Shape],
        piece: Array,
        solid: Array,
        polarity: str,
    ) -> None:
        self.part, self.shape, self.piece, self.solid = part, shape, piece, solid
        left, top, width, height = shape.box
        self.step = step = width // piece.shape[1]
        seen = pixels[top + step // 2 : top + height : step, left + step // 2 : left + width : step]
        # Transparency leaves no doubt which side is the shape.
        self.seen = seen * np.uint8(255) if seen.dtype == bool else seen
        self.polarity = "light" if seen.dtype == bool else polarity

        outside = [other.area for other in shapes if not _holds(shape.box, other.box)]
        beside = np.count_nonzero(shape.silhouette & ~solid) + sum(outside) / step**2
        self.alone = beside < LETTERING * np.count_nonzero(solid)
        self.holds_objects = len(shapes) > 1 + len(outside)
        spans = step * np.array([np.count_nonzero(solid.any(axis=axis)) for axis in (1, 0)])
        self.margins = (part.shape[:2] - spans) / 2

    def region(self, face: _Face) -> Box:
        (left, top, *_), (rows, columns), step = self.shape.box, face.window, self.step
        size = step * (columns.stop - columns.start), step * (rows.stop - rows.start)
        return left + step * columns.start, top + step * rows.start, *size

    def as_frame(self) -> _Face | None:
        """No part has a loose piece in a rectangular hole, so that is a frame."""
        if not self.alone or not (hole := _rectangle(Pieces.of(self.solid & ~self.piece))):
            return None
        face = _Face.of(self.seen, *hole, self.polarity)
        # In a photograph, a mark that was not found as an object is the shadow of the hole's wall.
        loose = face.is_drawn or self.holds_objects or len(self.shape.pieces.areas) > 1
        return face if face.upright and face.whole.any() and loose else None

    def as_card(self) -> _Face | None:
        """A card has marks that are not a plate's holes. It is an error if they may be either."""
        if self.polarity != "auto" and self.part.dtype != bool and not self.margins.any():
            self._check_polarity()
        face = _Face.of(self.seen, self.piece, self.solid, self.polarity)
        line = max(LINE, LINE_SHARE * max(self.part.shape))
        lined = 0 < self.margins.min() <= self.margins.max() <= line
        marks = face.sizeable if lined else face.whole
        if not marks.any():
            return None
        rim = border(self.part)
        margin = np.median(rim, axis=0)
        ink = np.median(face.pixels[face.marks.drawn(marks)], axis=0)
        painted = np.abs(ink - margin).max() > SEEN_THROUGH * np.abs(ink - face.colour).max()
        # A third colour counts where a program drew it: a photographed hole may be in the shade.
        composed = lined or (painted and (face.is_drawn or np.median(abs(rim - margin)) == 0))
        if _are_holes(face.marks, marks):
            doubtful = composed and marks.sum() == 1
        elif composed and self.alone and face.upright and face.whole.any():
            return face
        else:
            # A card in a photograph lies at any angle, but no program tilts a margin.
            doubtful = face.upright or painted or not face.is_drawn
        if not doubtful or self.polarity != "auto":
            return None
        tone = "light" if np.sum((face.colour - margin) * LUMA) > 0 else "dark"
        raise GsppedError(
            "cannot tell a shape in a frame or on a card from a plate with a cut-out; use --region "
            f"{','.join(map(str, self.region(face)))} for the shape, "
            f"or --polarity {tone} for the plate"
        )

    def _check_polarity(self) -> None:
        """A model's polarity, applied to a picture of the other, makes a plate of the ground."""
        face = _Face.of(self.seen, self.piece, self.solid, "auto")
        if face.whole.any() and not _are_holes(face.marks, face.whole):
            raise GsppedError(
                f"its background is {self.polarity}, as the shapes are meant to be; use --polarity "
                "auto, or --objects one for a plate that fills the picture"
            )


def _rectangle(pieces: Pieces) -> tuple[Array, Array] | None:
    """The piece with the largest box, as it is and filled in, if its outline is a rectangle."""
    if not len(pieces.areas):
        return None
    number = int(pieces.boxed.argmax()) if len(pieces.areas) > 1 else 0
    own = pieces.numbers == number
    rows, starts, ends = pieces.rows[own], pieces.starts[own], pieces.ends[own]
    firsts = rows.searchsorted(np.arange(rows[0], rows[-1] + 2))
    rows, starts, ends = rows[firsts[:-1]], starts[firsts[:-1]], ends[firsts[1:] - 1]
    along = np.array([[starts, ends - 1], [rows, rows]], np.float32).reshape(2, -1).T @ AXES
    widths, heights = (along.max(axis=0) - along.min(axis=0) + 1).reshape(2, -1)
    if (ends - starts).sum() < RECTANGLE * (widths * heights).min():
        return None
    filled = Pieces(pieces.size, rows, starts, ends, np.zeros_like(rows))
    return pieces.drawn(number), filled.drawn(0)


def _trimmed(unwanted: Array, share: float, most: int) -> Window:
    """Cuts off up to `most` lines, the worst first, until no side has over `share` unwanted."""
    sides = [0, unwanted.shape[0], 0, unwanted.shape[1]]
    for _ in range(most):
        box = unwanted[sides[0] : sides[1], sides[2] : sides[3]]
        shares = [np.count_nonzero(line) / len(line) for line in (*box[[0, -1]], *box.T[[0, -1]])]
        if max(shares) <= share or min(box.shape) == 1:
            break
        worst = shares.index(max(shares))
        sides[worst] += -1 if worst % 2 else 1
    return slice(*sides[:2]), slice(*sides[2:])


def _within(outer: Window, inner: Window) -> Window:
    starts = (int(side.start) for side in outer)
    rows, columns = (slice(at + s.start, at + s.stop) for at, s in zip(starts, inner, strict=True))
    return rows, columns


def _holds(outer: Box, inner: Box) -> bool:
    return all(0 <= inner[k] - outer[k] <= outer[k + 2] - inner[k + 2] for k in (0, 1))


def _are_holes(marks: Pieces, chosen: Array) -> bool:
    """Whether most of the chosen marks have the form of a drilled or punched hole."""
    plain = 0
    for number in np.flatnonzero(chosen):
        own = marks.numbers == number
        plain += _is_plain(marks.rows[own], marks.starts[own], marks.ends[own])
    return bool(2 * plain > chosen.sum())


def _is_plain(rows: Array, starts: Array, ends: Array) -> bool:
    step = 1 + int(np.sqrt((ends - starts).sum() / SAMPLES))
    rows, starts, ends = (each[rows % step == 0] // step for each in (rows, starts, ends))
    lengths = ends - starts
    columns = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
    points = np.array([columns, rows.repeat(lengths)])
    if len(columns) < LEAST_AREA:
        # Too coarse to have any other form.
        return True
    # Each pixel is a square, with a spread of its own.
    ellipse = 4 * np.pi * np.sqrt(np.linalg.det(np.cov(points, bias=True) + np.eye(2) / 12))
    turned = np.rint(2 * points.mean(axis=1, keepdims=True)) - points
    covered = np.isin([1, 1j] @ turned, [1, 1j] @ points)
    # Rounding the turn to whole pixels may shift it by half of one.
    return bool(len(columns) > FULL * ellipse and covered.mean() > EVEN - 0.5 / len(columns) ** 0.5)
