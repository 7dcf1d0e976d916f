"""Label masks, hot pixels and specks give the same shape as a clean file."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageFilter
from scipy import ndimage

from gspped.host.pictures import images
from gspped.host.pictures.pieces import Pieces
from gspped.host.pictures.reading import find_objects, read_mask
from gspped.host.pictures.shapes import Search
from gspped.model.errors import GsppedError
from gspped.model.mask import fit
from gspped.model.synthetic.shapes import DEMO, box, cut, disc, draw, union

KEY = np.pad(draw(DEMO["key"], 160), 70)
LEFT = np.arange(KEY.shape[1]) < 150
BAND = ndimage.binary_dilation(KEY, iterations=2)


@pytest.fixture
def saved(tmp_path):
    def saved(pixels, name="a.png"):
        image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
        image.save(tmp_path / name)
        return tmp_path / name

    return saved


def both_ways(path):
    """As one silhouette, and as the only object of a scene."""
    (found,) = find_objects(images.read_pixels(path), Search())
    return read_mask(path), found.mask


def halves(left, right, dtype=np.uint8):
    return (KEY * np.where(LEFT, left, right)).astype(dtype)


def coloured(numbers):
    image = Image.fromarray(numbers)
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, *[224, 224, 192] * 253])
    return image


MASKS = {
    "1 and 2": halves(1, 2),
    "3 and 77": halves(3, 77),
    "spread over the range": halves(85, 255),
    "16 bits": halves(1, 700, np.uint16),
    "three channels": np.dstack([halves(1, 2)] * 3),
    "palette": coloured(halves(1, 2)),
    "void band": np.where(KEY, 15, 255 * BAND).astype(np.uint8),
    "void band in a palette": coloured(np.where(KEY, 1, 255 * BAND).astype(np.uint8)),
}


@pytest.mark.parametrize("name", MASKS)
def test_all_labels_are_the_shape(saved, name):
    assert np.array_equal(both_ways(saved(MASKS[name])), [fit(KEY)] * 2)


def test_a_glow_is_no_label(saved):
    sharp = halves(255, 255)
    glow = np.asarray(Image.fromarray(sharp // 12).filter(ImageFilter.GaussianBlur(15)))
    assert np.array_equal(read_mask(saved(np.maximum(sharp, glow))), fit(KEY))


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.avif"])
def test_what_compression_leaves_on_black_is_no_label(tmp_path, name):
    small = np.pad(draw(DEMO["key"], 48), 16)
    Image.fromarray(small * np.uint8(255)).save(tmp_path / name, quality=40)
    assert np.sum(read_mask(tmp_path / name) != fit(small)) < 0.05 * small.sum()


def test_dark_noise_is_no_label_mask(saved, random):
    with pytest.raises(GsppedError, match="blank"):
        read_mask(saved(random.poisson(0.3, KEY.shape).astype(np.uint8)))


@pytest.mark.parametrize(("size", "hot"), [(1, 65535), (2, 65535), (1, 0)])
def test_hot_and_dead_pixels_do_not_set_the_range(saved, random, size, hot):
    levels = random.normal(9000 + 600 * KEY, 8).astype(np.uint16)
    levels[5 : 5 + size, 9 : 9 + size] = levels[280, 40] = hot
    for mask in both_ways(saved(levels)):
        assert np.sum(mask != fit(KEY)) < 0.1 * mask.sum()


def test_a_hairline_is_not_taken_for_hot_pixels(saved):
    outline = KEY & ~ndimage.binary_erosion(KEY)
    mask = read_mask(saved(np.uint8(255) * ~outline, "a.jpg"))
    assert np.sum(mask != fit(outline)) < 0.1 * mask.sum()


@pytest.mark.parametrize("tones", [(255, 0), (0, 255), (140, 200)])
@pytest.mark.parametrize("noise", [(0, 255), (255,), (0,)])
def test_salt_and_pepper_are_taken_out(saved, random, tones, noise):
    levels = np.where(KEY, *tones).astype(np.uint8)
    # Noise on the outline itself cannot be told from the shape.
    away = ndimage.binary_erosion(KEY, iterations=3) | ~ndimage.binary_dilation(KEY, iterations=3)
    hit = away & (random.random(KEY.shape) < 0.015)
    levels[hit] = random.choice(noise, hit.sum())
    assert np.array_equal(both_ways(saved(levels)), [fit(KEY)] * 2)


@pytest.mark.parametrize("size", [1, 4, 11])
def test_a_far_speck_is_taken_out(saved, size):
    speckled = np.pad(KEY, 50)
    speckled[2 : 2 + size, -2 - size : -2] = True
    assert np.array_equal(read_mask(saved(speckled)), fit(KEY))
    assert np.array_equal(read_mask(saved(speckled), Search(min_area=0)), fit(speckled))


RINGS = [cut(disc(0.25, at, at), disc(0.15, at, at)) for at in (-0.55, 0.55)]
SIGNS = {
    "i": union(disc(0.07, 0, -0.7), box(-0.06, -0.4, 0.06, 0.9)),
    "percent": union(*RINGS, lambda x, y: (abs(x + y) < 0.1) & (abs(x) < 0.8)),
    "colon": union(disc(0.1, 0, -0.7), disc(0.1, 0, 0.7)),
}


@pytest.mark.parametrize("name", SIGNS)
def test_detached_parts_stay_when_a_speck_goes(saved, name):
    sign = np.pad(draw(SIGNS[name], 200), 40)
    speckled = sign.copy()
    speckled[3, 3] = True
    assert np.array_equal(read_mask(saved(speckled)), fit(sign))


@pytest.mark.parametrize("share", [0, 0.1, 0.45, 0.6, 1])
def test_pieces_agree_with_scipy(random, share):
    found = random.random((40, 57)) < share
    pieces, (numbers, count) = Pieces.of(found), ndimage.label(found, np.ones((3, 3)))
    assert len(pieces.areas) == count
    assert pieces.holes == ndimage.label(~np.pad(found, 1))[1] - 1
    for number, (rows, columns) in enumerate(ndimage.find_objects(numbers)):
        assert np.array_equal(pieces.drawn(number), numbers == number + 1)
        bounds = [columns.start, rows.start, columns.stop, rows.stop]
        assert pieces.bounds[:, number].tolist() == bounds


def test_specks_and_frames_load_no_heavy_library(saved):
    framed = np.pad(np.pad(KEY, 2, constant_values=True), 9)
    framed[30, 30] = True
    script = (
        "import sys, gspped; gspped.read_mask(sys.argv[1]);"
        "print({'cv2', 'scipy'} & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", script, saved(framed)], text=True)
    assert out == "set()\n"


def test_ringing_in_a_channel_without_contrast_does_not_choose_it(saved):
    pixels = np.where(KEY[..., None], [215, 205, 175], [60, 95, 150]).astype(np.uint8)
    pixels[10:14, 10:14, 2], pixels[20:24, 10:14, 2] = 70, 250
    assert np.array_equal(read_mask(saved(pixels), Search(objects="one")), fit(KEY))
