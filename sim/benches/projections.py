"""Strengths in, 64 sums a shape out, up to the largest that there can be."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.projections import Projections
from gspped.model.descriptor.projections import project
from gspped.model.descriptor.threshold import STRENGTH

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Projections:
    return Projections(config)


def traffic(stimuli: Stimuli) -> Traffics:
    strengths = stimuli.edge_maps.strengths.copy()
    strengths[2] = STRENGTH.high
    sums = project(strengths, stimuli.method.weights)
    yield stimuli.traffic(i=stimuli.edge_words(strengths, STRENGTH), o=sums.ravel().tolist())
