"""The multiplication that takes the place of the model's divisions when an object is shrunk."""

import numpy as np

from gspped.hdl.frames.shrink import ERROR, SCALE
from gspped.model.formats import SIDE
from gspped.model.frames.formats import LARGEST


def test_every_pixel_of_every_size_lands_in_its_cell():
    for size in range(SIDE, LARGEST + 1):
        pixel = np.arange(size + 1)
        place = pixel * (SIDE * SCALE.one // size + 1)
        centres = (2 * np.arange(SIDE) + 1) * size // (2 * SIDE)
        assert (place >> SCALE.fraction == pixel * SIDE // size).all()
        before = place + SCALE.one // 2 - ERROR >> SCALE.fraction
        assert (before == np.searchsorted(centres, pixel)).all()
