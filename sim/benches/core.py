"""Masks in, results out, with a full bank and an empty one."""

from itertools import islice

from gspped.hdl.config import Config
from gspped.hdl.core import Core
from gspped.model.descriptor.chain import describe

from .bank import banks, loaded
from .stimuli import Trace, Traffics


def component(config: Config) -> Core:
    return Core(config)


def traffic(trace: Trace) -> Traffics:
    queries = describe(trace.method, trace.masks)
    for bank, count in zip(islice(banks(trace, queries), 2), (len(queries), 3), strict=True):
        yield loaded(trace, bank, trace.words(trace.masks[:count]), bank.search(queries[:count]))
