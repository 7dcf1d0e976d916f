"""Online extension of the representative set: section 7."""

from dataclasses import replace

import numpy as np

from ..arrays import as_masks
from ..descriptor.chain import describe
from ..descriptor.method import ROBUST, TURN, UNKNOWN
from ..errors import GsppedError
from ..formats import Array
from ..trained import Model, as_templates
from ..verdict import Verdict
from . import calibrate, radii
from .pool import as_samples
from .prune import prune

SAFE = 0.5
"""A decision is safe within this share of the radius (equation 22)."""
CANDIDATE = 0.75
"""A shape is a candidate from this share outward (equation 23)."""


def extend(model: Model, frames: Array, candidate: float = CANDIDATE) -> Model:
    """The model with templates appended for what it learns from successive masks of one object.

    A candidate is taken only if the frames on both sides of it are safe decisions for its class.
    All three must be accepted by templates that came from taught pictures: so a stranger that
    passes through is not learnt, and the class cannot drift step by step. The bank never grows
    past its capacity.
    """
    if not 0 <= candidate <= 1:
        raise GsppedError(f"a candidate's share of the radius must be 0 to 1, not {candidate}")
    bank, method, frames = model.bank, model.bank.method, as_masks(frames)
    results = bank.classify(frames)
    accepted = results["verdict"] == Verdict.ACCEPTED
    accepted &= model.examples.taught[model.origins[results["template"]]]
    safe = accepted & (results["distance"] <= method.as_distance(SAFE) * results["radius"])
    chosen = accepted & (results["distance"] >= method.as_distance(candidate) * results["radius"])
    labels = results["label"]
    steady = safe[:-2] & safe[2:] & (labels[:-2] == labels[1:-1]) & (labels[2:] == labels[1:-1])
    picked = np.flatnonzero(chosen[1:-1] & steady) + 1
    if not len(picked) or not _room(model):
        return model

    templates, supported = _templates(model, frames[picked], labels[picked])
    if not len(supported):
        return model
    kept = prune(method, templates, SAFE)[: _room(model)]
    new = picked[supported[kept]]
    grown = replace(model, examples=model.examples.with_learnt(frames[new], labels[new]))
    return _appended(grown, templates[kept], len(model.examples.masks) + np.arange(len(new)))


def rebased(current: Model, before: Model, after: Model) -> Model:
    """`current` with the shapes that `after` has learnt online since `before`.

    `current` may have been trained again or extended meanwhile, so each shape is judged anew.
    Those of a class that it no longer has are left out.
    """
    examples, theirs = current.examples, after.examples
    numbers = {name: label for label, name in enumerate(examples.names)}
    seen = {mask.tobytes() for model in (current, before) for mask in model.examples.masks}
    new = [
        index
        for index in np.flatnonzero(~theirs.taught)
        if theirs.masks[index].tobytes() not in seen
        and theirs.name(theirs.labels[index]) in numbers
    ]
    if not new:
        return current
    labels = np.array([numbers[theirs.name(label)] for label in theirs.labels[new]])
    grown = replace(current, examples=examples.with_learnt(theirs.masks[new], labels))
    return relearnt(grown, len(examples.masks) + np.arange(len(new)))


def relearnt(model: Model, learnt: Array) -> Model:
    """The model with a template for each of these examples that its taught pictures support.

    The others, and those for which there is no room, stay among the examples without one.
    """
    if not len(learnt):
        return model
    templates, supported = _templates(
        model, model.examples.masks[learnt], model.examples.labels[learnt]
    )
    return _appended(model, templates[: _room(model)], learnt[supported[: _room(model)]])


def _templates(model: Model, masks: Array, labels: Array) -> tuple[Array, Array]:
    """Templates for the masks that the taught templates give these labels, and their indices."""
    bank, method, examples = model.taught_bank, model.bank.method, model.examples
    results = bank.classify(masks)
    supported = np.flatnonzero(results["label"] == labels)
    if not len(supported):
        return bank.templates[:0], supported

    new, found, taught = describe(method, masks[supported]), results[supported], examples.taught
    stored, stored_labels = describe(method, examples.masks[taught]), examples.labels[taught]
    # It leads to the references of the template that vouched for it, so the check stays as strict.
    carried, vigilance = bank.templates["label"][found["template"]], model.options.vigilance
    if method is ROBUST:
        samples = as_samples(stored, stored_labels)
        samples["origin"] = np.arange(len(samples))
        mates = np.zeros((len(examples.names), UNKNOWN + 1), bool)
        known = bank.templates["label"] != UNKNOWN
        mates[bank.templates["label"][known], model.classes[: len(known)][known]] = True
        radius = calibrate.robust_radii(
            as_samples(new, carried), samples, vigilance, bank.settings, mates[:, stored_labels]
        )
    else:
        radius = radii.paper_radii(
            method, new, found["label"], stored, stored_labels, bank.settings, vigilance
        )
    templates = as_templates(
        method,
        new,
        label=carried,
        # An unlabelled shape earns no more trust than the template that vouched for it.
        radius=np.minimum(radius, found["radius"]),
        angle=new["angle"] + found["angle"] & TURN.high,
        mirrored=found["mirrored"],
    )
    return templates, supported


def _appended(model: Model, templates: Array, origins: Array) -> Model:
    bank = replace(model.bank, templates=np.concatenate([model.bank.templates, templates]))
    return replace(model, bank=bank, origins=np.concatenate([model.origins, origins]))


def _room(model: Model) -> int:
    return max(0, model.options.capacity - len(model.bank.templates))
