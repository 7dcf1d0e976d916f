"""Teaching by button, and forgetting.

A lesson lays the fans of a turning part over each other, and adds up how deep each point lies
inside or outside. A point whose mean depth is beyond FIRM must agree in any later shape.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from math import hypot
from typing import NamedTuple

import numpy as np

from .. import mask
from ..check.check import Check
from ..check.choice import allowed
from ..check.fan import POINT, fan, points, spokes
from ..check.overlay import overlay, rings, shifted
from ..check.records import HEADER, REFERENCE, RINGS, SCALE, SPOKES, SWAY, TURN_PER_RAY
from ..descriptor.chain import Trace, stances_of
from ..descriptor.method import HALF_TURN, ROBUST, TURN, UNKNOWN
from ..descriptor.pose import LONG
from ..descriptor.projections import half_turn
from ..descriptor.shortcuts import pixels_at
from ..formats import BYTE, Array
from ..trained import as_templates
from .roster import CLASSES, Holding
from .states import Notice

VIEWS, SECTORS = 16, 32
"""A lesson needs this many views, each turned into another of these sectors."""
TEMPLATES = 2 * VIEWS
"""A shape may lean either way, so each view gives two."""
RADIUS = 192
"""Wide, since the check is the judge."""
PROBES = sorted(product(range(-2, 3), repeat=2), key=lambda probe: probe[0] ** 2 + probe[1] ** 2)
"""The pixels round a point, nearest first, as steps along x and y."""
DEPTHS = [0, *(round(4 * hypot(x, y)) - 2 for x, y in PROBES[1:]), 10]
"""In quarters of a pixel, by the first of the PROBES that differs from the point."""
FIRM = 5
SURROUND = 3
"""The fan reaches an eighth further than the part, to see what has been added to it."""
SPARES = [5 + elongation // 16 for elongation in range(BYTE.high + 1)]
"""By how much the elongation may differ from the first view's."""
SWAYS = [min(2 + 96 // max(elongation, 1), SWAY.high) for elongation in range(BYTE.high + 1)]
"""Either stretches a shape about as much as a tilt of 25 degrees does."""


class Fit(NamedTuple):
    """Of a view that passes a lesson's reference at some shift."""

    shift: int
    symmetry: int
    """The separate spans of shifts at which it passes, or 0 if those go all round."""
    everywhere: bool
    """Whether it passes at each shift that is allowed."""


class Lesson:
    def __init__(self, label: int) -> None:
        self.label, self.views = label, 0
        self.templates = np.zeros(0, ROBUST.template.dtype)
        self.symmetry = self._lead = 0
        self._sums = np.zeros((SPOKES, RINGS), int)
        self._sectors: set[int] = set()

    def look(self, view: Array) -> None:
        """A view counts if it passes the reference so far, and shows the part at a new turn."""
        trace, fit = Trace(ROBUST, view[None]), None
        if not self.views:
            self._begin(view, trace.stances)
        elif not (fit := self.fit(view, trace.stances)):
            return
        shift = fit.shift if fit else 0
        turn = int(self.header["angle"][0] - trace.stances["angle"][0]) - TURN_PER_RAY * shift
        sector = (turn & TURN.high) * SECTORS >> TURN.bits
        if fit:
            # A disc shows nothing new however it is turned.
            if sector in self._sectors and fit.symmetry:
                return
            self._vote(fit.symmetry)
            self.header["axial"] = fit.everywhere and self._long
        self._sectors.add(sector)
        self._sums += spokes(_depths(view, trace.stances, self.scale), shift)[0]
        self._add_templates(trace, turn)
        self.views += 1

    def fit(self, view: Array, stances: Array) -> Fit | None:
        fans = shifted(fan(view[None], stances, np.array([self.scale])))
        fits = overlay(fans, *(rings(plane)[None] for plane in self._planes))
        tried = allowed(self.header, stances)[0]
        if not (passed := tried & ~fits.violated[0]).any():
            return None
        shift = np.flatnonzero(passed)[fits.mismatches[0, passed].argmin()]
        spans = np.count_nonzero(passed & ~np.roll(passed, 1))
        return Fit(int(shift), int(spans), bool((passed == tried).all()))

    @property
    def reference(self) -> Array:
        inside, firm = (plane[None] @ (1 << np.arange(RINGS)) for plane in self._planes)
        header = {name: self.header[name] for name in HEADER.fields}
        return REFERENCE(inside=inside, firm=firm, **header)

    @property
    def _planes(self) -> tuple[Array, Array]:
        return self._sums > 0, abs(self._sums) > FIRM * self.views

    def _begin(self, view: Array, stances: Array) -> None:
        self.picture, elongation = view, int(stances["elongation"][0])
        scales = np.arange(1, SCALE.high + 1)
        fans = fan(np.repeat(view[None], len(scales), 0), np.repeat(stances, len(scales)), scales)
        touching = int(scales[fans[..., -1].any(axis=1)].max(initial=1))
        self.scale = min(touching + (touching >> SURROUND), SCALE.high)
        self._long = elongation >= LONG
        self.header = HEADER(
            label=[self.label],
            angle=stances["angle"],
            mirrored=0,
            last=1,
            shortest=BYTE.saturate(elongation - SPARES[elongation]),
            longest=BYTE.saturate(elongation + SPARES[elongation]),
            sway=SWAYS[elongation],
            axial=0,
        )

    def _vote(self, symmetry: int) -> None:
        """Noise may split a span in one view, so the majority decides, as by Boyer and Moore."""
        if not self._lead:
            self.symmetry = symmetry
        self._lead += 1 if symmetry == self.symmetry else -1

    def _add_templates(self, trace: Trace, turn: int) -> None:
        both = np.repeat(trace.descriptors, 2)
        both["elements"][1] = half_turn(trace.descriptors["elements"])[0]
        angles = both["angle"] + turn + [0, HALF_TURN] & TURN.high
        added = as_templates(ROBUST, both, angle=angles, radius=RADIUS, label=CLASSES + self.label)
        self.templates = np.concatenate([self.templates, added])


def _depths(view: Array, stances: Array, scale: int) -> Array:
    """Of each point of a fan, positive inside."""
    x, y = (place >> POINT.fraction for place in points(stances, np.array([scale])))
    seen = np.array([pixels_at(view[None], x + dx, y + dy) for dx, dy in PROBES])
    first = np.concatenate([seen != seen[0], np.ones_like(seen[:1])]).argmax(axis=0)
    return np.take(DEPTHS, first) * np.where(seen[0], 1, -1)


def teach(
    holding: Holding, label: int, views: Iterable[Array], capacity: int, references: int
) -> tuple[Notice, Holding]:
    """From the mask in the marked area of each frame, for as long as the button is held."""
    bank, roster = holding.bank, holding.roster.copy()
    slot = int(roster["slot"][label]) - 1 if roster["slot"][label] else len(bank.check.references)
    if roster["live"][label]:
        return Notice.TAKEN, holding
    if len(bank.templates) + TEMPLATES > capacity or slot >= references:
        return Notice.FULL, holding
    lesson = Lesson(label)
    for view in views:
        if bank.classify(view[None])["label"][0] != UNKNOWN:
            return Notice.ALIKE, holding
        lesson.look(view)
        if lesson.views == VIEWS:
            break
    else:
        return Notice.ABANDONED, holding
    # A small hole may be plain against a part without it, and yet not be missed in that part.
    others = map(holding.picture, holding.labels)
    if any(lesson.fit(picture, stances_of(picture[None])) for picture in others):
        return Notice.ALIKE, holding

    directory, old = bank.check.directory.copy(), bank.check.references
    directory[CLASSES + label] = slot, lesson.scale
    check = Check(directory, np.concatenate([old[:slot], lesson.reference, old[slot + 1 :]]))
    settings = bank.settings.copy()
    settings["references"] = len(check.references)
    templates = np.concatenate([bank.templates, lesson.templates])
    picture = mask.pack(lesson.picture)[0]
    roster[label] = 1, lesson.symmetry, CLASSES + label, slot + 1, "", "", picture
    return Notice.ENOUGH, Holding(
        replace(bank, templates=templates, settings=settings, check=check), roster
    )


def forget(holding: Holding, label: int) -> Holding:
    """A class that shares its templates with another leaves them, and its references then reject
    what they match. Otherwise the last template takes the place of each that goes."""
    bank, roster = holding.bank, holding.roster.copy()
    roster["live"][label], head = 0, roster["head"][label]
    if head in roster["head"][roster["live"] == 1]:
        references = bank.check.references.copy()
        references["label"][references["label"] == label] = UNKNOWN
        return Holding(replace(bank, check=Check(bank.check.directory, references)), roster)
    templates, index, count = bank.templates.copy(), 0, len(bank.templates)
    while index < count:
        if templates["label"][index] == head:
            count -= 1
            templates[index] = templates[count]
        else:
            index += 1
    return Holding(replace(bank, templates=templates[:count]), roster)
