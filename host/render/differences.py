"""Where a shape differs from the taught picture that the check laid over it."""

import cv2
import numpy as np

from gspped.model.check.fan import POINT, points, spokes
from gspped.model.check.overlay import unpacked
from gspped.model.check.records import RINGS
from gspped.model.descriptor.chain import stances_of
from gspped.model.formats import SIDE, Array
from gspped.model.trained import Model

from .drawing import AMBER, GREY, PALE, RED

BORDER = 6
"""Pixels round the mask. What a shape lacks may lie outside it."""


def differences(model: Model, mask: Array, result: Array, overlay: Array, zoom: int) -> Array:
    """The shape in RGB, with a dot at each point of disagreement: red if it is beyond the
    tolerance, and a smaller amber one if not. `result` and `overlay` are single records."""
    spare = np.array([SIDE - 1 - np.flatnonzero(mask.any(axis))[-1] for axis in (1, 0)]) // 2
    large = np.pad(np.roll(mask, spare, (0, 1)), BORDER).repeat(zoom, 0).repeat(zoom, 1)
    tile = np.where(large[..., None], GREY, PALE).astype(np.uint8)
    if overlay["reference"] < 0:
        return tile
    check = model.bank.check
    scale = check.directory["scale"][model.bank.templates["label"][[result["template"]]]]
    x, y = (
        spokes(each, int(overlay["shift"]))[0] for each in points(stances_of(mask[None]), scale)
    )
    places = (np.stack([x, y], axis=-1) / POINT.one + spare[::-1] + BORDER) * zoom
    wrong = unpacked(overlay["wrong"]).T
    firm = check.references["firm"][overlay["reference"], :, None] >> np.arange(RINGS) & 1 == 1
    for chosen, colour, radius in (wrong & ~firm, AMBER, zoom // 2), (wrong & firm, RED, zoom + 1):
        for place in places[chosen].astype(int).tolist():
            cv2.circle(tile, place, radius, colour, cv2.FILLED, cv2.LINE_AA)
    return tile
