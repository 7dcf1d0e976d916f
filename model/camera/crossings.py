"""Follows each part from frame to frame, to signal it once as it crosses the line."""

from dataclasses import dataclass

from ..formats import Array
from ..frames.formats import OFFSET
from .view import LINE

TRACKS = 128
"""A part that finds no room is not signalled."""
PATIENCE = 4
"""Frames for which a part may go unseen."""
SLACK, LEAP = 8, 64
"""A part may be half its size and the first of these from where it is expected, along x and y
together. The second is added while its speed is not known."""


@dataclass
class Track:
    x: int
    y: int
    """Where it is expected."""
    beyond: bool
    """The side of the line on which it first appeared."""
    dx: int = 0
    dy: int = 0
    known: bool = False
    signalled: bool = False
    age: int = 0
    """Frames since it was seen."""


class Crossings:
    def __init__(self) -> None:
        self.tracks: list[Track] = []

    def crosses(self, report: Array) -> bool:
        """For each object of a frame in turn. It takes the nearest track that is still free."""
        x = int(report["left"] + (report["x"] >> OFFSET.fraction))
        y = int(report["top"] + (report["y"] >> OFFSET.fraction))
        reach = max(report["width"], report["height"]) // 2 + SLACK

        def gap(track: Track) -> int:
            return abs(x - track.x) + abs(y - track.y)

        near = [t for t in self.tracks if t.age and gap(t) <= reach + LEAP * (not t.known)]
        if not near:
            self.tracks += [Track(x, y, x >= LINE)] * (len(self.tracks) < TRACKS)
            return False
        track = min(near, key=gap)
        if track.age == 1:
            track.dx, track.dy, track.known = track.dx + x - track.x, track.dy + y - track.y, True
        crossed = not track.signalled and track.beyond != (x >= LINE)
        track.x, track.y, track.age, track.signalled = x, y, 0, track.signalled or crossed
        return crossed

    def end_frame(self) -> None:
        self.tracks = [track for track in self.tracks if track.age <= PATIENCE]
        for track in self.tracks:
            track.x, track.y, track.age = track.x + track.dx, track.y + track.dy, track.age + 1
