"""Raw moments in, principal axes out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.axes import Axes
from gspped.model.descriptor.axes import AXES
from gspped.model.descriptor.moments import MASK_MOMENTS

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Axes:
    return Axes()


def traffic(stimuli: Stimuli) -> Traffics:
    yield stimuli.traffic(
        i=MASK_MOMENTS.record.integers(stimuli.moments), o=AXES.integers(stimuli.axes)
    )
