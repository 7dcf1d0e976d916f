"""Each of the model's fast forms against its plain one."""

import numpy as np
import pytest
from scipy import ndimage

from gspped.model.descriptor import shortcuts
from gspped.model.descriptor.edges import KERNELS
from gspped.model.descriptor.method import METHODS
from gspped.model.descriptor.moments import COORDINATES
from gspped.model.descriptor.threshold import STRENGTH


@pytest.fixture
def images(random):
    """More than are worked on at once, from empty to full."""
    return random.random((70, 64, 64)) < np.linspace(0, 1, 70)[:, None, None]


@pytest.mark.parametrize("power", range(5))
def test_separable_sums(images, power):
    across, down = COORDINATES[:, None] ** [power, 0], COORDINATES[:, None] ** [0, power]
    wanted = np.einsum("nyx,xk,yk->nk", images, across, down)
    assert np.array_equal(shortcuts.SeparableSums(across, down)(images), wanted)


def test_pixels_at(images, random):
    x, y = random.integers(-70, 134, (2, 70, 9, 9), np.int32)
    padded = np.pad(images, ((0, 0), (70, 70), (70, 70)))
    wanted = padded[np.arange(70)[:, None, None], y + 70, x + 70]
    assert np.array_equal(shortcuts.pixels_at(images, x, y), wanted)


def test_correlation(images):
    wanted = [
        [abs(ndimage.correlate(image, kernel, mode="constant")) for kernel in KERNELS]
        for image in images.astype(int)
    ]
    assert np.array_equal(shortcuts.Correlation(KERNELS)(images), wanted)


@pytest.mark.parametrize("method", METHODS.values(), ids=repr)
def test_cell_sums_and_weighted_sums(method, random):
    maps = random.integers(STRENGTH.high + 1, size=(5, 4, 64, 64), dtype=np.uint8)
    maps[0] = STRENGTH.high
    cells = maps.reshape(5, 4, 16, 4, 16, 4).sum(axis=(3, 5), dtype=int).reshape(5, 4, 256)
    assert np.array_equal(shortcuts.cell_sums(maps), cells)
    weights = method.weights.reshape(4, 256, 16)
    wanted = np.einsum("ndc,dcb->ndb", cells, weights)
    assert np.array_equal(shortcuts.weighted_sums(cells, weights), wanted)
