"""Tries a model on its own pictures and classes, held out in turn, and tightens it if need be."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..bank import Bank, near_tie
from ..descriptor.method import UNKNOWN
from ..formats import Array
from ..synthetic.views import view
from ..trained import Model, Progress, Trial
from . import calibrate
from .tolerances import spread_over

FOLDS = 4
SHAPES = 1500
"""Pictures and undamaged views of them that are tried, in all."""
PRECISION, KEPT = 0.99, 0.75
"""A model is tightened until it has this precision, or only this share of its right labels left."""
WIDEST_MARGIN = 8
"""To tighten a model is to widen its margin. Smaller radii would cost more right labels."""
WORTHWHILE = 2
"""Tightening must divide the share of wrong labels by this much."""
CROWDED, PICTURES = 1 / 3, 3
"""The share of right labels below which a model is crowded, given this many pictures a class."""
STRESS = 1.1
"""The margin is chosen with the radii enlarged by this factor, as real strangers come closer than
the few that a model's own classes offer."""


def is_crowded(model: Model) -> bool:
    """Whether most held-out pictures go unnamed. Strangers then lie closer than a trial can show,
    since the tolerances were set against the very classes that it holds out."""
    trial, classes = model.trial, len(model.examples.names)
    enough = np.count_nonzero(model.examples.labels != UNKNOWN) >= PICTURES * classes
    return bool(trial and enough and classes > 1 and trial.right < CROWDED * trial.known)


def tried(
    model: Model,
    samples: Array,
    cleared: Array,
    crowded: bool,
    random: Generator,
    progress: Progress,
) -> Model:
    """The model with its `trial`, tightened as far as that shows to be worth it, or as
    far as it can afford if it is `crowded`.

    A class with one picture has none to hold out, so a model of such classes alone is not tried.
    """
    examples = model.examples
    labels, sizes = examples.labels, np.bincount(examples.labels)
    known = np.flatnonzero(labels != UNKNOWN)
    if len(known) == len(examples.names):
        return model
    origins = np.resize(spread_over(known, SHAPES), SHAPES)
    masks = examples.masks[origins]
    for index in range(len(known), SHAPES):
        masks[index] = view(masks[index], random, damage=0, upright=model.options.upright)[0]

    ranks = np.empty(len(labels), int)
    ranks[np.argsort(labels, kind="stable")] = np.arange(len(labels))
    results, radii, truths = [], [], []
    for fold in progress(range(FOLDS), "Holding out pictures"):
        strange = (labels % FOLDS == fold) & (labels != UNKNOWN) & (len(examples.names) > 1)
        unseen = (ranks % FOLDS == fold) & (sizes[labels] > 1) & (labels != UNKNOWN) & ~strange
        asked = (strange | unseen)[origins]
        bank = _without(model, strange, unseen, samples, cleared)
        stressed = bank.templates.copy()
        stressed["radius"] = bank.method.radius.saturate(STRESS * stressed["radius"])
        results.append(replace(bank, templates=stressed).classify(masks[asked]))
        radii.append(np.append(bank.templates["radius"], 0)[results[-1]["template"]])
        truths.append(np.where(strange, UNKNOWN, labels)[origins[asked]])
    found, radius, truth = map(np.concatenate, (results, radii, truths))
    usual = int(model.bank.settings["margin"][0])

    def outcome(margin: int, reach: Array) -> Trial:
        tied = near_tie(model.bank.method, found["distance"], found["rival"], margin)
        labelled = (found["label"] != UNKNOWN) & ~tied & (found["distance"] <= reach)
        right, strangers = labelled & (found["label"] == truth), truth == UNKNOWN
        counts = ~strangers, right, labelled & ~right & ~strangers, strangers, labelled & strangers
        tightened = crowded or margin != usual
        return Trial._make([*(int(np.count_nonzero(each)) for each in counts), tightened])

    trials = {each: outcome(each, found["radius"]) for each in range(usual, WIDEST_MARGIN + 1)}
    affordable = [
        each for each, trial in trials.items() if trial.right >= KEPT * trials[usual].right
    ]
    margin = max(affordable, key=lambda each: min(trials[each].precision, PRECISION))
    if crowded:
        margin = affordable[-1]
    elif WORTHWHILE * (1 - trials[margin].precision) > 1 - trials[usual].precision:
        margin = usual
    settings = model.bank.settings.copy()
    settings["margin"] = margin
    return replace(
        model, bank=replace(model.bank, settings=settings), trial=outcome(margin, radius)
    )


def _without(model: Model, strange: Array, unseen: Array, samples: Array, cleared: Array) -> Bank:
    """The bank as if the `strange` examples had not been taught, and without the templates and
    references of the `unseen` ones."""
    bank, gone = model.bank, strange | unseen
    kept = ~gone[model.origins]
    templates = bank.templates[kept]
    templates["radius"] = calibrate.robust_radii(
        templates, samples, model.options.vigilance, bank.settings, cleared | strange
    )
    references = bank.check.references.copy()
    # No shape has an elongation between these.
    references[["shortest", "longest"]][gone[model.guides["origin"]]] = 1, 0
    return replace(bank, templates=templates, check=replace(bank.check, references=references))
