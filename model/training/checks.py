"""Makes the check of a `robust` model, from the taught pictures and the chosen templates."""

from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from ..check.check import Check
from ..check.records import ENTRY, LABELS, REFERENCE
from ..descriptor.chain import stances_of
from ..descriptor.method import UNKNOWN
from ..formats import Array
from ..trained import DEPTH, GUIDE, NO_CHECK, Clash, Conflict, Examples, Options, Progress
from . import calibrate, groups, tolerances
from .aim import aim, best_scale
from .portraits import Portrait, steps
from .rivals import SHARE, Rivals, nearby
from .symmetry import symmetry
from .tolerances import Likeness

USUAL_REFERENCES = 128
"""A model keeps within this many, as the usual hardware does, unless its classes need more."""
RIGID = 3
"""A rival is plainly another part if it deviates this many times more than a class's pictures."""
LOOSE_SYMMETRY = 5.0
"""The tolerance at which the symmetry of a loose class is judged."""


class Checks(NamedTuple):
    check: Check
    guides: Array
    symmetries: Array
    """By example."""
    conflicts: tuple[Conflict, ...]
    heads: Array
    """By label: the one that the class's templates carry."""
    cleared: Array
    """As [label, example]: whether the check keeps that example from that class's label."""


def make(
    examples: Examples,
    options: Options,
    templates: Array,
    samples: Array,
    settings: Array,
    copies: list[Conflict],
    grouped: bool,
    progress: Progress,
) -> Checks:
    """`copies` are the conflicts that are known already. Classes join only if `grouped`."""
    stances, upright = stances_of(examples.masks), options.upright_turn
    likenesses = [
        tolerances.learn(
            label,
            np.flatnonzero(examples.labels == label),
            examples.masks,
            stances,
            options.mirror,
            upright,
        )
        for label in progress(range(len(examples.names)), "Learning tolerances")
    ]
    _thin_out(likenesses, max(USUAL_REFERENCES, len(likenesses) * (1 + options.mirror)))
    reaches, clean = calibrate.open_radii(templates) / calibrate.ETA, samples[~samples["damaged"]]

    def compare(likeness: Likeness, scale: int, mates: Array) -> Rivals:
        own = templates["label"] == likeness.label
        others = np.isin(examples.labels, np.flatnonzero(mates)) & (
            examples.labels != likeness.label
        )
        near = [*nearby(templates[own], reaches[own], clean, settings), *np.flatnonzero(others)]
        distinct, confused = np.array([*dict.fromkeys(near)], int), doubts[likeness.label] > 0
        return Rivals(likeness, scale, distinct, examples, stances, upright, confused | (mates > 0))

    doubts = groups.doubts(len(likenesses), templates, clean, settings)
    rivals = [
        compare(each, best_scale(each.portraits), doubts[each.label])
        for each in progress(likenesses, "Comparing classes")
    ]
    sizes = [len(likeness.portraits) for likeness in likenesses]
    heads = groups.heads(sizes, doubts, _apart(rivals, options) & grouped)
    # The classes of a group share one fan.
    for label, mates in enumerate(heads[:, None] == heads):
        if np.count_nonzero(mates) > 1:
            pictures = [p for each in compress(likenesses, mates) for p in each.portraits]
            scale = best_scale(pictures) if label == heads[label] else rivals[heads[label]].scale
            rivals[label] = compare(likenesses[label], scale, mates)
    # One conflict of each kind with each other class is enough, but every picture to reject counts.
    conflicts = {
        (clash, label, examples.labels[example], example * (clash == Clash.UNWANTED)): Conflict(
            clash, label, example
        )
        for clash, label, example in chain(copies, *(each.conflicts for each in rivals))
    }
    for clash, label, other, _ in conflicts:
        if clash == Clash.TURNED:
            rivals[label].barred[:] = rivals[other].barred[:] = True

    cleared = heads[:, None] == np.append(heads, [-1])[np.minimum(examples.labels, len(heads))]
    symmetries = np.ones(len(examples.masks), np.int64)
    for label, each in enumerate(rivals):
        cleared[label, each.near[_kept_out(each, options) & (each.labels == UNKNOWN)]] = True
        if (tolerance := _tolerance(each, options)) < np.inf:
            for portrait in each.likeness.portraits:
                if not portrait.mirrored:
                    symmetries[portrait.origin] = symmetry(portrait, each.scale, tolerance)
        else:
            for origin in np.unique(templates["origin"][templates["label"] == label]):
                portrait = Portrait(examples.masks[origin])
                tolerance = min(each.likeness.tolerance, LOOSE_SYMMETRY)
                symmetries[origin] = symmetry(portrait, portrait.scale, tolerance)
    check, guides = _laid_out(rivals, heads, options)
    return Checks(check, guides, symmetries, tuple(conflicts.values()), heads, cleared)


def _tolerance(rivals: Rivals, options: Options) -> float:
    """Infinite for a class that is not checked."""
    tolerance = rivals.tolerance if options.tolerance is None else options.tolerance
    return np.inf if tolerance >= NO_CHECK else tolerance * options.vigilance


def _kept_out(rivals: Rivals, options: Options) -> Array:
    """For each rival, whether the check alone is sure to keep the class's label from it."""
    tolerance = _tolerance(rivals, options)
    return (SHARE * rivals.deviations >= tolerance) & (tolerance < np.inf)


def _apart(rivals: list[Rivals], options: Options) -> Array:
    checked = np.array([_tolerance(each, options) <= groups.WIDEST for each in rivals])
    apart = np.outer(checked, checked)
    for label, each in enumerate(rivals):
        # Between rigid parts the check is the better judge even of a near thing.
        rigid = tolerances.scaled(each.likeness.spread, RIGID) <= each.deviations
        sure = _kept_out(each, options) | rigid & (each.deviations > _tolerance(each, options))
        apart[label, each.labels[~sure & (each.labels != UNKNOWN)]] = False
    return apart & apart.T


def _thin_out(likenesses: list[Likeness], most: int) -> None:
    """Take the last picture from whichever class has most, until all references fit."""
    checked = [likeness for likeness in likenesses if likeness.checked]
    while sum(len(likeness.portraits) for likeness in checked) > most:
        richest = max(checked, key=lambda each: len({p.origin for p in each.portraits}))
        count = [portrait.origin for portrait in richest.portraits].index(
            richest.portraits[-1].origin
        )
        del richest.portraits[count:], richest.spans[count:]


def _laid_out(rivals: list[Rivals], heads: Array, options: Options) -> tuple[Check, Array]:
    directory = np.zeros(LABELS, ENTRY.dtype)
    references, guides = [np.zeros(0, REFERENCE.dtype)], [np.zeros(0, GUIDE.dtype)]
    for head in np.unique(heads).tolist():
        first = len(references) - 1
        for label in np.flatnonzero(heads == head).tolist():
            each, tolerance = rivals[label], _tolerance(rivals[label], options)
            portraits = each.likeness.portraits
            if tolerance == np.inf:
                # A loose class that must get no label has one reference, which passes anything.
                portraits, tolerance = portraits[: int(each.barred.all())], 100
            for place, portrait in enumerate(portraits):
                header = each.header(place, tolerance)
                header["label"] = UNKNOWN if each.barred[place] else label
                aim(portrait, each.scale, header)
                references.append(portrait.reference(each.scale, tolerance, header))
                depths = portrait.depths(each.scale).reshape(1, -1)
                guides.append(
                    GUIDE(
                        origin=[portrait.origin],
                        tolerance=DEPTH.saturate(steps(tolerance)),
                        depths=depths,
                    )
                )
        if len(references) - 1 > first:
            references[-1]["last"], directory[head] = 1, (first, rivals[head].scale)
    return Check(directory, np.concatenate(references)), np.concatenate(guides)
