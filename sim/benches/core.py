"""Masks in, results out, with a full bank and an empty one."""

from itertools import islice

from gspped.hdl.config import Config
from gspped.hdl.core import Core
from gspped.model.descriptor.chain import describe

from .bank import banks, loaded
from .stimuli import Stimuli, Traffics


def component(config: Config) -> Core:
    return Core(config)


def traffic(stimuli: Stimuli) -> Traffics:
    queries = describe(stimuli.method, stimuli.masks)
    for bank, count in zip(islice(banks(stimuli, queries), 2), (len(queries), 3), strict=True):
        yield loaded(
            stimuli, bank, stimuli.words(stimuli.masks[:count]), bank.search(queries[:count])
        )
