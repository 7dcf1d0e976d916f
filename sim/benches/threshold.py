"""Responses in, strengths out: every combination of the four directions."""

import numpy as np

from gspped.hdl.config import Config
from gspped.hdl.descriptor.threshold import Threshold
from gspped.model.descriptor.edges import DIRECTIONS, RESPONSE
from gspped.model.descriptor.threshold import STRENGTH, threshold
from gspped.model.formats import SIDE

from .stimuli import Trace, Traffics


def component(config: Config) -> Threshold:
    return Threshold(config)


def traffic(trace: Trace) -> Traffics:
    combinations = np.indices([RESPONSE.high + 1] * DIRECTIONS, np.uint8).reshape(DIRECTIONS, -1)
    responses = trace.responses.copy()
    responses[1] = [np.resize(row, (SIDE, SIDE)) for row in combinations]
    yield trace.traffic(
        i=trace.edge_words(responses, RESPONSE), o=trace.edge_words(threshold(responses), STRENGTH)
    )
