"""How many turns of a part look alike."""

import numpy as np

from ..check.choice import allowed
from ..check.overlay import overlay, rings, shifted
from ..check.records import RAYS
from .portraits import Portrait, steps

DOUBT = 1.2
"""A mark counts only if it is this much deeper than the tolerance, as a view may show less."""


def symmetry(portrait: Portrait, scale: int, tolerance: float) -> int:
    """The number of evenly spread turns at which a picture passes its own check. It is 0 if it
    passes at any turn, or at turns that follow no such rule."""
    fans = portrait.fans(scale)
    firm = rings(portrait.depths(scale) > steps(DOUBT * tolerance))
    violated = overlay(shifted(fans), rings(portrait.inside(scale))[None], firm[None]).violated[0]
    passing = ~violated & allowed(portrait.header(tolerance), portrait.stances)[0]
    starts = passing & ~np.roll(passing, 1)
    count = np.count_nonzero(starts)
    if not count:
        return 0
    turns = np.arange(count) * RAYS / count
    hit = passing[np.floor(turns).astype(int)] | passing[np.ceil(turns).astype(int) % RAYS]
    return int(count) if hit.all() else 0
