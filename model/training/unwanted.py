"""Makes sure that no picture under `_unknown` gets a label, whatever the options."""

from dataclasses import replace

import numpy as np

from ..descriptor.method import UNKNOWN
from ..trained import Clash, Conflict, Model


def refusing(model: Model) -> Model:
    """The radius of a template that accepts one shrinks. If the two are equal, the template itself
    becomes one that rejects."""
    examples = model.examples
    unwanted = np.flatnonzero(examples.labels == UNKNOWN)
    results = model.bank.classify(examples.masks[unwanted])
    labelled = results["label"] != UNKNOWN
    if not labelled.any():
        return model
    templates, found = model.bank.templates.copy(), results[labelled]
    np.minimum.at(templates["radius"], found["template"], np.maximum(found["distance"] - 1, 0))
    templates["label"][found["template"][found["distance"] == 0]] = UNKNOWN
    pairs = zip(found["label"].tolist(), unwanted[labelled].tolist(), strict=True)
    conflicts = dict.fromkeys(
        [*model.conflicts, *(Conflict(Clash.UNWANTED, *pair) for pair in pairs)]
    )
    # A template that has changed its label may have been the rival that held another picture back.
    return refusing(
        replace(model, bank=replace(model.bank, templates=templates), conflicts=tuple(conflicts))
    )
