"""Windows in, four responses a pixel out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.edges import Edges
from gspped.model.descriptor.edges import RESPONSE

from .stimuli import Stimuli, Traffics


def component(config: Config) -> Edges:
    return Edges(config)


def traffic(stimuli: Stimuli) -> Traffics:
    yield stimuli.traffic(
        i=stimuli.words(stimuli.windows),
        o=stimuli.edge_words(stimuli.edge_maps.responses, RESPONSE),
    )
