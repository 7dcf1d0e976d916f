"""Objects from frame to frame: who is who, a steady label for each, and what they teach."""

from collections import Counter, deque
from dataclasses import dataclass, field, replace

import numpy as np

from gspped.model.formats import Array

from .detection import Detection, is_near_miss, withheld
from .pictures.shapes import Shape
from .recogniser import Recogniser

MEMORY = 5
"""Frames that vote on a label, and that an object may stay out of sight."""
VOTES = 3
REACH = 1.0
"""How far an object may be from where it was expected, in its own lengths."""
GROWTH = 1.6
"""The factor by which a whole object's area may change between frames."""
LESSON = 32
"""Successive masks of a track that are learnt from at once."""


@dataclass(eq=False)
class Track:
    number: int
    shape: Shape
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    unseen: int = 0
    votes: deque[str | None] = field(default_factory=lambda: deque(maxlen=MEMORY))
    label: str | None = None
    """The last steady one, under which it is counted."""
    masks: list[Array] = field(default_factory=list)


class Tracker:
    """Takes each frame's detections in turn, and returns them with tracks and steady labels.

    With a `learner`, that recogniser's model grows by the online extension as the frames pass.
    """

    def __init__(self, learner: Recogniser | None = None) -> None:
        self.learner = learner
        self.tracks: list[Track] = []
        self.started = 0
        self.counts: Counter[str] = Counter()
        """Tracks by their steady label."""

    def follow(self, detections: list[Detection]) -> list[Detection]:
        known = self.pairs([found.shape for found in detections])
        for track in set(self.tracks) - set(known.values()):
            track.unseen += 1
            track.votes.append(None)
        followed = []
        for index, found in enumerate(detections):
            if index not in known:
                self.started += 1
                known[index] = Track(self.started, found.shape)
                self.tracks.append(known[index])
            followed.append(self._advance(known[index], found))
        for track in self.tracks:
            # The extension trusts a frame for its neighbours, so a gap ends the lesson.
            if track.unseen or track.shape.cut:
                self._learn(track, keep=0)
            elif len(track.masks) >= LESSON:
                self._learn(track, keep=2)
        self.tracks = [track for track in self.tracks if track.unseen <= MEMORY]
        return followed

    def finish(self) -> None:
        """Learn from the frames that are still in hand."""
        for track in self.tracks:
            self._learn(track, keep=0)

    def pairs(self, shapes: list[Shape]) -> dict[int, Track]:
        """The track that each shape continues, if any; the nearest pairs are made first."""
        if not shapes or not self.tracks:
            return {}
        old = [track.shape for track in self.tracks]
        expected = np.array([t.shape.centre + t.velocity * (t.unseen + 1) for t in self.tracks])
        gaps = np.linalg.norm(np.array([s.centre for s in shapes])[:, None] - expected, axis=2)
        (length, area, cut), (old_length, old_area, old_cut) = (
            np.array([(max(s.box[2:]), s.area, s.cut) for s in side]).T for side in (shapes, old)
        )
        growth = np.abs(np.log(area[:, None] / old_area))
        costs = gaps / np.minimum(length[:, None], old_length)
        possible = (costs <= REACH) & ((growth <= np.log(GROWTH)) | (cut[:, None] + old_cut > 0))
        pairs: dict[int, Track] = {}
        taken = set()
        for new, index in np.argwhere(possible)[np.argsort((costs + growth)[possible])].tolist():
            if new not in pairs and index not in taken:
                pairs[new] = self.tracks[index]
                taken.add(index)
        return pairs

    def _advance(self, track: Track, found: Detection) -> Detection:
        shape, answer = found.shape, found.answer
        track.velocity = np.subtract(shape.centre, track.shape.centre) / (track.unseen + 1)
        track.shape, track.unseen = shape, 0
        track.votes.append(answer.label)
        if self.learner and not shape.cut:
            track.masks.append(shape.mask)

        votes = Counter(label for label in track.votes if label is not None)
        # One vote for another class is enough to withhold a label.
        if len(votes) == 1 and votes.total() >= VOTES and not shape.cut:
            (label,) = votes
            if track.label != label:
                self.counts += Counter([label])
                self.counts -= Counter([track.label] if track.label else [])
                track.label = label
            # Anything further off may be another object that has taken this one's place.
            if is_near_miss(answer):
                answer = replace(answer, label=label, verdict="held")
        elif answer.label is not None:
            answer = withheld(answer, "unsteady")
        return Detection(shape, answer, track.number)

    def _learn(self, track: Track, keep: int) -> None:
        if self.learner and len(track.masks) > 2:
            from gspped.model.training.extend import extend

            model = extend(self.learner.model, np.array(track.masks))
            if model is not self.learner.model:
                self.learner.use(model)
        del track.masks[: len(track.masks) - keep]
