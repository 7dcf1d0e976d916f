"""Sums, outline and window features in, the descriptor out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.assemble import Assemble

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Assemble:
    return Assemble(config)


def traffic(stimuli: Stimuli) -> Traffics:
    method = stimuli.method
    yield stimuli.traffic(
        i=stimuli.sums.ravel().tolist(),
        outline=method.outline.integers(stimuli.outline),
        window=method.window_record.integers(stimuli.window_features),
        o=method.descriptor.integers(stimuli.descriptors),
    )
