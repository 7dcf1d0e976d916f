"""Which object of one frame is which of the next. Distances are in the objects' own lengths."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from gspped.model.formats import Array

from ..detection import Detection
from ..pictures.shapes import Shape
from ..pictures.viewport import Box

MEMORY = 5
"""Frames that are remembered of an object."""
REACH = 1.0
"""How far an object may be from where it was expected."""
ON_COURSE = 0.25
"""An object this near to where it was expected needs no other explanation."""
STILL = 0.1
"""An outline's noise and a camera's shake move an object by less than this."""
GROWTH = 1.6
"""The factor by which a whole object's area may change between frames."""
ALIKE = 0.9
"""The share of a mask that lies on another, to within a pixel, if both show one pose."""
LEAP = 1 / 3
"""The longest step that is looked for, as a share of the view: a label takes three frames."""
DOUBT = 0.05
"""What a step costs for each length: of two that explain a frame equally, the shorter is right."""
TRIED = 8
"""Only so many neighbours are compared, which bounds the work in a crowd."""
EVERYWHERE = -(10**6), -(10**6), 2 * 10**6, 2 * 10**6


@dataclass(eq=False)
class Course:
    """Where one object has been."""

    shape: Shape
    """As it was last seen."""
    label: str | None = None
    """The one that it is counted under."""
    unseen: int = 0
    """Frames since it was last seen."""
    steps: deque[Array] = field(default_factory=lambda: deque(maxlen=MEMORY))
    """Its latest velocities, in pixels a frame."""
    stride: Array = field(default_factory=lambda: np.zeros(2))
    """Its latest velocity that was more than noise."""

    def move(self, shape: Shape) -> None:
        # The centre of a cut object is not the object's.
        if not shape.cut and not self.shape.cut:
            self.steps.append(np.subtract(shape.centre, self.shape.centre) / (self.unseen + 1))
            if np.hypot(*self.velocity) > STILL * length(shape):
                self.stride = self.velocity
        self.shape, self.unseen = shape, 0

    @property
    def velocity(self) -> Array:
        return self.steps[-1] if self.steps else np.zeros(2)

    @property
    def moving(self) -> bool:
        return bool(np.hypot(*sum(self.steps, np.zeros(2))) > STILL * length(self.shape))

    @property
    def travel(self) -> Array:
        """From where it was last seen to where it is expected in the next frame."""
        return self.velocity * (self.unseen + 1) if self.moving else np.zeros(2)

    @property
    def reach(self) -> float:
        """An object that was out of sight must come back where it is expected."""
        return STILL + np.hypot(*self.travel) / length(self.shape) if self.unseen else REACH

    def surprise(self, step: Array) -> float:
        """The cost of supposing this step. A belt may stop, and go on as it went before."""
        lengths = min(np.hypot(*step), np.hypot(*step - self.stride)) / length(self.shape)
        # This cancels what one pair explains: an object that leaps by itself is another object.
        return DOUBT * lengths + (2 * REACH if self.steps and lengths > REACH else 0)

    def admits(self, found: Detection) -> bool:
        """One part may have been swapped for another, unless they look the same."""
        relabelled = self.label and found.answer.label not in (None, self.label)
        swappable = relabelled or (self.unseen and not self.moving)
        return not swappable or alike(self.shape, found.shape)


def length(shape: Shape) -> int:
    return max(shape.box[2:])


def alike(first: Shape, second: Shape) -> bool:
    """Whether two outlines show one thing in one pose, wherever they lie."""
    return all(
        cv2.dilate(other.view(np.uint8), np.ones((3, 3), np.uint8))[one].mean() >= ALIKE
        for one, other in ((first.mask, second.mask), (second.mask, first.mask))
    )


def pairs(courses: Sequence[Course], found: Sequence[Detection], view: Box) -> dict[int, int]:
    """For each detection that continues a course, the index of that course.

    Objects that are on course are paired first. The others may have taken one step together, as on
    a belt that is first seen, starts or stops. What then remains goes to the nearest within reach.
    """
    if not courses or not found:
        return {}
    pairing = _Pairing(courses, found, view)
    own = np.array([course.travel for course in courses])
    travels, foreseen = own.copy(), np.array([bool(course.steps) for course in courses])
    # A newcomer is expected to move as its nearest neighbour has done more than once.
    if guides := [
        n for n, c in enumerate(courses) if len(c.steps) > 1 and not c.unseen and c.moving
    ]:
        _, nearest = _nearest(pairing.old.centres, pairing.old.centres[guides], 1)
        travels[~foreseen] = own[guides][nearest[~foreseen, 0]]
        foreseen[:] = True
    pairing.take(foreseen, travels, ON_COURSE)
    # The velocity of a cut object is not measured, so it may have stopped at the edge.
    pairing.take(pairing.old.cut, np.zeros_like(own), ON_COURSE)
    pairing.take(pairing.recent, pairing.together(travels), REACH)
    pairing.take(pairing.old.free, own, REACH)
    return pairing.made


def _nearest(points: Array, others: Array, count: int) -> tuple[Array, Array]:
    """A row for each point: the distances to its nearest others, and their indices."""
    points, others = points.astype(np.float32), others.astype(np.float32)
    return cv2.batchDistance(points, others, cv2.CV_32F, normType=cv2.NORM_L2, K=count)


class _Side:
    """The shapes of one frame, as columns."""

    def __init__(self, shapes: list[Shape]) -> None:
        self.centres = np.array([shape.centre for shape in shapes])
        self.boxes = np.array([shape.box for shape in shapes])
        self.lengths = self.boxes[:, 2:].max(axis=1)
        self.sizes = np.log([(shape.area, *shape.box[2:]) for shape in shapes])
        self.cut = np.array([shape.cut for shape in shapes])
        self.free = np.ones(len(shapes), bool)

    def unpaired_cost(self, chosen: Array, step: Array, view: Array) -> float:
        """A shape needs no partner if the step takes it to the edge of the view, or beyond."""
        margins = STILL * self.lengths[chosen, None]
        near = self.boxes[chosen, :2] + step - view[:2]
        inside = (near > margins) & (near + self.boxes[chosen, 2:] < view[2:] - margins)
        return float(np.where(inside.all(axis=1), REACH, ON_COURSE).sum())


class _Pairing:
    def __init__(self, courses: Sequence[Course], found: Sequence[Detection], view: Box) -> None:
        self.courses, self.found, self.view = courses, found, np.array(view)
        self.old, self.new = _Side([c.shape for c in courses]), _Side([f.shape for f in found])
        self.reaches = np.array([course.reach for course in courses])
        self.recent = np.array([not course.unseen for course in courses])
        self.made: dict[int, int] = {}

    def take(self, among: Array, travels: Array, reach: float) -> None:
        """Make the cheapest pairs first."""
        olds = np.flatnonzero(among & self.old.free)
        if not len(olds):
            return
        news, costs = self.costs(olds, travels, reach)
        possible = np.isfinite(costs)
        for row, column in np.argwhere(possible)[np.argsort(costs[possible])].tolist():
            old, new = int(olds[row]), int(news[row, column])
            if (
                self.old.free[old]
                and self.new.free[new]
                and self.courses[old].admits(self.found[new])
            ):
                self.made[new] = old
                self.old.free[old] = self.new.free[new] = False

    def costs(self, olds: Array, travels: Array, reach: float) -> tuple[Array, Array]:
        """A row for each of these courses: its nearest shapes, and how badly each of them fits."""
        old, new, rows = self.old, self.new, olds[:, None]
        gaps, news = _nearest((old.centres + travels)[olds], new.centres, TRIED)
        cut = old.cut[rows] | new.cut[news]
        lengths = old.lengths[rows], new.lengths[news]
        gaps /= np.where(cut, np.maximum(*lengths), np.minimum(*lengths))
        changes = new.sizes[news] - old.sizes[rows]
        possible = new.free[news] & (gaps <= np.minimum(reach, self.reaches[rows]))
        # A cut object may be smaller than the whole one, but not larger.
        possible &= old.cut[rows] | (changes[..., 0] <= np.log(GROWTH))
        possible &= new.cut[news] | (changes[..., 0] >= -np.log(GROWTH))
        costs = gaps + np.where(cut, ON_COURSE, np.abs(changes).sum(axis=2))
        return news, np.where(possible, costs, np.inf)

    def together(self, travels: Array) -> Array:
        """One step for all, if it explains the unpaired whole objects better than `travels` do."""
        old, new = self.old, self.new
        olds = np.flatnonzero(old.free & ~old.cut & self.recent)
        news = np.flatnonzero(new.free & ~new.cut)
        if not len(olds) or not len(news):
            return travels
        least = self.misfit(olds, news, travels)
        for index in olds[:: -(-len(olds) // TRIED)].tolist():
            steps = new.centres[news] - old.centres[index]
            steps = steps[(abs(steps) <= LEAP * self.view[2:]).all(axis=1)]
            for step in steps[np.argsort(np.hypot(*steps.T))[:TRIED]]:
                if (cost := self.courses[index].surprise(step)) < least:
                    common = np.broadcast_to(step, travels.shape)
                    if (cost := cost + self.misfit(olds, news, common)) < least:
                        travels, least = common, cost
        return travels

    def misfit(self, olds: Array, news: Array, travels: Array) -> float:
        """The cost of the pairs that these travels give, and of the shapes that they leave over."""
        near, costs = self.costs(olds, travels, REACH)
        least = costs.min(axis=1)
        paired = np.isfinite(least)
        partners = near[np.arange(len(olds)), costs.argmin(axis=1)][paired]
        step = np.median(travels[olds], axis=0)
        return (
            float(least[paired].sum())
            + self.old.unpaired_cost(olds[~paired], step, self.view)
            + self.new.unpaired_cost(np.setdiff1d(news, partners), -step, self.view)
        )
