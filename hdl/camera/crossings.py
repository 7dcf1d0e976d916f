"""Follows each part from frame to frame: the twin of the model's `Crossings`."""

from amaranth import Mux, Signal, Value, signed
from amaranth.lib import data

from gspped.model.camera.crossings import LEAP, PATIENCE, SLACK, TRACKS
from gspped.model.camera.view import LINE, WIDTH

from ..parts.memories import block
from ..parts.routine import Routine
from ..parts.streams import assign

_PLACE = signed(((PATIENCE + 2) * WIDTH).bit_length() + 1)
TRACK = data.StructLayout(
    dict.fromkeys(("x", "y"), _PLACE)
    | dict.fromkeys(("dx", "dy"), range(-WIDTH, WIDTH))
    | dict.fromkeys(("beyond", "known", "signalled"), 1)
    | {"age": range(PATIENCE + 2)}
)


class Crossings:
    """Each method adds steps to the routine. `follow` sets `crossed`."""

    def __init__(self, r: Routine) -> None:
        self._r, self.crossed = r, Signal()
        self._write, self._read = block(r.m, TRACK, TRACKS)
        self._count, self._index, self._kept = (Signal(range(TRACKS + 1)) for _ in range(3))
        self._track, self.full = Signal(TRACK), self._count == TRACKS
        r.m.d.comb += [self._read.addr.eq(self._index), self._write.data.eq(self._track)]

    def clear(self) -> None:
        self._r.do(self._count.eq(0))

    def follow(self, x: Value, y: Value, size: Value) -> None:
        r, track, each = self._r, self._track, self._read.data
        least, found = Signal(_PLACE.width + 1), Signal()
        gap = abs(x - each.x) + abs(y - each.y)
        near = (each.age != 0) & (gap <= (size >> 1) + SLACK + Mux(each.known, 0, LEAP))
        r.do(found.eq(0), self.crossed.eq(0))
        with r.count(self._index, self._count), r.when(near & (~found | (gap < least))):
            r.do(found.eq(1), least.eq(gap), track.eq(each), self._kept.eq(self._index))
        with r.when(~found & ~self.full):
            r.do(track.eq(0), self._kept.eq(self._count), self._count.eq(self._count + 1))
            r.do(*assign(track, x=x, y=y, beyond=x >= LINE))
            self._keep()
        with r.when(found):
            with r.when(track.age == 1):
                r.do(*assign(track, dx=track.dx + x - track.x, dy=track.dy + y - track.y, known=1))
            r.do(self.crossed.eq(~track.signalled & (track.beyond != (x >= LINE))))
            r.do(*assign(track, x=x, y=y, age=0, signalled=track.signalled | self.crossed))
            self._keep()

    def end_frame(self) -> None:
        r, track = self._r, self._track
        r.do(self._kept.eq(0))
        with r.count(self._index, self._count), r.when(self._read.data.age <= PATIENCE):
            r.do(track.eq(self._read.data))
            r.do(*assign(track, x=track.x + track.dx, y=track.y + track.dy, age=track.age + 1))
            self._keep()
            r.do(self._kept.eq(self._kept + 1))
        r.do(self._count.eq(self._kept))

    def _keep(self) -> None:
        self._r.do(comb=[self._write.addr.eq(self._kept), self._write.en.eq(1)])
