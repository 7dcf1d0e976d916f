"""Sums, outline and window features in, the descriptor out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.assemble import Assemble

from .stimuli import Trace, Traffics


def component(config: Config) -> Assemble:
    return Assemble(config)


def traffic(trace: Trace) -> Traffics:
    method = trace.method
    yield trace.traffic(
        i=trace.sums.ravel().tolist(),
        outline=method.outline.integers(trace.outline),
        window=method.window_record.integers(trace.window),
        o=method.descriptor.integers(trace.assembled),
    )
