"""Mask words in, raw moments out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.moments import Moments
from gspped.model.descriptor.moments import MASK_MOMENTS

from .stimuli import Trace, Traffics


def component(config: Config) -> Moments:
    return Moments(config, MASK_MOMENTS)


def traffic(trace: Trace) -> Traffics:
    yield trace.traffic(i=trace.words(trace.masks), o=MASK_MOMENTS.record.integers(trace.moments))
