"""Masks in, results out, with a full bank and an empty one."""

from dataclasses import replace
from itertools import islice

import numpy as np

from gspped.hdl.config import Config
from gspped.hdl.core import Core
from gspped.model.descriptor.chain import describe

from .bank import banks, loaded
from .check import checks, pokes
from .stimuli import Stimuli, Traffics


def component(config: Config) -> Core:
    return Core(config)


def traffic(stimuli: Stimuli) -> Traffics:
    method, masks = stimuli.method, stimuli.masks
    queries = describe(method, masks)
    for bank, count in zip(islice(banks(stimuli, queries), 2), (len(masks), 3), strict=True):
        if method.checked:
            # Each shape is to find the reference that resembles it.
            nearest = bank.search(queries)["template"]
            if len(bank.templates):
                bank.templates["label"][nearest] = np.arange(len(masks))
            bank = replace(bank, check=next(checks(stimuli)))
            bank.settings["margin"], bank.settings["least"] = 0, 9
        found = loaded(stimuli, bank, stimuli.words(masks[:count]), bank.classify(masks[:count]))
        yield replace(found, setup=found.setup | pokes(bank.check)) if method.checked else found
