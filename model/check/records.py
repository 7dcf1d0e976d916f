"""What the check knows of a model and of a shape."""

import numpy as np

from ..descriptor.method import LABEL, PLACE, REFERENCES, TURN
from ..formats import BYTE, FLAG, Array, Format, Record

RAYS = 128
"""Of a fan. Shifting a fan by one ray turns the shape by 2.8 degrees."""
RINGS = 16
"""Points on each ray."""
SPOKES = RAYS // 2
"""A reference has half the points of a fan: see `fan.spokes`."""
TURN_PER_RAY = (TURN.high + 1) // RAYS
GROUP_SIZE = PLACE.high + 1
"""References that one shape is compared with, at most."""
MOST_REFERENCES = REFERENCES.high
LABELS = LABEL.high + 1

SCALE = Format.unsigned(7, fraction=5)
"""Half pixels of the window from the centroid to the first ring. Ring k is 2k + 1 times as far."""
ENTRY = Record(first=Format(0, MOST_REFERENCES - 1), scale=SCALE)
"""The directory has one for each label that a template can carry. It names the first of a group
of references. With a scale of 0 there is none, and the search's answer stands."""

SWAY = Format(0, RAYS // 4)
HEADER = Record(
    label=LABEL,
    angle=TURN,
    mirrored=FLAG,
    last=FLAG,
    shortest=BYTE,
    longest=BYTE,
    sway=SWAY,
    axial=FLAG,
)
"""`label`: UNKNOWN for a picture that cannot be told from another class. `angle`: of the picture's
long axis. `last`: of its group. `shortest`, `longest`: the elongations that may pass. `sway`: the
rays by which a fan may be shifted from either end of the long axis. `axial`: the long axis gives a
better angle than the shift does."""
SPOKE = Format.unsigned(RINGS)
REFERENCE = Record(inside=SPOKE.times(SPOKES), firm=SPOKE.times(SPOKES), **HEADER.fields)
"""For each point, whether it is `inside` the picture, and whether it is `firm`: so far from the
outline that a shape must agree."""

WORD = Record(inside=SPOKE, firm=SPOKE, header=FLAG)
"""The hardware keeps a reference as SPOKES words, each with one bit of the header."""
ADDRESS = Format(-LABELS, MOST_REFERENCES * SPOKES - 1)
"""Of a word. The directory lies below zero, with one entry in each word."""


def words(directory: Array, references: Array) -> Array:
    """The WORD at each ADDRESS from the lowest on."""
    entries = np.pad(ENTRY.pack(directory), ((0, 0), (0, WORD.size - ENTRY.size)))
    headers = np.unpackbits(HEADER.pack(references), axis=1, count=SPOKES, bitorder="little")
    spokes = WORD(
        inside=references["inside"].ravel(), firm=references["firm"].ravel(), header=headers.ravel()
    )
    return np.concatenate([WORD.unpack(entries), spokes])


def unpacked_words(found: Array) -> tuple[Array, Array]:
    """The reverse of `words`."""
    directory = ENTRY.unpack(WORD.pack(found[:LABELS])[:, : ENTRY.size].tobytes())
    spokes = found[LABELS:].reshape(-1, SPOKES)
    bits = np.packbits(spokes["header"], axis=1, bitorder="little")
    headers = HEADER.unpack(bits[:, : HEADER.size].tobytes())
    fields = {name: headers[name] for name in HEADER.fields}
    return directory, REFERENCE(inside=spokes["inside"], firm=spokes["firm"], **fields)
