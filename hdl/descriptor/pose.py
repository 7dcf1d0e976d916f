"""The pose: where in the mask each pixel of the upright 64x64 window comes from."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, fifo

from gspped.model.descriptor import pose as model
from gspped.model.descriptor.arithmetic import LOG, UNIT
from gspped.model.descriptor.axes import AXES, VARIANCE
from gspped.model.descriptor.method import SIZE
from gspped.model.descriptor.pose import EXTENT, POSE, STEP
from gspped.model.formats import BYTE, SIDE, Format, round_shift

from ..config import Config, twin
from ..parts.arithmetic import cos_sin, divide, log2, root, saturate
from ..parts.pipeline import Job, Pipeline, narrow
from ..parts.sampler import SLOTS
from ..parts.streams import Counter, Stage, Stream, assign, fire, shape, sink, source

_COLUMN = range(SIDE)
_ROW_ENDS = data.StructLayout({"left": _COLUMN, "right": _COLUMN, "used": 1})


class Pose(Stage):
    """`i`: AXES. `mask`: the words of the same shapes, which only `paper` looks at.
    `o`: the POSE, the method's outline and the SIZE. One shape at a time.
    """

    def __init__(self, config: Config) -> None:
        result = data.StructLayout(
            {"pose": shape(POSE), "outline": shape(config.method.outline), "size": shape(SIZE)}
        )
        super().__init__(i=sink(AXES), mask=sink(config.pixels), o=source(result))
        builds = {model.box_pose: self._box_pose, model.moment_pose: self._moment_pose}
        job, (x, y, across, down, cos, sin), features = twin(config.method.pose, builds)(config)

        across, down = (narrow(step, shape(Format(0, STEP.high))) for step in (across, down))
        products = job.products((across, cos), (across, sin), (down, sin), (down, cos))
        ax, ay, dx, dy = job.stage([round_shift(value, UNIT.fraction) for value in products])
        self.m.d.comb += assign(
            self.o.payload.outline, orientation=job.input.orientation, features=features
        )
        size = saturate(job.input.major[VARIANCE.fraction :], SIZE)
        self.m.d.comb += self.o.payload.size.eq(job.branch().stage(size))
        job.finish(
            self.o, self.o.payload.pose, x=x, y=y, across_x=ax, across_y=ay, down_x=-dx, down_y=dy
        )
        self.latency, self.interval = job.depth, job.depth + 1

    def _moment_pose(self, config: Config) -> tuple[Job, list[Value], list[Value]]:
        self.m.d.comb += self.mask.ready.eq(1)
        job = Job(self.m, self.i)
        axes = job.input
        cos, sin = cos_sin(job, axes.orientation)
        variances = job.stage(
            [narrow(v + model.VARIANCE_FLOOR, shape(VARIANCE)) for v in (axes.major, axes.minor)]
        )
        widen = 2 * model.DEVIATION_FRACTION - VARIANCE.fraction
        deviations = [root(job, variance.shift_left(widen)) for variance in variances]
        major, minor = (log2(job, variance) for variance in variances)
        job.wait()

        elongation = job.stage((major - minor) * model.ELONGATION_PER_OCTAVE >> LOG.fraction + 1)
        steps = job.products(*((deviation, model.STEP_PER_DEVIATION) for deviation in deviations))
        shift = model.DEVIATION_FRACTION + model.REACH_BITS - STEP.fraction
        return job, [axes.x, axes.y, steps[0] >> shift, steps[1] >> shift, cos, sin], [elongation]

    def _box_pose(self, config: Config) -> tuple[Job, list[Value], list[Value]]:
        m = self.m
        m.submodules.rows = rows = fifo.SyncFIFOBuffered(width=_ROW_ENDS.size, depth=SLOTS * SIDE)
        _find_row_ends(m, config, self.mask, rows)
        complete = Signal()
        m.d.sync += complete.eq(rows.level >= SIDE)
        job = Job(m, self.i, allowed=complete)
        axes = job.input
        cos, sin = cos_sin(job, axes.orientation)
        spread, total = job.stage(axes.major - axes.minor, axes.major + model.PIXEL_VARIANCE)
        squared = divide(job, spread.shift_left(16), total, Format.unsigned(16))
        job.wait()

        eccentricity = root(job, squared)
        (u, width), (v, height) = _spans(job, rows, cos, sin)
        size = job.branch().stage(Mux(width > height, width, height))
        step = size.shift_left(STEP.fraction - EXTENT.fraction).shift_right(SIDE.bit_length())
        box, uc, vs, us, vc = job.products((width, height), (u, cos), (v, sin), (u, sin), (v, cos))
        x, y, box = job.stage(uc - vs >> UNIT.fraction, us + vc >> UNIT.fraction, box)
        area_ratio = divide(
            job, axes.area.shift_left(8 + 2 * EXTENT.fraction), box, BYTE, limit=True
        )
        job.wait()
        return job, [x, y, step, step, cos, sin], [eccentricity, area_ratio]


def _find_row_ends(m: Module, config: Config, mask: Stream, rows: fifo.SyncFIFOBuffered) -> None:
    """Queue the first and the last set pixel of each row."""
    word = Counter(m, config.row_words, fire(mask))
    pipe = Pipeline(m, fire(mask))
    pixels = pipe.stage(mask.payload)
    left, right = Signal(range(config.pixels)), Signal(range(config.pixels))
    for index in range(config.pixels):
        with m.If(pixels[index]):
            m.d.comb += right.eq(index)
        with m.If(pixels[-1 - index]):
            m.d.comb += left.eq(config.pixels - 1 - index)
    left, right, used = pipe.stage(left, right, pixels.any())
    column, first = pipe.keep_input(word.value), pipe.keep_input(word.first)
    ends = Signal(_ROW_ENDS, reset_less=True)
    with m.If(pipe.valid):
        m.d.sync += ends.used.eq(used | ends.used & ~first)
        with m.If(first | ~ends.used):
            m.d.sync += ends.left.eq(Cat(left, column))
        with m.If(used):
            m.d.sync += ends.right.eq(Cat(right, column))
    pipe.stage()
    m.d.comb += [rows.w_data.eq(ends), rows.w_en.eq(pipe.valid & pipe.keep_input(word.last))]
    m.d.sync += mask.ready.eq(rows.level < rows.depth - pipe.depth - 2)


def _spans(job: Job, rows: fifo.SyncFIFOBuffered, cos: Value, sin: Value) -> list[list[Value]]:
    """The middle and the size of the shape along each axis, from one row end a cycle."""
    m = job.m
    running = Signal()
    end = Counter(m, 2 * SIDE, running)
    ends = _ROW_ENDS(rows.r_data)
    m.d.comb += rows.r_en.eq(running & end.value[0])

    pipe = Pipeline(m, running)
    ends = pipe.stage(ends)
    side, row = pipe.keep_input(end.value[0]), pipe.keep_input(end.value[1:])
    used = pipe.mark(ends.used)
    x, y = _coordinate(Mux(side, ends.right, ends.left)), _coordinate(row)
    xc, ys, xs, yc = pipe.products((x, cos), (y, sin), (x, sin), (y, cos))
    shift = UNIT.fraction + 1 - EXTENT.fraction
    places = pipe.stage([narrow(along >> shift, shape(EXTENT)) for along in (xc + ys, yc - xs)])

    load, looping = job.loop(2 * SIDE, then=pipe.depth)
    m.d.comb += running.eq(looping)
    point = pipe.valid & pipe.keep(used)
    seen = Signal(reset_less=True)
    m.d.sync += seen.eq(~load & (seen | point))
    bounds = []
    for place in places:
        low, high = (Signal(shape(EXTENT), reset_less=True) for _ in range(2))
        for bound, beyond in (low, place < low), (high, place > high):
            with m.If(load):
                m.d.sync += bound.eq(0)
            with m.Elif(point & (beyond | ~seen)):
                m.d.sync += bound.eq(place)
        bounds.append((low, high))
    job.wait()
    length = shape(Format(0, 2 * EXTENT.high))
    return job.stage(
        [
            (narrow(low + high >> 1, shape(EXTENT)), narrow(high - low + EXTENT.one, length))
            for low, high in bounds
        ]
    )


def _coordinate(index: Value) -> Value:
    """COORDINATES[index], which is 2 * index - 63."""
    return Cat(Const(1, 1), index[:-1], ~index[-1]).as_signed()
