"""What a model's pictures say about symbols in several pieces, such as an i, a % or a 500."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from gspped.model.bank import Bank
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.formats import Array
from gspped.model.mask import fit
from gspped.model.trained import Examples, Model

from .pictures.blobs import blobs
from .pictures.dust import SPECK
from .pictures.neighbours import Link, Neighbours, points_of
from .pictures.shapes import Shape
from .pictures.tracing import filled, piece_areas

PICTURES = 5
"""Of a class. It is a symbol if half of them have several pieces, which noise seldom makes."""
SIZE = 256
"""Pixels across the drawing in which a symbol's pieces are measured."""
WIDER, SLACK = 1.3, 0.08
"""A gap may be WIDER times the taught one, and SLACK more, since thin strokes widen it."""
NARROWER = 0.65
"""The ratio of two pieces' sizes may fall to this share of the taught one."""
RESEMBLES = 1.25
"""A piece resembles a class within this many radii of a template."""
LONGEST = 32
"""Pieces of a symbol. A picture with more is a texture."""


@dataclass(eq=False)
class Symbols:
    most: int = 1
    """Pieces of one symbol."""
    finer: float = 1
    """The area of a symbol's smallest piece, as a share of its largest."""
    limits: Link = field(default_factory=Link)
    """Those that hold any symbol together."""
    own: dict[str, Link] = field(default_factory=dict)
    """For each class that is a symbol, those that hold it together."""
    counts: dict[str, set[int]] = field(default_factory=dict)
    """And how many pieces its pictures have."""
    pieces: dict[str, Link] = field(default_factory=dict)
    """For each class that resembles a part of another class's symbol, those of that symbol."""
    bank: Bank | None = None
    """That of `without_pieces`, once it has been asked for."""

    def clearance(self, name: str) -> Link | None:
        """A shape of this class stands alone if it has no neighbour within these."""
        limits = [known[name] for known in (self.own, self.pieces) if name in known]
        return Link.widest(limits) if limits else None

    def may_go_on(self, name: str, shape: Shape) -> bool:
        """Whether it is a piece so near the picture's edge that its neighbour would lie beyond."""
        if name not in self.pieces:
            return False
        breadth = min(cv2.minAreaRect(cv2.findNonZero(shape.silhouette.view(np.uint8)))[1])
        return shape.viewport.margin(shape.box) <= self.pieces[name].gap * breadth


_known: WeakKeyDictionary[Model, Symbols] = WeakKeyDictionary()


def symbols_of(model: Model) -> Symbols:
    if model not in _known:
        _known[model] = _measured(model)
    return _known[model]


def _measured(model: Model) -> Symbols:
    symbols = Symbols()
    for name, pieces in _in_pieces(model.examples):
        points = np.array([points_of(piece) for piece in pieces])
        taut = Link.widest(
            link for _, link in Neighbours(points, Link(np.inf, np.inf, 0)).linkage()
        )
        limits = Link(WIDER * taut.gap + SLACK, WIDER * taut.span + SLACK, NARROWER * taut.ratio)
        areas = pieces.sum(axis=(1, 2))
        symbols.most = max(symbols.most, len(pieces))
        symbols.finer = min(symbols.finer, NARROWER**2 * areas.min() / areas.max())
        symbols.limits = Link.widest([symbols.limits, limits])
        symbols.own[name] = Link.widest([symbols.own.get(name, limits), limits])
        symbols.counts.setdefault(name, set()).add(len(pieces))
        parts = [
            *([k] for k in range(len(pieces))),
            *Neighbours(points, limits).groups(len(pieces) - 1),
        ]
        masks = np.array([fit(pieces[list(part)].any(axis=0)) for part in parts])
        for other in _resembled(model, masks) - {name}:
            symbols.pieces[other] = Link.widest([symbols.pieces.get(other, limits), limits])
    return symbols


def _in_pieces(examples: Examples) -> Iterator[tuple[str, Array]]:
    """Pictures of the classes that are symbols, each as [piece, row, column]."""
    taught = examples.taught
    for label, name in enumerate(examples.names):
        own = np.flatnonzero(taught & (examples.labels == label))
        some = own[:: -(-len(own) // PICTURES)]
        several = [
            pieces for index in some if 1 < len(pieces := _pieces(examples, index)) <= LONGEST
        ]
        if 2 * len(several) >= len(some):
            yield from ((name, np.array(pieces)) for pieces in several)


def _pieces(examples: Examples, index: int) -> list[Array]:
    outline = examples.outlines[index]
    if len(outline) and len(piece_areas(outline)) < 2:
        return []
    silhouette = filled(outline, SIZE) if len(outline) else examples.masks[index]
    found = list(blobs(silhouette, SPECK * np.count_nonzero(silhouette)))
    pieces = np.zeros((len(found), *silhouette.shape), bool)
    for piece, (window, blob) in zip(pieces, found, strict=True):
        piece[window] = blob
    return list(pieces)


def _resembled(model: Model, masks: Array) -> set[str]:
    """The descriptor alone decides, since another typeface's piece may pass the check."""
    results = model.bank.classify(masks)
    near = results["distance"] <= RESEMBLES * results["radius"]
    labels = model.bank.templates["label"]
    groups = np.isin(labels, labels[results["template"][near]])
    return {model.examples.names[label] for label in model.classes[groups]}


def without_pieces(model: Model) -> Bank:
    """The bank for the FPGA's front end, which cannot see whether a piece stands alone."""
    symbols = symbols_of(model)
    if symbols.bank is None:
        symbols.bank = _refusing(model, symbols.pieces) if symbols.pieces else model.bank
    return symbols.bank


def _refusing(model: Model, pieces: Container[str]) -> Bank:
    bank = model.bank
    labels = [label for label, name in enumerate(model.examples.names) if name in pieces]
    templates, references = bank.templates.copy(), bank.check.references.copy()
    references["label"][np.isin(references["label"], labels)] = UNKNOWN
    unchecked = bank.check.group_sizes[templates["label"]] == 0
    templates["label"][np.isin(templates["label"], labels) & unchecked] = UNKNOWN
    return replace(bank, templates=templates, check=replace(bank.check, references=references))
