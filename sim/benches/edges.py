"""Windows in, four responses a pixel out."""

from gspped.hdl.config import Config
from gspped.hdl.descriptor.edges import Edges
from gspped.model.descriptor.edges import RESPONSE

from .stimuli import Trace, Traffics


def component(config: Config) -> Edges:
    return Edges(config)


def traffic(trace: Trace) -> Traffics:
    yield trace.traffic(
        i=trace.words(trace.hard_windows), o=trace.edge_words(trace.responses, RESPONSE)
    )
