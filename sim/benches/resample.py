"""Masks and poses in, windows out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.resample import Resample
from gspped.model.descriptor.pose import POSE

from .stimuli import Trace, Traffics


def component(config: Config) -> Resample:
    return Resample(config)


def traffic(trace: Trace) -> Traffics:
    yield trace.traffic(
        i=POSE.integers(trace.pose), mask=trace.words(trace.masks), o=trace.words(trace.windows)
    )
