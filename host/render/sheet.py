"""A contact sheet of the shapes that a model was taught, to show what does not belong."""

import numpy as np

from gspped.model.formats import SIDE, Array
from gspped.model.trained import Examples

from .drawing import GREY, INK, PAPER, width_of, write

COLUMNS = 10
CELL = 2 * SIDE, SIDE + 44
"""Width and height, with two lines of caption."""
MARGIN, HEADING = 12, 34
TITLE, CAPTION = 18, 11
"""Sizes of the lettering."""


def contact_sheet(examples: Examples) -> Array:
    """Class by class, each mask above its file's name and its place in that picture."""
    # A large set spreads sideways as well, since image formats limit a picture's height.
    columns = max(COLUMNS, round(len(examples.masks) ** 0.5))
    labels = dict.fromkeys(examples.labels.tolist())
    return np.vstack([_class(examples, label, columns) for label in labels])


def _class(examples: Examples, label: int, columns: int) -> Array:
    name, chosen = examples.name(label), np.flatnonzero(examples.labels == label)
    (width, height), rows = CELL, -(-len(chosen) // columns)
    canvas = np.full((HEADING + rows * height, 2 * MARGIN + columns * width, 3), PAPER, np.uint8)
    write(canvas, f"{name} ({len(chosen)})", MARGIN, HEADING - 10, TITLE)
    for place, index in enumerate(chosen.tolist()):
        left, top = MARGIN + place % columns * width, HEADING + place // columns * height
        canvas[top : top + SIDE, left : left + SIDE][examples.masks[index]] = INK
        file, at, where = examples.sources[index].removeprefix(f"{name}/").rpartition(" at ")
        for line, text in enumerate((file, f"at {where}") if at else (where,), 1):
            write(canvas, _ending(text), left, top + SIDE + line * (CAPTION + 3), CAPTION, GREY)
    return canvas


def _ending(text: str) -> str:
    """As much as fits. File names differ mostly at their ends."""
    while width_of(text, CAPTION) > CELL[0] - MARGIN:
        text = "…" + text[2:]
    return text
