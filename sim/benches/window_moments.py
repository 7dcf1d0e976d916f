"""Window words in, the method's moments out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.moments import Moments

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Moments:
    return Moments(config, config.method.window_moments)


def traffic(stimuli: Stimuli) -> Traffics:
    moments = stimuli.method.window_moments.record.integers(stimuli.window_moments)
    yield stimuli.traffic(i=stimuli.words(stimuli.windows), o=moments)
