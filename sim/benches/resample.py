"""Masks and poses in, windows out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.resample import Resample
from gspped.model.descriptor.pose import POSE

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Resample:
    return Resample(config)


def traffic(stimuli: Stimuli) -> Traffics:
    yield stimuli.traffic(
        i=POSE.integers(stimuli.pose),
        mask=stimuli.words(stimuli.masks),
        o=stimuli.words(stimuli.resampled),
    )
