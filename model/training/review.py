"""What a user should know about a model before trusting it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.lib.recfunctions import repack_fields

from ..bank import Comparator
from ..descriptor.chain import describe
from ..descriptor.method import ROBUST, UNKNOWN
from ..descriptor.projections import half_turn
from ..formats import Array
from ..synthetic.views import view
from ..trained import Model

VIEWS = 1000
VIEWS_OF_A_CLASS = 10, 50
"""The fewest and the most."""
CLOSE = 1.25
"""Another class is a danger when it is less than this much further away than the right one."""
OFTEN = 0.25
NEIGHBOURS = 2
STRAY = 1.5
"""A picture is suspect when its own class is this much further away than another one."""


@dataclass(frozen=True)
class Review:
    recognised: list[float]
    """By label: the share of fresh, undamaged simulated views that get the right label."""
    confusable: list[tuple[int, int]]
    """Pairs of labels. The second may be UNKNOWN."""
    suspects: list[tuple[int, int]]
    """Examples that look mislabelled, each with the label that it resembles."""


def review(model: Model) -> Review:
    examples, bank = model.examples.without_learnt(), model.bank
    random = np.random.default_rng(model.options.seed + 1)
    count = np.clip(VIEWS // len(examples.names), *VIEWS_OF_A_CLASS)
    strangers = describe(bank.method, examples.masks[examples.labels == UNKNOWN])
    fields = ["elements", "features"]
    known = (repack_fields(records[fields]) for records in (bank.templates, strangers))
    compare = Comparator(bank.method, np.concatenate(list(known)))
    labels, groups = (
        np.append(each, np.full(len(strangers), UNKNOWN))
        for each in (model.classes, bank.templates["label"])
    )

    recognised, confusable, upright = [], set(), model.options.upright
    for label in range(len(examples.names)):
        pictures = random.choice(np.flatnonzero(examples.labels == label), count)
        views = np.array(
            [view(examples.masks[k], random, damage=0, upright=upright)[0] for k in pictures]
        )
        recognised.append(float(np.mean(bank.classify(views)["label"] == label)))
        table = bank.method.length(compare(describe(bank.method, views)))
        # The check tells the classes of one group apart.
        mates = np.isin(groups, groups[(labels == label) & (groups != UNKNOWN)])
        others, own = np.where(mates, np.inf, table), np.where(mates, table, np.inf)
        close = others.min(axis=1) < CLOSE * own.min(axis=1)
        for rival, times in Counter(labels[others.argmin(axis=1)[close]].tolist()).items():
            if times >= OFTEN * count:
                confusable.add((min(label, rival), max(label, rival)))
    places = np.flatnonzero(model.examples.taught).tolist()
    suspects = [(places[k], like) for k, like in _suspects(examples.masks, examples.labels)]
    return Review(recognised, sorted(confusable), suspects)


def _suspects(masks: Array, labels: Array) -> list[tuple[int, int]]:
    """Pictures whose nearest ones are all of one other class, and much nearer than their own."""
    if len(masks) <= NEIGHBOURS + 1:
        return []
    pictures = describe(ROBUST, masks)
    other_way = pictures.copy()
    other_way["elements"] = half_turn(pictures["elements"])
    sizes, none = np.bincount(labels), ROBUST.distance.high
    suspects = []
    compare = Comparator(ROBUST, pictures)
    for part, table in compare.slices(pictures):
        for index, row in enumerate(np.minimum(table, compare(other_way[part])), part.start):
            row[index] = none
            nearest = np.argpartition(row, NEIGHBOURS)[:NEIGHBOURS]
            like, own = labels[nearest[0]], labels[index]
            agreed = like not in (own, UNKNOWN) and (labels[nearest] == like).all()
            if agreed and sizes[own] > 1 and row[labels == own].min() > STRAY * row[nearest].max():
                suspects.append((index, int(like)))
    return suspects
