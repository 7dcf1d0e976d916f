"""The search for filter thresholds: equation 14."""

import numpy as np
from numpy.random import Generator
from scipy.optimize import differential_evolution

from ..bank import Bank
from ..descriptor.method import UNKNOWN, Method
from ..formats import Array
from ..trained import as_templates
from .metrics import Score
from .radii import MISSES, deviations, filter_settings, paper_radii

PENALTY = 50
"""A wrong label costs as much as this many rejections."""
SAMPLES = 1200
GENERATIONS = 30
POPULATION_PER_GENE = 3
WIDEST = 3
"""Standard deviations."""


def penalty(score: Score) -> int:
    return score.missed + PENALTY * (score.confused + score.intruders)


def search(
    method: Method, descriptors: Array, labels: Array, random: Generator
) -> tuple[Array, int]:
    """The thresholds and the miss limit with the least penalty, by differential evolution.

    A template always finds itself, so one half of the samples is judged against the other.
    """
    spread = deviations(descriptors, labels)
    taught, judged = np.array_split(random.permutation(len(labels))[:SAMPLES], 2)
    known = taught[labels[taught] != UNKNOWN]
    if not len(known) or not len(judged):
        return spread, MISSES

    def cost(genes: Array) -> int:
        settings = filter_settings(method, genes[:-1] * spread, round(genes[-1]))
        radius = paper_radii(
            method, descriptors[known], labels[known], descriptors[taught], labels[taught], settings
        )
        templates = as_templates(method, descriptors[known], label=labels[known], radius=radius)
        answers = Bank(method, templates, settings).search(descriptors[judged])
        return penalty(Score.of(labels[judged], answers["label"]))

    count = method.feature_count
    best = differential_evolution(
        cost,
        [(0, WIDEST)] * count + [(0, count // 2)],
        x0=[1] * count + [min(MISSES, count // 2)],
        integrality=[False] * count + [True],
        popsize=POPULATION_PER_GENE,
        maxiter=GENERATIONS,
        polish=False,
        rng=random,
    ).x
    return best[:-1] * spread, round(best[-1])
