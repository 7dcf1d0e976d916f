"""Mask words in, raw moments out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.moments import Moments
from gspped.model.descriptor.moments import MASK_MOMENTS

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Moments:
    return Moments(config, MASK_MOMENTS)


def traffic(stimuli: Stimuli) -> Traffics:
    yield stimuli.traffic(
        i=stimuli.words(stimuli.masks), o=MASK_MOMENTS.record.integers(stimuli.moments)
    )
