"""Training: from labelled masks to a bank. It is seeded, so the same input gives the same model."""

import numpy as np
from numpy.random import Generator

from ..bank import Bank
from ..descriptor.chain import describe
from ..descriptor.method import PAPER, ROBUST, UNKNOWN
from ..errors import GsppedError
from ..formats import Array
from ..trained import Examples, Model, Options, Progress, as_templates, silent
from . import calibrate, filter_search, radii
from .extend import relearnt
from .pool import pool, turned
from .prune import prune_to
from .select import select

SAMPLES_PER_TEMPLATE = 10
"""Smaller clusters would give templates of single damaged views, which let strangers in."""
ELONGATION_LIMIT = 10
"""About a factor of 1.24 in the ratio of length to width."""
MARGIN = 4
"""Another class must be at least a quarter further away."""


def train(examples: Examples, options: Options | None = None, progress: Progress = silent) -> Model:
    """Only taught pictures shape the classes. A shape learnt online gets one template at most."""
    options = options or Options()
    if len(examples.names) > options.capacity:
        raise GsppedError(
            f"a capacity of {options.capacity} is too small for {len(examples.names)} classes"
        )
    random = np.random.default_rng(options.seed)
    recipe = _robust if options.method == ROBUST.name else _paper
    bank, origins = recipe(examples.without_learnt(), options, random, progress)
    model = Model(examples, options, bank, np.flatnonzero(examples.taught)[origins])
    return relearnt(model, np.flatnonzero(~examples.taught))


def _paper(
    examples: Examples, options: Options, random: Generator, progress: Progress
) -> tuple[Bank, Array]:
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
    return Bank(PAPER, templates[kept], settings), origins[known][kept]


def _robust(
    examples: Examples, options: Options, random: Generator, progress: Progress
) -> tuple[Bank, Array]:
    samples = pool(examples, options.mirror, random, progress)
    known = samples[samples["label"] != UNKNOWN]
    for label in set(range(len(examples.names))) - set(known["label"].tolist()):
        raise GsppedError(f"the pictures of {examples.names[label]} hold only scattered specks")
    pictures = known[known["real"]]
    # The next shape of a class that varies may lean the other way.
    other_way = turned(pictures)
    other_way["weight"] = 1
    count = min(options.capacity, max(2 * len(pictures), len(known) // SAMPLES_PER_TEMPLATE))
    chosen = select(np.concatenate([known, other_way]), count, random, progress)

    radius = calibrate.robust_radii(chosen, samples, options.vigilance)
    templates = as_templates(
        ROBUST, chosen, label=chosen["label"], radius=radius, mirrored=chosen["mirrored"]
    )
    limits = np.array([ELONGATION_LIMIT * options.vigilance**2])
    kept = prune_to(ROBUST, templates, options.capacity, options.cutoff)
    settings = radii.filter_settings(ROBUST, limits, 0, MARGIN)
    return Bank(ROBUST, templates[kept], settings), chosen["origin"][kept]
