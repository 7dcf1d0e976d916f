"""Lays a reference over a fan at every shift, and counts the points at which they disagree."""

from typing import NamedTuple

import numpy as np

from ..formats import FLAG, Array, Format, Record
from .fan import spokes
from .records import RAYS, RINGS, SPOKES

MISMATCHES = Format(0, SPOKES * RINGS)
FIT = Record(mismatches=MISMATCHES, violated=FLAG)
"""Of one shift. It is `violated` if a firm point disagrees."""
_PLACES = np.arange(SPOKES, dtype=np.uint64)


class Fits(NamedTuple):
    """The fields of FIT, each as [pair, shift]."""

    mismatches: Array
    violated: Array


def rings(points: Array) -> Array:
    """Booleans [..., spoke, ring] as one 64-bit word for each ring."""
    packed = np.packbits(np.ascontiguousarray(points.swapaxes(-1, -2)), axis=-1, bitorder="little")
    return packed.view("<u8")[..., 0]


def unpacked(words: Array) -> Array:
    """The bits of such words, as booleans [..., ring, spoke]."""
    data = np.ascontiguousarray(words, "<u8")[..., None].view(np.uint8)
    return np.unpackbits(data, axis=-1, bitorder="little").view(bool)


def shifted(fans: Array) -> Array:
    """`rings(spokes(fans, shift))` for every shift, as [shape, ring, shift]."""
    found = np.empty((len(fans), RINGS, RAYS), np.uint64)
    for shift in range(2):
        words = rings(spokes(fans, shift))[..., None]
        # Two rays further on is one spoke further on.
        np.bitwise_or(words >> _PLACES, words << SPOKES - _PLACES, out=found[..., shift::2])
    return found


def overlay(fans: Array, inside: Array, firm: Array) -> Fits:
    """Each of the `shifted` fans against its reference, whose points come as `rings`."""
    wrong = fans ^ inside[..., None]
    mismatches = np.bitwise_count(wrong).sum(axis=1, dtype=np.int16)
    return Fits(mismatches, np.bitwise_or.reduce(wrong & firm[..., None], axis=1) != 0)
