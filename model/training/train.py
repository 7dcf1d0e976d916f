"""Training: from labelled masks to a bank. It is seeded, so the same input gives the same model."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ..bank import Bank
from ..descriptor.chain import describe, stances_of
from ..descriptor.method import PAPER, ROBUST, UNKNOWN
from ..errors import GsppedError
from ..formats import Array
from ..trained import Conflict, Examples, Model, Options, Progress, as_templates, silent
from . import calibrate, checks, copies, filter_search, radii
from .corners import sharpened
from .extend import relearnt
from .pool import pool, turned
from .prune import prune_to
from .select import select
from .trials import is_crowded, tried
from .unwanted import refusing

SAMPLES_PER_TEMPLATE = 10
"""Smaller clusters would give templates of single damaged views, which let strangers in."""
ELONGATION_LIMIT = 10
"""About a factor of 1.24 in the ratio of length to width."""
MARGIN = 4
"""Another class must be at least a quarter further away."""
SMALLEST = 16
"""The SIZE of a disc of 16 pixels. Smaller shapes are rejected, unless such were taught."""


def train(examples: Examples, options: Options | None = None, progress: Progress = silent) -> Model:
    """Only taught pictures shape the classes. A shape learnt online gets one template at most."""
    options = options or Options()
    if len(examples.names) > options.capacity:
        raise GsppedError(
            f"a capacity of {options.capacity} is too small for {len(examples.names)} classes"
        )
    random = np.random.default_rng(options.seed)
    recipe = _robust if options.method == ROBUST.name else _paper
    found = recipe(examples.without_learnt(), options, random, progress)
    model = _among(found, examples, np.flatnonzero(examples.taught))
    return relearnt(model, np.flatnonzero(~examples.taught))


def _among(model: Model, examples: Examples, places: Array) -> Model:
    """The model with other examples, among which its own have these places."""
    guides, symmetries = model.guides.copy(), np.ones(len(examples.masks), np.int64)
    guides["origin"] = places[guides["origin"]]
    if model.symmetries is not None:
        # Of those with the same place, the first counts.
        symmetries[places[::-1]] = model.symmetries[::-1]
    return replace(
        model,
        examples=examples,
        origins=places[model.origins],
        guides=guides,
        symmetries=None if model.symmetries is None else symmetries,
        conflicts=tuple(
            each._replace(example=int(places[each.example])) for each in model.conflicts
        ),
    )


def _paper(examples: Examples, options: Options, random: Generator, progress: Progress) -> Model:
    """Sections 5 and 6 as they stand: every known picture is a template until it is pruned."""
    origins = np.tile(np.arange(len(examples.masks)), 1 + options.mirror)
    mirrored = np.arange(len(origins)) >= len(examples.masks)
    sides = [examples.masks, examples.masks[..., ::-1]][: 1 + options.mirror]
    descriptors = np.concatenate([describe(PAPER, masks) for masks in sides])
    labels = examples.labels[origins]
    known = labels != UNKNOWN

    limits, misses = radii.deviations(descriptors, labels), radii.MISSES
    if options.search_filter:
        limits, misses = filter_search.search(PAPER, descriptors, labels, random)
    # The radii are found behind the unscaled filter. A narrower one would hide the neighbours that
    # bound them, and so make a more cautious model less precise.
    settings = radii.filter_settings(PAPER, limits, misses)
    radius = radii.paper_radii(
        PAPER, descriptors[known], labels[known], descriptors, labels, settings, options.vigilance
    )
    templates = as_templates(
        PAPER, descriptors[known], label=labels[known], radius=radius, mirrored=mirrored[known]
    )
    kept = prune_to(PAPER, templates, options.capacity, options.cutoff)
    settings = radii.filter_settings(PAPER, limits * options.vigilance**2, misses)
    return Model(examples, options, Bank(PAPER, templates[kept], settings), origins[known][kept])


def _robust(examples: Examples, options: Options, random: Generator, progress: Progress) -> Model:
    found = copies.find(examples)
    if options.upright is None:
        conflicts = [each.conflict(examples) for each in found]
        return _checked(examples, options, conflicts, random, progress)
    widened, places = copies.shared(examples, found)
    return _among(_checked(widened, options, [], random, progress), examples, places)


def _checked(
    examples: Examples,
    options: Options,
    conflicts: list[Conflict],
    random: Generator,
    progress: Progress,
) -> Model:
    samples = pool(examples, options.mirror, random, progress)
    known = samples[samples["label"] != UNKNOWN]
    for label in set(range(len(examples.names))) - set(known["label"].tolist()):
        raise GsppedError(f"the pictures of {examples.names[label]} hold only scattered specks")
    pictures = known[known["real"]]
    # The next shape of a class that varies may lean the other way.
    other_way = turned(pictures)
    other_way["weight"] = 1
    count = min(options.capacity, max(2 * len(pictures), len(known) // SAMPLES_PER_TEMPLATE))
    upright = options.upright is not None
    chosen = select(np.concatenate([known, other_way]), count, upright, random, progress)

    settings = radii.filter_settings(
        ROBUST,
        np.array([ELONGATION_LIMIT * options.vigilance**2]),
        0,
        MARGIN,
        upright=options.upright_turn,
        least=min(
            SMALLEST, stances_of(examples.masks[examples.labels != UNKNOWN])["size"].min() // 2
        ),
    )

    def complete(crowded: bool) -> Model:
        made = checks.make(
            examples, options, chosen, samples, settings, conflicts, not crowded, progress
        )
        settings["references"] = len(made.check.references)
        radius = calibrate.robust_radii(chosen, samples, options.vigilance, settings, made.cleared)
        templates = as_templates(
            ROBUST, chosen, label=chosen["label"], radius=radius, mirrored=chosen["mirrored"]
        )
        kept = prune_to(ROBUST, templates, options.capacity, options.cutoff)
        templates["label"] = made.heads[templates["label"]]
        bank, origins = Bank(ROBUST, templates[kept], settings, made.check), chosen["origin"][kept]
        model = Model(
            examples, options, bank, origins, made.guides, made.symmetries, made.conflicts
        )
        return tried(model, samples, made.cleared, crowded, random, progress)

    model = complete(crowded=False)
    # A group gives up the descriptor's margin, and a crowd has strangers that pass the check.
    return refusing(sharpened(complete(crowded=True) if is_crowded(model) else model, random))
