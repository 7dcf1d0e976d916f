"""Classes whose pictures vary, and that are turned copies of each other, such as a written 6 and 9.

`rivals` finds the copies among rigid parts, for which one picture is evidence enough.
"""

from typing import NamedTuple

import numpy as np

from ..bank import Comparator
from ..check.choice import allowed
from ..check.fan import fan
from ..check.overlay import shifted
from ..descriptor.chain import describe, stances_of
from ..descriptor.method import HALF_TURN, ROBUST, TURN, turn_size
from ..formats import Array
from ..mask import fit
from ..synthetic.views import rotation, warp
from ..trained import Clash, Conflict, Examples
from .calibrate import WIDEST
from .pool import turned
from .portraits import Portrait
from .tolerances import HEADROOM, LOOSE, spread_over

PICTURES = 8
"""Of each class that are looked at."""
AGREED = HALF_TURN // 9
"""Pictures lie the same way if they differ by less, and are turned if they differ by twice this."""
MOSTLY = 0.75


class Copies(NamedTuple):
    first: Array
    second: Array
    """Examples of each class."""
    turn: int
    """Counter-clockwise, from the first class to the second."""

    def conflict(self, examples: Examples) -> Conflict:
        return Conflict(Clash.TURNED, int(examples.labels[self.first[0]]), int(self.second[0]))


def find(examples: Examples) -> list[Copies]:
    """Two classes are copies if the pictures of each lie alike, and fit the other's after one and
    the same turn about as well as they fit their own, by the descriptor and by the check."""
    labels = range(len(examples.names))
    members = [spread_over(np.flatnonzero(examples.labels == label), PICTURES) for label in labels]
    members = [each for each in members if len(each) > 1]
    if len(members) < 2:
        return []
    seen = [describe(ROBUST, examples.masks[each]) for each in members]
    everything = np.concatenate(seen)
    compare, owners = Comparator(ROBUST, everything), np.repeat(range(len(seen)), [*map(len, seen)])
    found = []
    for first, own in enumerate(seen):
        reached = np.minimum(compare(own), compare(turned(own))).min(axis=0) <= WIDEST
        for second in np.unique(owners[reached & (owners > first)]).tolist():
            both = np.concatenate([members[first], members[second]])
            later = np.arange(len(both)) >= len(own)
            turn = _turn(np.concatenate([own, seen[second]]), later)
            if turn is not None and _as_near(_deviations(examples.masks[both]), later):
                found.append(Copies(members[first], members[second], turn))
    return found


def shared(examples: Examples, copies: list[Copies]) -> tuple[Examples, Array]:
    """For an upright model: each class also learns from its copy's pictures, turned its way.

    Returns the examples and, for each, the taught picture of its class that it counts as.
    """
    masks, places = [*examples.masks], [*range(len(examples.masks))]
    for first, second, turn in copies:
        for givers, takers, sign in (first, second, 1), (second, first, -1):
            matrix = rotation(sign * turn * 180 / HALF_TURN)
            for mask in examples.masks[givers]:
                size = np.ptp(matrix @ np.argwhere(mask).T, axis=1).max() + 1
                grey = warp(mask, matrix, float(size))
                masks.append(fit(grey >= grey.max() / 2))
                places.append(takers[0])
    sources = tuple(examples.sources[place] for place in places)
    return Examples(examples.names, np.array(masks), examples.labels[places], sources), np.array(
        places
    )


def _turn(pictures: Array, later: Array) -> int | None:
    compare = Comparator(ROBUST, pictures)
    direct, reverse = compare(pictures), compare(turned(pictures))
    table, angles = np.minimum(direct, reverse), pictures["angle"]
    turns = angles[:, None] - angles + HALF_TURN * (reverse < direct) & TURN.high
    same, across = later[:, None] == later, turns[np.ix_(~later, later)].ravel()
    middle = across[turn_size(across[:, None] - across).sum(axis=1).argmin()]
    steady = min(
        np.mean(turn_size(turns[same & ~np.eye(len(later), dtype=bool)]) <= AGREED),
        np.mean(turn_size(across - middle) <= AGREED),
    )
    copied = steady >= MOSTLY and turn_size(middle) >= 2 * AGREED and _as_near(table, later)
    return int(middle) if copied else None


def _deviations(masks: Array) -> Array:
    stances, rows = stances_of(masks), []
    for portrait in map(Portrait, masks):
        fans = shifted(fan(masks, stances, np.full(len(masks), portrait.scale)))
        shifts = allowed(portrait.header(LOOSE / 2), stances)
        rows.append(portrait.deviations(fans, portrait.scale, shifts))
    return np.array(rows)


def _as_near(table: Array, later: Array) -> bool:
    """Whether the nearest picture of the other class is typically about as near as one's own."""
    same = later[:, None] == later
    own = np.where(same & ~np.eye(len(later), dtype=bool), table, np.inf).min(axis=0)
    other = np.median(np.where(same, np.inf, table).min(axis=0))
    return bool(other < np.inf and other <= HEADROOM * np.median(own))
