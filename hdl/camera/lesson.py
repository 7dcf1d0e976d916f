"""The arithmetic of a lesson, one point at a time. It is the twin of the model's `Lesson`."""

from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import memory

from gspped.model.camera import teaching
from gspped.model.camera.teaching import DEPTHS, FIRM, PROBES, SECTORS, VIEWS
from gspped.model.check.fan import COSINES, POINT, PRODUCT_SHIFT, SINES, STRIDE
from gspped.model.check.overlay import MISMATCHES
from gspped.model.check.records import HEADER, RAYS, RINGS, SCALE, SPOKES, TURN_PER_RAY
from gspped.model.descriptor.axes import CENTRE
from gspped.model.descriptor.method import TURN
from gspped.model.descriptor.pose import LONG
from gspped.model.descriptor.stance import STANCE
from gspped.model.formats import BYTE, SIDE, round_shift
from gspped.model.mask import MASK_BYTES

from ..parts.pipeline import Pipeline, lookup, narrow
from ..parts.routine import Routine
from ..parts.streams import assign, shape


class Lesson:
    """Its methods are subroutines. They work on the view in `mask`, which has this `stance`.
    `planes` reads the reference so far, at `spoke`."""

    def __init__(self, r: Routine) -> None:
        self._r = r
        self.stance, self.header = Signal(shape(STANCE)), Signal(shape(HEADER))
        self.scale, self.views = Signal(shape(SCALE)), Signal(range(VIEWS + 1))
        self.spoke = Signal(range(SPOKES + 1))
        # What `fit` finds.
        self.passes, self.everywhere = Signal(), Signal()
        self.shift, self.spans = Signal(range(RAYS)), Signal(range(RAYS // 2 + 1))
        self.symmetry, self._lead = Signal.like(self.spans), Signal.like(self.views)
        self._sectors, self._long = Signal(SECTORS), Signal()
        self._ray, self._ring = Signal(range(RAYS + 1)), Signal(range(RINGS + 1))
        self._probe = Signal(range(len(PROBES) + 1))

        self.mask, (self.mask_bytes,) = self._memory(8, MASK_BYTES)
        self._fan, self._rays = self._memory(RINGS, RAYS, reads=2)
        self._planes, (self.planes,) = self._memory(2 * RINGS, SPOKES)
        r.m.d.comb += self.planes.addr.eq(self.spoke)
        self._pixel, self._delay = self._sampler()
        self.turn = (self.header.angle - self.stance.angle - TURN_PER_RAY * self.shift)[: TURN.bits]
        self._sector = self.turn[-(SECTORS.bit_length() - 1) :]
        self.is_new = ~self._sectors.bit_select(self._sector, 1) | (self.spans == 0)

    def begin(self) -> None:
        r, elongation, scale = self._r, self.stance.elongation, self.scale
        r.do(scale.eq(SCALE.high), self._ring.eq(RINGS - 1), self._probe.eq(0))
        with r.block() as touching, r.loop(scale != 1):
            with r.count(self._ray, RAYS):
                r.pause(self._delay)
                r.jump(touching, self._pixel)
            r.do(scale.eq(scale - 1))
        wider, spare = scale + (scale >> teaching.SURROUND), lookup(teaching.SPARES, elongation)
        r.do(
            scale.eq(Mux(wider > SCALE.high, SCALE.high, wider)),
            *assign(
                self.header,
                angle=self.stance.angle,
                last=1,
                shortest=Mux(elongation < spare, 0, elongation - spare),
                longest=Mux(elongation + spare > BYTE.high, BYTE.high, elongation + spare),
                sway=lookup(teaching.SWAYS, elongation),
            ),
            self._long.eq(elongation >= LONG),
            *(each.eq(0) for each in (self.shift, self._lead, self._sectors)),
        )

    def fit(self) -> None:
        r, header, elongation = self._r, self.header, self.stance.elongation
        r.do(self.passes.eq(0), self.spans.eq(0), self.everywhere.eq(1), self._probe.eq(0))
        r.leave((elongation < header.shortest) | (elongation > header.longest))
        points = Signal(RINGS)
        with r.count(self._ray, RAYS):
            with r.count(self._ring, RINGS):
                r.pause(self._delay)
                r.do(points.eq(Cat(points[1:], self._pixel)))
            self._write(self._fan, self._ray, points)

        shift, cost, least = Signal(range(RAYS + 1)), *(Signal(shape(MISMATCHES)) for _ in range(2))
        passed, previous, first = Signal(), Signal(), Signal()
        r.m.d.comb += [p.addr.eq(2 * self.spoke + shift + k) for k, p in enumerate(self._rays)]
        spoke = Cat(self._rays[ring % 2].data[ring] for ring in range(RINGS))
        wrong = spoke ^ self.planes.data[:RINGS]
        tried = abs((shift + RAYS // 4) % (RAYS // 2) - RAYS // 4) <= header.sway
        r.do(previous.eq(0))
        with r.count(shift, RAYS):
            r.do(cost.eq(0), passed.eq(tried))
            with r.block() as judged, r.count(self.spoke, SPOKES):
                r.jump(judged, ~passed)
                violated = (wrong & self.planes.data[RINGS:]).any()
                r.do(cost.eq(cost + sum(wrong)), passed.eq(~violated))
            with r.when(passed & (~self.passes | (cost < least))):
                r.do(least.eq(cost), self.shift.eq(shift), self.passes.eq(1))
            r.do(
                self.spans.eq(self.spans + (passed & ~previous)),
                self.everywhere.eq(self.everywhere & (passed == tried)),
                previous.eq(passed),
                first.eq(Mux(shift == 0, passed, first)),
            )
        r.do(self.spans.eq(self.spans - (first & previous)))

    def vote(self) -> None:
        agrees = (self._lead == 0) | (self.spans == self.symmetry)
        self._r.do(
            self.symmetry.eq(Mux(agrees, self.spans, self.symmetry)),
            self._lead.eq(Mux(agrees, self._lead + 1, self._lead - 1)),
            self.header.axial.eq(self.everywhere & self._long),
        )

    def add(self) -> None:
        r, ring, probe = self._r, self._ring, self._probe
        total = Signal(range(-VIEWS * max(DEPTHS), VIEWS * max(DEPTHS) + 1))
        sums, (before,) = self._memory(total.shape(), SPOKES * RINGS)
        r.m.d.comb += before.addr.eq(point := Cat(ring[:-1], self.spoke[:-1]))
        own, inside, firm = Signal(), Signal(RINGS), Signal(RINGS)
        r.do(self._sectors.eq(self._sectors | 1 << self._sector), self.views.eq(self.views + 1))
        with r.count(self.spoke, SPOKES):
            with r.count(ring, RINGS):
                r.do(self._ray.eq(2 * self.spoke + self.shift + ring[0]), probe.eq(0))
                r.pause(self._delay)
                r.do(own.eq(self._pixel))
                with r.block() as edge, r.count(probe, len(PROBES), start=1):
                    r.pause(1)
                    r.jump(edge, self._pixel != own)
                depth = lookup(DEPTHS, probe)
                r.do(total.eq(Mux(self.views == 1, 0, before.data) + Mux(own, depth, -depth)))
                self._write(sums, point, total)
                is_firm = abs(total) > FIRM * self.views
                r.do(inside.eq(Cat(inside[1:], total > 0)), firm.eq(Cat(firm[1:], is_firm)))
            self._write(self._planes, self.spoke, Cat(inside, firm))

    def _sampler(self) -> tuple[Value, int]:
        """The pixel of a probe at a ring of a ray, and the cycles that it takes to follow them.
        Only two of those lie behind the probe."""
        m, stance = self._r.m, self.stance
        pipe = Pipeline(m, Const(1))
        cos, sin = pipe.stage([self.scale * lookup(w, self._ray[:-1]) for w in (COSINES, SINES)])

        def stride(axis: str) -> Value:
            across, down = stance[f"across_{axis}"] * cos, stance[f"down_{axis}"] * sin
            total = (across >> PRODUCT_SHIFT) + (down >> PRODUCT_SHIFT)
            return narrow(round_shift(total, 1), shape(STRIDE))

        strides = pipe.stage([stride(axis) for axis in "xy"])
        x, y = pipe.stage(
            [
                (stance[axis] + SIDE // 2 * CENTRE.one + step * (2 * self._ring + 1)).shift_right(
                    POINT.fraction
                )
                + lookup(offsets, self._probe)
                for axis, step, offsets in zip(
                    "xy", strides, zip(*PROBES, strict=True), strict=True
                )
            ]
        )
        bits = SIDE.bit_length() - 1
        m.d.comb += self.mask_bytes.addr.eq(Cat(x[3:bits], y[:bits]))
        column, within = pipe.stage(x[:3], ~Cat(x[bits:], y[bits:]).any())
        return within & self.mask_bytes.data.bit_select(column, 1), pipe.depth

    def _memory(self, word: Any, depth: int, reads: int = 1) -> tuple[Any, list[Any]]:
        ram = memory.Memory(shape=word, depth=depth, init=[])
        self._r.m.submodules += ram
        return ram.write_port(), [ram.read_port() for _ in range(reads)]

    def _write(self, port: Any, address: Value, word: Value) -> None:
        self._r.do(comb=[port.addr.eq(address), port.data.eq(word), port.en.eq(1)])

    def put(self, index: Value, byte: Value) -> None:
        """A step that writes a byte of the `mask`."""
        self._write(self.mask, index, byte)
