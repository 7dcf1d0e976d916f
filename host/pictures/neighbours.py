"""Which pieces lie near each other, and the groups that they form."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from gspped.model.formats import Array, parts

from .regions import POINTS

STRIDE = 5
BUDGET = 24
"""Groups for each member, at most."""
TURNS = np.exp(1j * np.pi * np.arange(6) / 6).astype(np.complex64)
CONCENTRIC = 0.2
"""Pieces whose centres lie within this share of a length have no line that joins them."""
LIKE, LOOSER = 0.9, 1.5
"""A piece of LIKE size belongs to a word across a LOOSER gap, since a 57 is set wider than a 50."""
PAIRS = 1 << 17
"""Boxes that are compared at once."""
Group = frozenset[int]


def points_of(silhouette: Array, count: int = POINTS) -> Array:
    """So many points, x + yj, round its outside."""
    lines, _ = cv2.findContours(silhouette.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    line = np.concatenate(lines).reshape(-1, 2)
    return line[np.arange(count) * len(line) // count] @ np.array([1, 1j])


class Link(NamedTuple):
    """From one piece to another, or the limits within which they are neighbours.

    A breadth is measured across the line that joins the two. In a word, it is a letter's height.
    """

    gap: float = 0
    """Between them, as a share of the narrower one's breadth..."""
    span: float = 0
    """...and of the longer one's length."""
    ratio: float = inf
    """Of the other's breadth to its own."""

    def within(self, limits: Link) -> bool:
        return self.gap <= limits.gap and self.span <= limits.span and self.ratio >= limits.ratio

    @property
    def loose(self) -> Link:
        return Link(LOOSER * self.gap, LOOSER * self.span, LIKE)

    @staticmethod
    def widest(links: Iterable[Link]) -> Link:
        gaps, spans, ratios = zip(Link(), *links, strict=True)
        return Link(max(gaps), max(spans), min(ratios))

    @staticmethod
    def narrowest(links: Iterable[Link]) -> Link:
        gaps, spans, ratios = zip(*links, strict=True)
        return Link(min(gaps), min(spans), max(ratios))


@dataclass(frozen=True, eq=False)
class Neighbours:
    points: Array
    """As [piece, point]."""
    limits: Link

    @cached_property
    def links(self) -> dict[int, dict[int, Link]]:
        """From each piece to those that are near enough, whatever their size."""
        found: dict[int, dict[int, Link]] = {piece: {} for piece in range(len(self.points))}
        points, limits = self.points.astype(np.complex64), self.limits
        lengths = np.ptp((points[:, None] * TURNS[:, None]).real, axis=2).max(axis=1) + 1
        centres = points.mean(axis=1)
        radii = np.abs(points - centres[:, None]).max(axis=1)
        for part in parts(len(points), 1 + PAIRS // (1 + len(points))):
            own = lengths[part, None]
            reach = np.minimum(
                limits.gap * np.minimum(own, lengths), limits.span * np.maximum(own, lengths)
            )
            apart = np.abs(centres[part, None] - centres) - radii[part, None] - radii
            near = np.array(np.tril(apart <= reach + 1, part.start - 1).nonzero())
            for few in parts(near.shape[1], PAIRS // points.shape[1]):
                gaps = _gaps(points[near[0, few] + part.start], points[near[1, few]]) - 1
                close = gaps <= reach[*near[:, few]]
                pair = near[:, few][:, close] + [[part.start], [0]]
                way, longer = np.subtract(*centres[pair]), lengths[pair].max(axis=0)
                across = np.ptp((points[pair] * np.exp(-1j * np.angle(way))[:, None]).imag, axis=2)
                sizes = np.where(np.abs(way) > CONCENTRIC * longer, across + 1, lengths[pair])
                table = np.array([*gaps[close] / [sizes.min(axis=0), longer], sizes[1] / sizes[0]])
                for (a, b), (gap, span, ratio) in zip(
                    pair.T.tolist(), table.T.tolist(), strict=True
                ):
                    found[a][b], found[b][a] = Link(gap, span, ratio), Link(gap, span, 1 / ratio)
        return found

    @cached_property
    def _mutual(self) -> dict[int, list[int]]:
        """The neighbours that are of like size."""
        links, limits = self.links, self.limits
        return {
            a: [b for b in links[a] if links[a][b].within(limits) and links[b][a].within(limits)]
            for a in links
        }

    def linkage(self, most: float = inf) -> Iterator[tuple[Group, Link]]:
        """The groups that form as ever wider gaps are bridged, each with its last link."""
        links = [(self.links[a][b], a, b) for a, near in self._mutual.items() for b in near]
        return merged(sorted(links, key=lambda each: each[0][1:]), most)

    def groups(self, most: int) -> list[Group]:
        """Of two to `most` pieces."""
        tight = {group for group, _ in self.linkage(most)}
        return sorted(tight | {g for g in connected(self._mutual, most) if len(g) > 1}, key=sorted)

    def around(self, group: Group, limits: Link) -> set[int]:
        """The other pieces that are neighbours of a group within these limits."""
        links = (each for piece in group for each in self.links[piece].items())
        return {other for other, link in links if link.within(limits)} - group

    def alike(self, group: Group, limits: Link) -> set[int]:
        """Those of like size within the loose limits, which its own limits must cover."""
        near = self.around(group, limits.loose)
        return {other for other in near if self.around(frozenset([other]), limits.loose) & group}


def _gaps(some: Array, others: Array) -> Array:
    """Between the points of each that lie nearest to one of a few of the other's."""
    rows = np.arange(len(some))[:, None]
    nearest = np.abs(some[:, None] - others[:, ::STRIDE, None]).argmin(axis=2)
    return np.abs(some[rows, nearest, None] - others[:, None]).min(axis=(1, 2))


def merged[T](links: Iterable[tuple[T, int, int]], most: float = inf) -> Iterator[tuple[Group, T]]:
    """The groups of up to `most` that form as the links join their members, each with its link."""
    groups: dict[int, Group] = {}
    crowd: set[int] = set()
    for link, one, other in links:
        if other not in (own := groups.get(one, frozenset([one]))):
            joined = own | groups.get(other, {other})
            if len(joined) > most or one in crowd or other in crowd:
                crowd |= joined
            else:
                groups |= dict.fromkeys(joined, joined)
                yield joined, link


def connected(links: Mapping[int, Iterable[int]], most: int) -> Sequence[Group]:
    """The groups that hang together, smallest first, up to `most` members or to the BUDGET."""
    groups = latest = [frozenset([member]) for member in links]
    for _ in range(most - 1):
        larger: dict[Group, None] = {}
        for group in latest:
            larger |= {
                group | {new}: None for old in group for new in links[old] if new not in group
            }
            if len(groups) + len(larger) > BUDGET * len(links):
                return groups
        latest = list(larger)
        groups = groups + latest
    return groups
