"""Keeps a hexagon from passing for a disc, and a disc for a hexagon.

The two differ all the way round, but nowhere much deeper than the check's tolerance. The descriptor
sees the difference well, so the radii of such a class are kept short of its twin.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ..bank import Comparator
from ..descriptor.chain import describe
from ..descriptor.method import ROBUST
from ..formats import Array
from ..synthetic.shapes import disc, star
from ..synthetic.views import view
from ..trained import DEPTH_STEP, Model
from .calibrate import ETA
from .pool import turned

TWINS = (disc(1), np.pi), (star(6, 1), 1.5 * 3**0.5)
"""Each with its area."""
PHASES = np.exp(1j * np.radians(np.arange(0, 60, 5)))
SAME, NEAR = 0.045, 0.09
"""A twin differs from the picture by more than the first share of its area, or it is the picture,
and by less than the second, or the check sees it."""
WIDEST = 2.5
"""The tolerance of a class that is meant to be this exact."""
VIEWS, SOMETIMES = 48, 0.05
"""A twin counts if this share of so many views get the class's label."""
KEPT = 0.95
"""The share of the class's own clean views that must keep their label."""


def sharpened(model: Model, random: Generator) -> Model:
    examples, exact = model.examples, model.guides["tolerance"] * DEPTH_STEP <= WIDEST
    templates, upright = model.bank.templates.copy(), model.options.upright

    def views(mask: Array) -> Array:
        return np.array([view(mask, random, damage=0, upright=upright)[0] for _ in range(VIEWS)])

    for origin in np.unique(model.guides["origin"][exact]):
        label, mask = examples.labels[origin], examples.masks[origin]
        own = model.classes == label
        for seen in map(views, _twins(mask)):
            if np.mean(model.bank.classify(seen)["label"] == label) < SOMETIMES:
                continue
            described = describe(ROBUST, seen)
            others = np.concatenate([described, turned(described)])
            nearest = Comparator(ROBUST, others)(templates[own]).min(axis=1)
            trial = templates.copy()
            trial["radius"][own] = np.minimum(
                trial["radius"][own], model.options.vigilance * ETA * nearest
            )
            labels = replace(model.bank, templates=trial).classify(views(mask))["label"]
            templates = trial if np.mean(labels == label) >= KEPT else templates
    return replace(model, bank=replace(model.bank, templates=templates))


def _twins(mask: Array) -> Iterator[Array]:
    """The picture with its own holes, in another outline of the same place, area and squeeze."""
    mask = np.pad(mask, 8)
    solid = ndimage.binary_fill_holes(mask)
    cells = np.argwhere(solid)
    spreads, axes = np.linalg.eigh(np.cov(cells.T, bias=True) + np.eye(2) / 12)
    unsqueeze = axes * (spreads[::-1] / spreads) ** 0.25 @ axes.T
    places = (np.moveaxis(np.indices(mask.shape), 0, 2) - cells.mean(axis=0)) @ unsqueeze @ [1, 1j]
    for (inside, area), phases in zip(TWINS, (PHASES[:1], PHASES), strict=True):
        scaled = places * (area / len(cells)) ** 0.5
        outlines = [inside((scaled * phase).real, (scaled * phase).imag) for phase in phases]
        changes = [np.count_nonzero(outline ^ solid) / len(cells) for outline in outlines]
        if SAME < min(changes) < NEAR:
            yield outlines[0] & (mask | ~solid)
