"""The fan: a mask's pixels on rays from its centroid."""

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data, stream
from amaranth.lib.wiring import Out

from gspped.model.check.fan import COSINES, POINT, PRODUCT_SHIFT, STRIDE
from gspped.model.check.records import RAYS, RINGS, SCALE
from gspped.model.descriptor.axes import CENTRE
from gspped.model.descriptor.pose import POSE
from gspped.model.formats import SIDE

from ..config import Config
from ..parts.pipeline import Pipeline, lookup, narrow
from ..parts.sampler import Sampler
from ..parts.streams import Counter, Stage, shape, sink

REQUEST = data.StructLayout({"pose": shape(POSE), "scale": shape(SCALE)})


class Fan(Stage):
    """`mask`: words of masks, of which SLOTS are kept. `i`: a REQUEST for each, which is taken when
    its fan is done. `o`: the fan in rows of `config.check.rays`, which cannot be held up.
    """

    def __init__(self, config: Config) -> None:
        lanes, row_bits = config.check.points, config.check.rays * RINGS
        rows = stream.Signature(row_bits, always_ready=True)
        super().__init__(i=sink(REQUEST), mask=sink(config.mask_width), o=Out(rows))
        m, running = self.m, Signal()
        step = Counter(m, RAYS * RINGS // lanes, running)
        sampler = Sampler(m, self.mask, running & step.first, step.last)
        m.d.comb += self.i.ready.eq(step.last)
        m.d.sync += running.eq(Mux(running, ~step.last, self.i.valid & sampler.stored))

        pipe, in_ray = Pipeline(m, running), (RINGS // lanes).bit_length() - 1
        cos, sin = _waves(pipe, step.value[in_ray:], self.i.payload.scale)
        pose = pipe.keep_input(self.i.payload.pose)
        parts = pipe.products(
            (pose.across_x, cos), (pose.down_x, sin), (pose.across_y, cos), (pose.down_y, sin)
        )
        # The low ones bring in the carry that rounds the sum.
        halves = [Cat(Const(1, 1), part[PRODUCT_SHIFT:]).as_signed() for part in parts]
        strides = pipe.stage(
            [narrow(a + b >> 2, shape(STRIDE)) for a, b in (halves[:2], halves[2:])]
        )
        starts = pipe.keep_input(step.value[:in_ray] == 0) if in_ray else Const(1)
        pose, places = pipe.keep(pose), []
        for centre, stride in zip((pose.x, pose.y), strides, strict=True):
            place = Signal(shape(POINT), reset_less=True)
            middle = centre + SIDE // 2 * CENTRE.one
            m.d.sync += place.eq(
                Mux(starts, middle, place) + Mux(starts, stride, 2 * lanes * stride)
            )
            places.append(place)
        pixels = sampler.line(
            pipe, lanes, places, pipe.stage(strides), shape(POINT), POINT.fraction
        )

        row = Signal(row_bits, reset_less=True)
        m.d.sync += row.eq(Cat(row[lanes:], pixels))
        m.d.sync += self.o.valid.eq(pipe.valid & Counter(m, row_bits // lanes, pipe.valid).last)
        m.d.comb += self.o.payload.eq(row)
        steps = RAYS * RINGS // lanes
        self.latency, self.interval = steps + pipe.depth + 1, steps + 2


def _waves(pipe: Pipeline, ray: Value, scale: Value) -> list[Value]:
    """The cosine and the sine of a ray, times the scale, from a quarter of a wave."""
    within, odd, late = ray[:-2], ray[-2], ray[-1]
    index, signs, scale = pipe.stage(within ^ odd.replicate(len(within)), [odd ^ late, late], scale)
    sizes, scales = pipe.stage(
        [lookup(COSINES[: RAYS // 4], place) for place in (index, ~index)],
        [Mux(sign, -scale, scale) for sign in signs],
    )
    return pipe.products(*zip(sizes, scales, strict=True))
