"""Objects in drawn photographs, whose true outlines are known."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import gspped
from gspped.host.pictures.reading import find_objects, read_shapes
from gspped.host.pictures.shapes import Search
from gspped.model.errors import GsppedError
from gspped.model.synthetic import shapes
from gspped.model.trained import AreaLimit, Options

PARTS = [("key", 40, 30, 150), ("washer", 260, 90, 110), ("star", 450, 200, 140)]
"""Name, left, top and size."""
BLUE, METAL, WHITE = (60, 80, 150), (210, 200, 170), (235, 235, 235)


def cover(parts=PARTS):
    layers = np.zeros((len(parts), 600, 800), bool)
    for layer, (name, left, top, size) in zip(layers, parts, strict=True):
        layer[top : top + size, left : left + size] = shapes.draw(shapes.DEMO[name], size)
    return layers[:, :400, :640]


def photograph(ground=BLUE, colours=(METAL,), parts=PARTS, shadow=0.4, noise=2):
    layers = cover(parts)
    cast = ndimage.gaussian_filter(np.roll(layers.any(axis=0), (8, 6), (0, 1)).astype("f"), 6)
    scene = np.multiply(ground, 1 - shadow * cast[..., None])
    for index, layer in enumerate(layers):
        scene[layer] = colours[index % len(colours)]
    scene *= np.linspace(1.05, 0.6, scene.shape[1])[:, None]
    scene += np.random.default_rng(0).normal(0, noise, scene.shape)
    return scene.clip(0, 255).astype(np.uint8)


def overlap(shape, truth):
    left, top, width, height = shape.box
    found = np.zeros_like(truth)
    found[top : top + height, left : left + width] = shape.silhouette
    return (found & truth).sum() / (found | truth).sum()


SCENES = {
    "metal on blue": (BLUE, [METAL]),
    "black on white": (WHITE, [(25, 25, 25)]),
    "steel on white": (WHITE, [(110, 110, 115)]),
    "white on black": ((12, 12, 12), [WHITE]),
    "pale colours": (WHITE, [(235, 235, 160), (250, 180, 200), (180, 230, 170)]),
    "equally bright": ((70, 140, 70), [(200, 70, 70)]),
    "light and dark": ((130, 130, 130), [WHITE, (15, 15, 15)]),
}


@pytest.mark.parametrize("name", SCENES)
def test_objects_are_found_without_their_shadows(name):
    found = find_objects(photograph(*SCENES[name]), Search())
    assert len(found) == len(PARTS)
    for shape, truth in zip(found, cover(), strict=True):
        assert overlap(shape, truth) > 0.85
        assert shape.centre == pytest.approx(ndimage.center_of_mass(truth)[::-1], abs=1.5)
        assert not shape.cut


@pytest.mark.parametrize("noise", [0, 2, 12])
def test_an_empty_background_has_no_objects(noise):
    assert find_objects(photograph(colours=[BLUE], shadow=0, noise=noise), Search()) == []


def test_a_shadow_alone_is_no_object():
    pixels = photograph(WHITE, [WHITE], shadow=0)
    shadow = ndimage.gaussian_filter(cover()[2].astype("f"), 8)[..., None]
    assert find_objects((pixels * (1 - 0.4 * shadow)).astype(np.uint8), Search()) == []


def test_a_close_up_is_not_taken_for_the_background():
    pixels = photograph(parts=[("plate", 0, 0, 400)])[40:360, 40:360]
    (shape,) = find_objects(pixels, Search())
    assert shape.area == pytest.approx(280**2, rel=0.03)


def test_a_large_photograph_is_measured_in_its_own_pixels():
    pixels = photograph().repeat(5, axis=0).repeat(5, axis=1)
    for shape, truth in zip(find_objects(pixels, Search()), cover(), strict=True):
        assert shape.area == pytest.approx(25 * truth.sum(), rel=0.05)
        centre = 5 * np.array(ndimage.center_of_mass(truth)[::-1]) + 2
        assert shape.centre == pytest.approx(centre, abs=3)


def test_letterbox_bars_are_the_edge_of_the_frame():
    pixels = np.pad(photograph(WHITE, [BLUE])[:300], ((50, 50), (0, 0), (0, 0)))
    found = find_objects(pixels, Search())
    assert [shape.cut for shape in found] == [False, False, True]
    assert found[1].centre == pytest.approx((314.5, 194.5), abs=1)


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 2), (3, 4000), (101, 101)])
def test_noise_of_any_size_is_survived(size):
    pixels = np.random.default_rng(0).integers(100, 140, (*size, 3), np.uint8)
    assert all(shape.cut for shape in find_objects(pixels, Search("light")))


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        (Search(polarity="light"), [0, 2]),
        (Search(polarity="dark"), [1]),
        (Search(threshold=60), [0, 2]),
        (Search(region=(230, 50, 200, 200)), [1]),
        (Search(min_area=4000), [1, 2]),
        (Search(max_area=4000), [0]),
    ],
)
def test_options_choose_the_objects(search, expected):
    found = find_objects(photograph(*SCENES["light and dark"], shadow=0), search)
    assert len(found) == len(expected)
    assert all(overlap(s, cover()[k]) > 0.8 for s, k in zip(found, expected, strict=True))


def test_a_sheet_of_silhouettes_is_taken_apart(tmp_path):
    path = tmp_path / "sheet.png"
    Image.fromarray(cover([*PARTS, ("bolt", 50, 220, 150)]).any(axis=0)).save(path)
    assert len(read_shapes(path, Search())) == 4
    assert len(read_shapes(path, Search(objects="one"))) == 1
    Image.fromarray(cover().any(axis=0)).save(path)
    assert [shape.parts for shape in read_shapes(path, Search())] == [3]
    assert len(read_shapes(path, Search(objects="many"))) == 3


def test_labels_angles_and_cut_objects(demo_model):
    recogniser = gspped.Recogniser(demo_model)
    pixels = np.rot90(photograph(parts=[*PARTS, ("bolt", 540, 20, 150)]))
    found = {each.answer.label: each for each in gspped.detect(recogniser, pixels)}
    assert set(found) == {"key", "washer", "star", None}
    assert found["key"].answer.angle == pytest.approx(90, abs=3)
    assert found[None].answer.verdict == "cut"
    with pytest.raises(GsppedError, match="array of grey or RGB"):
        gspped.detect(recogniser, pixels / 255)


def test_area_limits_tell_sizes_apart(demo_model):
    limits = (
        AreaLimit("washer", "washer/small", 1000, 4000),
        AreaLimit("washer", "washer/large", 8000, None),
    )
    model = replace(demo_model, options=Options(areas=limits))
    parts = [("washer", 20, 20, 80), ("washer", 150, 40, 110), ("washer", 300, 60, 160), PARTS[2]]
    found = gspped.detect(gspped.Recogniser(model), photograph(parts=parts))
    assert [each.answer.label for each in found] == ["washer/small", None, "washer/large", "star"]
    assert found[1].answer.verdict == "wrong_size"


def test_only_an_uncertain_outline_has_others():
    pixels = photograph(parts=[("plate", 100, 100, 200)], shadow=0)
    (crisp,) = find_objects(pixels, Search())
    assert not list(crisp.others())
    side = pixels[270:285, 130:270]
    side[:] = 0.68 * side + 0.32 * pixels[200:215, 130:270]
    (shaded,) = find_objects(pixels, Search())
    assert [other.sum() > shaded.area for other in shaded.others()] == [True]
