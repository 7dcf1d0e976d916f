"""Global features of the window, and the choice between it and its half-turn."""

from amaranth import Mux, Value

from gspped.model.descriptor import features as model
from gspped.model.descriptor.features import FRACTION, MEAN_POWERS, OFFSET, SIGNED_BYTE
from gspped.model.formats import BYTE, Format

from ..config import Config, twin
from ..parts.arithmetic import divide, root, saturate
from ..parts.pipeline import Job, narrow
from ..parts.streams import Stage, shape, sink, source


class Features(Stage):
    """`i`: the method's window moments. `o`: its window record. One shape at a time."""

    def __init__(self, config: Config) -> None:
        method = config.method
        super().__init__(i=sink(method.window_moments.record), o=source(method.window_record))
        job = Job(self.m, self.i)
        build = twin(method.window_features, {model.statistics: _statistics, model.lean: _lean})
        job.finish(self.o, **build(job))
        self.latency, self.interval = job.depth, job.depth + 1


def _lean(job: Job) -> dict[str, Value]:
    return {"turned": job.stage(job.input.xxx + job.input.xyy) > 0}


def _statistics(job: Job) -> dict[str, Value | list[Value]]:
    sums = job.input
    turned = job.stage(sums.x1 > 0)
    # The two histograms take the same cycles, side by side.
    columns = _histogram(job.branch(), "x", turned)
    return {"turned": turned, "features": columns + _histogram(job, "y", turned)}


def _histogram(job: Job, axis: str, turned: Value) -> list[Value]:
    sums = {power: job.input[f"{axis}{power}"] for power in MEAN_POWERS}
    signed = job.stage([Mux(turned, -s, s) if power % 2 else s for power, s in sums.items()])
    mean, square, cube, fourth = (
        divide(job, total.shift_left(FRACTION), job.input.n, average)
        for total, average in zip(signed, MEAN_POWERS.values(), strict=True)
    )
    job.wait()

    positive = shape(Format(0, MEAN_POWERS[2].high))
    (mean2,) = job.products((mean, mean))
    mean2 = job.stage(narrow(mean2 >> FRACTION, positive))
    central2 = job.stage(narrow(square - mean2, positive))
    thrice, variance = job.stage(
        central2 + 2 * central2, narrow(central2 + model.PIXEL_VARIANCE, positive)
    )
    deviation = root(job, variance.shift_left(FRACTION))
    for_third, for_fourth = job.stage(thrice + mean2, 2 * thrice + mean2)
    shift3, shift4 = job.products((mean, for_third), (mean2, for_fourth))
    central3 = job.stage(narrow(cube - (shift3 >> FRACTION), shape(MEAN_POWERS[3])))
    (lean,) = job.products((mean, central3))
    shift4 = job.stage(4 * lean + shift4 >> FRACTION)
    central4 = job.stage(fourth - shift4)
    job.wait()

    cubed, squared = job.products((variance, deviation), (variance, variance))
    skewness = divide(
        job, central3.shift_left(FRACTION + model.SKEWNESS_BITS), cubed, SIGNED_BYTE, limit=True
    )
    # Rounding can leave the fourth moment just below zero.
    kurtosis = divide(
        job,
        central4.shift_left(FRACTION + model.KURTOSIS_BITS),
        squared,
        Format.within(BYTE.high),
        limit=True,
    )
    job.wait()
    features = job.stage(
        (mean >> FRACTION + 1 - model.MEAN_BITS) + OFFSET,
        variance >> FRACTION + 2 - model.VARIANCE_BITS,
        skewness + OFFSET,
        kurtosis,
    )
    return [saturate(feature, BYTE) for feature in features]
