"""Online extension of the representative set: section 7."""

from dataclasses import replace

import numpy as np

from ..bank import Verdict
from ..descriptor.chain import describe
from ..descriptor.method import ROBUST, TURN
from ..formats import Array
from ..trained import Model, as_templates
from . import calibrate, radii
from .pool import as_samples
from .prune import prune

SAFE = 0.5
"""A decision is safe within this share of the radius (equation 22)."""
CANDIDATE = 0.75
"""A shape is a candidate from this share outward (equation 23)."""
LEARNED = "learned online"
"""The source of an example that no one has labelled."""


def extend(model: Model, frames: Array, candidate: float = CANDIDATE) -> Model:
    """The model with templates appended for what it learns from successive masks of one object.

    A candidate is taken only if the frames on both sides of it are safe decisions for its class,
    by templates that came from taught pictures: so a stranger that passes through is not learnt,
    and the class cannot drift step by step. The bank never grows past its capacity.
    """
    bank, method, examples = model.bank, model.bank.method, model.examples
    descriptors = describe(method, frames)
    results = bank.search(descriptors)
    accepted = results["verdict"] == Verdict.ACCEPTED
    taught = np.array(examples.sources) != LEARNED
    safe = accepted & (results["distance"] <= method.as_distance(SAFE) * results["radius"])
    safe &= taught[model.origins[results["template"]]]
    chosen = accepted & (results["distance"] >= method.as_distance(candidate) * results["radius"])
    labels = results["label"]
    steady = safe[:-2] & safe[2:] & (labels[:-2] == labels[1:-1]) & (labels[2:] == labels[1:-1])
    picked = np.flatnonzero(chosen[1:-1] & steady) + 1
    room = model.options.capacity - len(bank.templates)
    if not len(picked) or room <= 0:
        return model

    new, found = descriptors[picked], results[picked]
    stored, stored_labels = describe(method, examples.masks[taught]), examples.labels[taught]
    vigilance = model.options.vigilance
    if method is ROBUST:
        radius = calibrate.robust_radii(
            as_samples(new, found["label"]), as_samples(stored, stored_labels), vigilance
        )
    else:
        radius = radii.paper_radii(
            method, new, found["label"], stored, stored_labels, bank.settings, vigilance
        )
    templates = as_templates(
        method,
        new,
        label=found["label"],
        # An unlabelled shape earns no more trust than the template that vouched for it.
        radius=np.minimum(radius, found["radius"]),
        angle=new["angle"] + found["angle"] & TURN.high,
        mirrored=found["mirrored"],
    )
    kept = prune(method, templates, SAFE)[:room]
    return replace(
        model,
        examples=replace(
            examples,
            masks=np.vstack([examples.masks, frames[picked[kept]]]),
            labels=np.concatenate([examples.labels, found["label"][kept]]),
            sources=examples.sources + (LEARNED,) * len(kept),
        ),
        bank=replace(bank, templates=np.concatenate([bank.templates, templates[kept]])),
        origins=np.concatenate([model.origins, len(examples.masks) + np.arange(len(kept))]),
    )
