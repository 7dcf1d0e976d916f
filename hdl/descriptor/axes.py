"""Centroid, orientation and the variances along the principal axes."""

from dataclasses import replace

from amaranth import Mux

from gspped.model.descriptor.arithmetic import ANGLE, CORDIC_ANGLE_BITS, QUARTER_TURN
from gspped.model.descriptor.axes import AXES, CENTRE, COVARIANCE, VARIANCE
from gspped.model.descriptor.moments import MASK_MOMENTS
from gspped.model.formats import Format, round_shift

from ..parts.arithmetic import divide, polar
from ..parts.pipeline import Job, narrow
from ..parts.streams import Stage, shape, sink, source

_AREA = MASK_MOMENTS.record.fields["n"]
_SCATTER = Format.within(_AREA.high * MASK_MOMENTS.record.fields["xx"].high)


class Axes(Stage):
    """`i`: MASK_MOMENTS. `o`: AXES. One shape at a time."""

    def __init__(self) -> None:
        super().__init__(i=sink(MASK_MOMENTS.record), o=source(AXES))
        job = Job(self.m, self.i)
        sums = job.input
        n, x, y = sums.n, sums.x, sums.y

        n2, *products = job.products(
            (n, n), (n, sums.xx), (n, sums.xy), (n, sums.yy), (x, x), (x, y), (y, y)
        )
        ranges = replace(_SCATTER, low=0), _SCATTER, replace(_SCATTER, low=0)
        pairs = zip(products[:3], products[3:], ranges, strict=True)
        scatters = job.stage([narrow(a - b, shape(within)) for a, b, within in pairs])
        n2 = narrow(n2, shape(Format(0, _AREA.high**2)))
        xx, xy, yy = (
            divide(job, scatter.shift_left(COVARIANCE.fraction - 2), n2, COVARIANCE)
            for scatter in scatters
        )
        x, y = (divide(job, first.shift_left(CENTRE.fraction - 1), n, CENTRE) for first in (x, y))
        job.wait()

        difference, trace = job.stage(xx - yy, xx + yy)
        spread, twice = polar(job, difference, xy.shift_left(1), VARIANCE)
        half = round_shift(twice, CORDIC_ANGLE_BITS - ANGLE.bits + 1)[: ANGLE.bits - 1]
        half, major, minor = job.stage(half, trace + spread >> 1, trace - spread >> 1)
        orientation = Mux(half == QUARTER_TURN, half, half.as_signed())
        job.finish(
            self.o,
            area=n,
            x=x,
            y=y,
            orientation=Mux(spread == 0, 0, orientation),
            major=major,
            minor=Mux(minor < 0, 0, minor),
        )
        self.latency, self.interval = job.depth, job.depth + 1
