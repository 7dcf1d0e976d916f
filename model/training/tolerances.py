"""Learns from a class's own pictures which of them to keep as references, and how far a shape may
deviate from those. docs/training.md says how the constants were chosen."""

from dataclasses import dataclass

import numpy as np

from ..check.choice import allowed
from ..check.fan import fan
from ..check.overlay import shifted
from ..formats import Array
from .portraits import Portrait

TIGHT, TIGHT_PIXELS = 1.6, 0.9
"""Clean views of one picture stay within the greater of this percentage and this many pixels."""
LOOSE = 11.3
"""A class that needs more gains nothing from a reference."""
HEADROOM, DOUBT = 1.3, 2.0
"""The next shape may deviate by the first factor more than the taught ones do, plus the second
divided by their number."""
HIDDEN = 0.7
"""The allowance for tilt hides about this much of a deviation, so a factor applies to the sum."""
ODD, ODD_RIGID = 0.08, 1 / 3
"""A class is loose if more than this share of its pictures are like no other. The second is for a
part whose other pictures agree closely."""
COVERED, OUTLIER = 0.99, 3.0
"""The tolerance covers this share of the pictures, but none at this many times the median."""
MOST = 4
"""References of a class, apart from mirror images. Each one costs the hardware time."""
WORTHWHILE = 1.15
"""Further references must narrow the tolerance by this factor."""
CANDIDATES, JUDGES = 24, 100
"""Pictures that are tried as references, and pictures that are measured against them, at most."""


@dataclass(eq=False)
class Likeness:
    """What the check is to know of one class."""

    label: int
    portraits: list[Portrait]
    tolerance: float
    """Infinite for a loose class."""
    spans: list[tuple[int, int]]
    """For each portrait, the least and the greatest elongation of the pictures behind it."""
    spread: float
    """The deviation that the class's own pictures need: 0 for one, and infinite if it is loose."""

    @property
    def checked(self) -> bool:
        return self.tolerance < np.inf


def learn(
    label: int, origins: Array, masks: Array, stances: Array, mirror: bool, upright: int
) -> Likeness:
    """`origins` are the class's examples. `masks` and `stances` are those of all examples."""
    judges = spread_over(origins, JUDGES)
    sides = [
        [Portrait(masks[origin], origin, flip) for flip in (False, True)[: 1 + mirror]]
        for origin in spread_over(judges, CANDIDATES).tolist()
    ]
    scale = int(np.median([side[0].scale for side in sides]))
    seen = stances[judges]
    fans = shifted(fan(masks[judges], seen, np.full(len(judges), scale)))

    def measure(portrait: Portrait) -> Array:
        return portrait.deviations(fans, scale, allowed(portrait.header(LOOSE / 2), seen, upright))

    table = np.array([[measure(portrait) for portrait in side] for side in sides])
    itself = np.array([side[0].origin for side in sides])[:, None] == judges
    least = max(TIGHT, 100 * TIGHT_PIXELS / min(side[0].length for side in sides))
    chosen, spread = _cover(table.min(axis=1), itself, least)
    tolerance = max(least, scaled(spread, HEADROOM + DOUBT / max(len(judges), 2 * MOST)))

    portraits, spans = [], []
    owners = table.min(axis=1)[chosen].argmin(axis=0)
    for place, index in enumerate(chosen):
        near = (owners == place) & (table[index].min(axis=0) <= min(tolerance, LOOSE))
        elongations = seen["elongation"][near | itself[index]]
        # A picture that is its own mirror image needs one reference only.
        handed = table[index, -1, itself[index]][0] > least / 2
        kept = sides[index][: 1 + handed]
        portraits += kept
        spans += [(elongations.min(), elongations.max())] * len(kept)
    return Likeness(label, portraits, tolerance, spans, spread)


def _cover(table: Array, itself: Array, least: float) -> tuple[list[int], float]:
    """The candidates to keep and their spread, from the deviations as [candidate, judge]."""
    reach = scaled(LOOSE, 1 / HEADROOM)
    nearest = np.where(itself, np.inf, table).min(axis=0)
    lone = nearest > reach
    # A reference would pass itself at any tolerance, so it is judged by its nearest fellow. A lone
    # picture has none: it shows another form of the part, and tells nothing of the noise.
    table = np.minimum(np.where(itself, np.where(lone, 0, nearest), table), 2 * LOOSE)
    typical = float(np.median(nearest[~lone])) if not lone.all() else 0.0

    chosen: list[int] = []
    spreads, best = [], np.full(len(nearest), 2 * LOOSE)
    for _ in range(min(MOST, len(table))):
        costs = np.minimum(table, best).sum(axis=1)
        costs[chosen] = np.inf
        chosen.append(int(costs.argmin()))
        best = np.minimum(best, table[chosen[-1]])
        needs = np.where(
            itself[chosen].any(axis=0), np.minimum(best, scaled(typical, OUTLIER)), best
        )
        spreads.append(float(np.quantile(needs, COVERED)))
    enough = max(scaled(spreads[-1], WORTHWHILE), scaled(least, 1 / HEADROOM))
    count = 1 + np.flatnonzero(np.array(spreads) <= enough)[0]
    varies = len(nearest) >= MOST and lone.mean() > (ODD_RIGID if typical <= least else ODD)
    return chosen[:count], np.inf if varies or spreads[count - 1] > reach else spreads[count - 1]


def scaled(deviation: float, factor: float) -> float:
    return factor * (deviation + HIDDEN) - HIDDEN


def spread_over(items: Array, most: int) -> Array:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]
