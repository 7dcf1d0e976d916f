"""Window moments in, the half-turn and the global features out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.features import Features

from .stimuli import Trace, Traffics


def component(config: Config) -> Features:
    return Features(config)


def traffic(trace: Trace) -> Traffics:
    yield trace.traffic(
        i=trace.method.window_moments.record.integers(trace.window_moments),
        o=trace.method.window_record.integers(trace.window),
    )
