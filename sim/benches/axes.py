"""Raw moments in, principal axes out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.axes import Axes
from gspped.model.descriptor.axes import AXES
from gspped.model.descriptor.moments import MASK_MOMENTS

from .stimuli import Trace, Traffics


def component(config: Config) -> Axes:
    return Axes()


def traffic(trace: Trace) -> Traffics:
    yield trace.traffic(i=MASK_MOMENTS.record.integers(trace.moments), o=AXES.integers(trace.axes))
