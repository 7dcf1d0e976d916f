"""Parts that touch: an object is cut where it is pinched, and the pieces are offered."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import cv2
import numpy as np

from gspped.model.formats import Array
from gspped.model.mask import fit

from ..answers import Answer
from ..pictures.blobs import mended, padded
from ..pictures.neighbours import Group, connected, merged
from ..pictures.placing import part_of
from ..pictures.shapes import Shape
from .choice import CLOSE, Offer, Reading, best, is_close
from .contacts import Contact, contacts

ATOMS = 7
"""Every group of up to so many is tried."""
SUBSTANTIAL = 0.15
"""What touches a part has this share of its area. Anything less may be a tab of a look-alike."""
CRUMB = 0.02
"""This share of that again is only a chip between two cuts."""
CONVEX = 0.95
"""The share of its hull that a plain shape fills, such as a bar or a disc."""


def split(shape: Shape, least: float) -> Iterator[Offer]:
    """Pieces have the `least` area."""
    if shape.area >= 2 * least and (cuts := contacts(shape.crisp)):
        atoms = _Atoms(shape, cuts, least)
        yield Offer([fit(atoms.silhouette(group)[0]) for group in atoms.groups], atoms.judge)


@dataclass(frozen=True, eq=False)
class _Atoms:
    """What an object falls into if it is cut at every place where two parts may touch."""

    shape: Shape
    cuts: Sequence[Contact]
    least: float

    @cached_property
    def sides(self) -> Array:
        """For each cell of the silhouette its atom, from 1, twice. A cut belongs to both sides."""
        apart = self.shape.crisp.astype(np.uint8)
        for cut in self.cuts:
            cv2.line(apart, *cut.ends, 0)
        count, atoms = cv2.connectedComponents(apart, connectivity=4, ltype=cv2.CV_16U)
        upwards = self._spread(atoms)
        downwards = self._spread((count - atoms) * apart)
        return np.array([upwards, (count - downwards) * (downwards > 0)])

    def _spread(self, atoms: Array) -> Array:
        """Each cell of a cut takes the highest number beside it."""
        for _ in range(2):
            nearby = cv2.dilate(atoms, np.ones((3, 3), np.uint8))
            atoms = np.where(atoms > 0, atoms, nearby * self.shape.crisp)
        return atoms

    @property
    def numbers(self) -> Array:
        return self.sides[0]

    @cached_property
    def areas(self) -> Array:
        """In pixels of the picture."""
        return np.bincount(self.numbers.ravel()) * self.shape.grain.prod()

    @cached_property
    def bounds(self) -> Array:
        """Left, top, right and bottom of each atom."""
        cells = self.sides.nonzero()
        _, y, x = cells
        bounds = np.tile([*self.numbers.shape[::-1], 0, 0], (len(self.areas), 1))
        for side, (extreme, at) in enumerate(
            [(np.minimum, x), (np.minimum, y), (np.maximum, x + 1), (np.maximum, y + 1)]
        ):
            extreme.at(bounds[:, side], self.sides[cells], at)
        return bounds

    @cached_property
    def borders(self) -> list[tuple[Contact, int, int]]:
        """Each cut with each pair of atoms that it parts, the longest cut first."""
        borders = []
        for cut in sorted(self.cuts, key=lambda cut: -math.dist(*cut.ends)):
            (left, top), (right, bottom) = np.sort(cut.ends, axis=0)
            window = self.numbers[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2]
            first, last = np.subtract(cut.ends, (max(left - 1, 0), max(top - 1, 0)))
            line = cv2.line(np.zeros(window.shape, np.uint8), first, last, 1, 3)
            beside = sorted(set(window[line > 0].tolist()) - {0})
            borders += [(cut, one, other) for one, other in permutations(beside, 2)]
        return borders

    @cached_property
    def links(self) -> dict[int, dict[int, bool]]:
        """For each atom and each neighbour, whether they meet only at pinches."""
        links: dict[int, dict[int, bool]] = {k: {} for k in range(1, len(self.areas))}
        for cut, one, other in self.borders:
            links[one][other] = links[one].get(other, True) and cut.pinched
        return links

    @cached_property
    def groups(self) -> list[Group]:
        """Any few atoms, and any number that only narrower cuts part from the rest."""
        groups = [*connected(self.links, ATOMS), *(group for group, _ in merged(self.borders))]
        sizes = {group: self.areas[list(group)].sum() for group in groups}
        most = self.shape.area / (1 + SUBSTANTIAL)
        return [g for g, area in sizes.items() if self.least <= area <= most and not g & self.cut]

    @cached_property
    def cut(self) -> set[int]:
        """The atoms that reach the picture's edge, as no whole part does."""
        if not self.shape.cut:
            return set()
        view, corner = self.shape.viewport, self.shape.viewport.corner(self.shape.box)
        near, far = self.bounds[:, :2] + corner, self.bounds[:, 2:] + corner
        margins = np.minimum(near, view.size[::-1] - far).min(axis=1)
        return set(np.flatnonzero(margins <= view.rim).tolist())

    def silhouette(self, group: Group) -> tuple[Array, int, int, Array]:
        """Mended like the object, its left and top, and as it is."""
        members = list(group)
        left, top = self.bounds[members, :2].min(axis=0).tolist()
        right, bottom = self.bounds[members, 2:].max(axis=0).tolist()
        chosen = np.zeros(len(self.areas), bool)
        chosen[members] = True
        piece = chosen[self.sides[:, top:bottom, left:right]].any(axis=0)
        return piece if self.shape.unmended is None else mended(piece), left, top, piece

    def judge(self, answers: list[Answer]) -> list[Reading]:
        found = {}
        for group, answer in zip(self.groups, answers, strict=True):
            if is_close(answer):
                silhouette, left, top, crisp = self.silhouette(group)
                piece = part_of(self.shape, silhouette, left, top, crisp)
                found[Reading(piece, answer, (self.shape,))] = group
        while True:
            kept = best(list(found))
            labelled = {atom for each in kept for atom in found[each]}
            distinct = {atom for each in kept if not _is_plain(each.shape) for atom in found[each]}
            unsure = [
                r for r in kept if not self._is_parted(r.answer, found[r], labelled, distinct)
            ]
            if not unsure:
                return kept
            found = {each: group for each, group in found.items() if each not in unsure}

    def _is_parted(
        self, answer: Answer, group: Group, labelled: set[int], distinct: set[int]
    ) -> bool:
        """Whether each cut round a labelled piece is plainly a contact.

        Any bracket can be cut into two bars, so a cut that is no pinch needs `distinct` parts on
        both sides. What has no label may be the tab of a look-alike if it is small, or the body of
        a stranger if the piece is plain, like the bowl of a spoon, or of a class that varies.
        """
        exact = (answer.tolerance or 0) <= CLOSE and group <= distinct
        needed, own = SUBSTANTIAL * self.areas[list(group)].sum(), [*group]
        for inner in own:
            for atom, pinched in self.links[inner].items():
                if atom in own:
                    continue
                if self.areas[atom] < CRUMB * needed:
                    own.append(atom)
                elif not {atom, *group} <= distinct and not (
                    pinched and (atom in labelled or (exact and self._beyond(atom, own) >= needed))
                ):
                    return False
        return True

    def _beyond(self, first: int, barred: list[int]) -> float:
        """The area of an atom and of all that hangs on it."""
        reached = [first]
        for atom in reached:
            reached += [new for new in self.links[atom] if new not in reached + barred]
        return self.areas[reached].sum()


def _is_plain(shape: Shape) -> bool:
    solid = shape.silhouette.view(np.uint8)
    hull = cv2.fillConvexPoly(np.zeros_like(solid), cv2.convexHull(cv2.findNonZero(solid)), 1)
    holes = cv2.connectedComponents(1 - padded(solid, 1), connectivity=4)[0] > 2
    return not holes and cv2.countNonZero(solid) > CONVEX * cv2.countNonZero(hull)
