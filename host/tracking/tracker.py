"""Objects from frame to frame: a steady label for each, the counts, and what they teach."""

from collections import Counter, deque
from dataclasses import dataclass, field

import cv2
import numpy as np

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from ..detection import Detection
from ..pictures.shapes import Search
from ..pictures.viewport import Box
from ..recogniser import Recogniser
from .motion import EVERYWHERE, MEMORY, Course, pairs

VOTES = 3
"""Frames that show that an object is there, or that one which lay still has been taken away."""
LESSON = 32
"""Successive masks of a track that are learnt from at once."""
Point = tuple[float, float]
Line = tuple[float, float, float, float]
"""The x and y of one end, then of the other."""


@dataclass(eq=False)
class Track(Course):
    number: int = 0
    absent: int = 0
    """Frames since it was last seen that have shown its place without it."""
    votes: deque[str | None] = field(default_factory=lambda: deque(maxlen=MEMORY))
    crossed: bool = False
    counted: bool = False
    masks: list[Array] = field(default_factory=list)

    @property
    def steady(self) -> str | None:
        """The label of its last frame, if enough frames agree and none gives another."""
        labels = [label for label in self.votes if label is not None]
        return self.votes[-1] if len(labels) >= VOTES and len(set(labels)) == 1 else None

    @property
    def gone(self) -> bool:
        if self.shape.cut:
            return self.unseen > 0
        return self.unseen > MEMORY if self.moving else self.absent >= VOTES


class Tracker:
    """Takes each frame's detections in turn, and returns them with tracks and steady labels.

    It may withhold a label, but never gives one. With a `learner`, that recogniser's model grows
    by the online extension as the frames pass. With a `line`, only what crosses it is counted.
    """

    def __init__(self, learner: Recogniser | None = None, line: Line | None = None) -> None:
        self.learner, self.line = learner, line
        self.tracks: list[Track] = []
        self.started = 0
        self.counts: Counter[str] = Counter()
        """Parts by their steady label. A count never falls."""

    def check_line(self, view: Box) -> None:
        """A line that nothing can cross would count nothing, without a word."""
        if self.line:
            x1, y1, x2, y2 = map(round, self.line)
            if not cv2.clipLine(view, (x1, y1), (x2, y2))[0]:
                searched = "{2}x{3} pixels at {0},{1}".format(*view)
                raise GsppedError(f"the line lies outside the {searched} that are searched")

    def follow(self, detections: list[Detection], view: Box = EVERYWHERE) -> list[Detection]:
        """`view` is the part of the frame that was searched. It shows where objects can enter."""
        known = {new: self.tracks[old] for new, old in pairs(self.tracks, detections, view).items()}
        nameless = [each.shape for each in detections if not each.answer.label]
        for track in set(self.tracks) - set(known.values()):
            # A hand, or a part that touches it, makes one nameless object with it.
            hidden = (track.shape.share_on(shape) > 1 / 2 for shape in nameless)
            if track.absent or not track.label or not any(hidden):
                track.absent += 1
            track.unseen += 1
            track.votes.append(None)
        followed = []
        for index, found in enumerate(detections):
            if index in known:
                followed.append(self._advance(known[index], found))
            else:
                followed.append(self._start(found))
        for track in self.tracks:
            # The extension trusts a frame for its neighbours, so a gap ends the lesson.
            if track.unseen or track.shape.cut:
                self._learn(track, keep=0)
            elif len(track.masks) >= LESSON:
                self._learn(track, keep=2)
        self.tracks = [track for track in self.tracks if not track.gone]
        return followed

    def finish(self) -> None:
        """Learn from the frames that are still in hand."""
        for track in self.tracks:
            self._learn(track, keep=0)

    def _start(self, found: Detection) -> Detection:
        self.started += 1
        self.tracks.append(Track(found.shape, number=self.started))
        return self._vote(self.tracks[-1], found)

    def _advance(self, track: Track, found: Detection) -> Detection:
        if self.line and _crosses(track.shape.centre, found.shape.centre, self.line):
            track.crossed = True
            # The frame before may have been its last whole one.
            self._count(track)
        track.move(found.shape)
        track.absent = 0
        return self._vote(track, found)

    def _vote(self, track: Track, found: Detection) -> Detection:
        shape, answer = found.shape, found.answer
        track.votes.append(answer.label)
        if self.learner and not shape.cut:
            track.masks.append(shape.mask)
        if label := track.steady:
            if track.label not in (None, label):
                # A part does not change its class, so another has taken its place.
                self.started += 1
                track.number, track.crossed = self.started, track.crossed and not track.counted
                track.counted = False
            track.label = label
            self._count(track)
        elif answer.label is not None:
            answer = answer.withheld("unsteady")
        return Detection(shape, answer, track.number)

    def _count(self, track: Track) -> None:
        if (label := track.steady) and not track.counted and (track.crossed or not self.line):
            self.counts[label] += 1
            track.counted = True

    def _learn(self, track: Track, keep: int) -> None:
        if self.learner and len(track.masks) > 2:
            from gspped.model.training.extend import extend

            model = extend(self.learner.model, np.array(track.masks))
            if model is not self.learner.model:
                self.learner.use(model)
        del track.masks[: len(track.masks) - keep]


def view_of(pixels: Array, search: Search) -> Box:
    part, left, top = search.crop(pixels)
    return left, top, part.shape[1], part.shape[0]


def _crosses(start: Point, end: Point, line: Line) -> bool:
    """Whether each of the two segments has its ends on different sides of the other."""

    def side(a: Point, b: Point, point: Point) -> float:
        return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])

    one, other = line[:2], line[2:]
    # A centre exactly on the line belongs to one side, so that a step onto it and off it is one.
    changes_sides = (side(one, other, start) > 0) != (side(one, other, end) > 0)
    return changes_sides and side(start, end, one) * side(start, end, other) <= 0
