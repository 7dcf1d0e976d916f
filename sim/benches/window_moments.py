"""Window words in, the method's moments out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.moments import Moments

from .stimuli import Trace, Traffics


def component(config: Config) -> Moments:
    return Moments(config, config.method.window_moments)


def traffic(trace: Trace) -> Traffics:
    moments = trace.method.window_moments.record.integers(trace.window_moments)
    yield trace.traffic(i=trace.words(trace.hard_windows), o=moments)
