"""Responses in, strengths out: every combination of the four directions."""

import numpy as np

from gspped.hdl.config import Config
from gspped.hdl.descriptor.threshold import SoftThreshold
from gspped.model.descriptor.edges import DIRECTIONS, RESPONSE
from gspped.model.descriptor.threshold import STRENGTH, soft_threshold
from gspped.model.formats import SIDE

from .stimuli import Stimuli, Traffics


def component(config: Config) -> SoftThreshold:
    return SoftThreshold(config)


def traffic(stimuli: Stimuli) -> Traffics:
    combinations = np.indices([RESPONSE.high + 1] * DIRECTIONS, np.uint8).reshape(DIRECTIONS, -1)
    responses = stimuli.edge_maps.responses.copy()
    responses[1] = [np.resize(row, (SIDE, SIDE)) for row in combinations]
    yield stimuli.traffic(
        i=stimuli.edge_words(responses, RESPONSE),
        o=stimuli.edge_words(soft_threshold(responses), STRENGTH),
    )
