"""Window moments in, the half-turn and the global features out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.features import Features

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Features:
    return Features(config)


def traffic(stimuli: Stimuli) -> Traffics:
    yield stimuli.traffic(
        i=stimuli.method.window_moments.record.integers(stimuli.window_moments),
        o=stimuli.method.window_record.integers(stimuli.window_features),
    )
