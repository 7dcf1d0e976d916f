"""A frame, a margin or a card is never taken for the shape, and a plate stays a plate."""

import re

import numpy as np
import pytest
from PIL import Image, ImageOps

from gspped.host.pictures import images
from gspped.host.pictures.reading import find_objects, read_mask
from gspped.host.pictures.shapes import Search
from gspped.model.errors import GsppedError
from gspped.model.mask import fit
from gspped.model.synthetic.shapes import DEMO, STRANGERS, box, cut, disc, draw, star

CLEAR, BLACK, WHITE, GREY = (0, 0, 0, 0), "black", "white", "grey"
PLATE = DEMO["plate"]


def picture(shape, ink, paper, *surrounds):
    """Each surround is a width and a colour, from the inside out."""
    image = Image.new("RGBA", shape.shape[::-1], paper)
    image.paste(ink, mask=Image.fromarray(shape))
    for width, colour in surrounds:
        image = ImageOps.expand(image, width, colour)
    return image


def photographed(image):
    levels = np.asarray(image.convert("RGB")) * np.linspace(0.9, 0.75, image.width)[:, None]
    return Image.fromarray(np.random.default_rng(0).normal(levels + 15, 2).astype(np.uint8))


@pytest.fixture(params=["one shape", "objects"])
def read(request, tmp_path):
    def read(image, name="a.png", **options):
        path = tmp_path / name
        (image.convert("RGB") if name == "a.jpg" else image).save(path)
        if request.param == "one shape":
            return read_mask(path, Search(**options))
        (shape,) = [
            s for s in find_objects(images.read_pixels(path), Search(**options)) if s.usable
        ]
        return shape.mask

    return read


def alike(mask, shape):
    return np.sum(mask != fit(shape)) < 0.12 * fit(shape).sum()


SURROUNDS = {
    "line at the edge": (BLACK, WHITE, (1, BLACK)),
    "light line at the edge": (WHITE, BLACK, (3, WHITE)),
    "line with a margin": (BLACK, WHITE, (1, BLACK), (12, WHITE)),
    "broad frame": (WHITE, BLACK, (25, WHITE), (9, BLACK)),
    "two frames": (BLACK, WHITE, (2, BLACK), (6, WHITE), (2, BLACK), (9, WHITE)),
    "coloured figure": ("yellow", "indigo", ((80, 50, 60, 40), WHITE)),
    "card on grey": (BLACK, WHITE, (40, GREY)),
    "grey card on black": (WHITE, GREY, (40, BLACK)),
    "card on nothing": (BLACK, WHITE, (30, CLEAR)),
    "outlined card on nothing": ("red", WHITE, (2, BLACK), (30, CLEAR)),
    "line on nothing": (BLACK, CLEAR, (2, BLACK), (9, CLEAR)),
}


@pytest.mark.parametrize("name", ["bolt", "key", "washer"])
@pytest.mark.parametrize("surround", SURROUNDS)
def test_the_shape_inside_is_read(read, surround, name):
    shape = np.pad(draw(DEMO[name], 160), 30)
    assert np.array_equal(read(picture(shape, *SURROUNDS[surround])), fit(shape))


@pytest.mark.parametrize("surround", [name for name in SURROUNDS if "nothing" not in name])
def test_jpeg_leaves_nothing_of_the_frame(read, surround):
    shape = np.pad(draw(DEMO["star"], 200), 30)
    assert alike(read(picture(shape, *SURROUNDS[surround]), "a.jpg"), shape)


def test_positions_refer_to_the_whole_picture():
    shape = draw(DEMO["bolt"], 200)
    pixels = np.asarray(picture(shape, *SURROUNDS["coloured figure"]).convert("RGB"))
    (found,) = find_objects(pixels, Search())
    rows, columns = shape.nonzero()
    assert found.centre == pytest.approx((80 + columns.mean(), 50 + rows.mean()))


@pytest.mark.parametrize("outline", [DEMO["bolt"], DEMO["washer"], STRANGERS["triangle"]])
def test_a_doubtful_margin_is_named_and_both_answers_work(read, outline):
    shape = np.pad(draw(outline, 120), 60)
    figure = picture(shape, WHITE, BLACK, (40, WHITE))
    with pytest.raises(GsppedError, match=r"in a frame .* --polarity dark for the plate") as error:
        read(figure)
    region = tuple(map(int, re.findall(r"\d+", str(error.value).split("--region")[1])))
    assert np.array_equal(read(figure, region=region), fit(shape))
    assert np.array_equal(read(figure, polarity="light"), fit(shape))
    if outline is not DEMO["washer"]:
        assert np.array_equal(read(figure, polarity="dark"), fit(~shape))


def test_a_disc_within_a_line_is_not_taken_for_a_hole(read):
    with pytest.raises(GsppedError, match="in a frame"):
        read(picture(draw(disc(0.2), 200), BLACK, WHITE, (1, BLACK)))


@pytest.mark.parametrize("angle", [0, 10])
def test_a_photographed_card_is_named(read, angle):
    card = picture(np.pad(draw(DEMO["key"], 100), 60), BLACK, WHITE, (120, GREY))
    with pytest.raises(GsppedError, match="on a card"):
        read(photographed(card.rotate(angle, fillcolor=GREY)))


PLATES = {
    "solid": PLATE,
    "one hole": cut(PLATE, disc(0.2)),
    "four holes": cut(PLATE, *(disc(0.1, x, y) for x in (-0.5, 0.5) for y in (-0.5, 0.5))),
    "slot": cut(PLATE, box(-0.4, -0.1, 0.4, 0.1), disc(0.1, 0.4), disc(0.1, -0.4)),
    "hexagon": cut(PLATE, star(6, 0.3)),
    "flattened hole": cut(PLATE, cut(disc(0.3), box(0.23, -1, 1, 1))),
    "notch": cut(PLATE, box(-0.2, -1, 0.2, -0.5)),
    "gasket": cut(PLATE, box(-0.5, -0.5, 0.5, 0.5)),
    "washer": DEMO["washer"],
}


@pytest.mark.parametrize("name", PLATES)
def test_a_plate_stays_what_it_is(read, name):
    plate = draw(PLATES[name], 240)
    for tones in (BLACK, WHITE), (WHITE, BLACK), (GREY, CLEAR):
        assert np.array_equal(read(picture(plate, *tones)), fit(plate))
    assert alike(read(photographed(picture(plate, WHITE, "navy", (30, "navy")))), plate)


def test_a_transparent_cut_out_is_a_cut_out(read):
    plate = draw(cut(PLATE, star(5, 0.4, 0.2)), 200)
    assert np.array_equal(read(picture(plate, GREY, CLEAR)), fit(plate))


def test_both_options_keep_a_frame_that_is_part_of_the_symbol(tmp_path):
    image = picture(draw(DEMO["star"], 120), BLACK, WHITE, (6, BLACK), (9, WHITE))
    image.save(tmp_path / "a.png")
    symbol = np.asarray(image)[..., 0] == 0
    assert np.array_equal(read_mask(tmp_path / "a.png", Search("dark", "one")), fit(symbol))


def test_the_other_polarity_does_not_make_a_plate_of_the_background(tmp_path):
    path, shape = tmp_path / "a.png", np.pad(draw(DEMO["bolt"], 80), 80)
    picture(shape, WHITE, BLACK).save(path)
    with pytest.raises(GsppedError, match="background is dark"):
        read_mask(path, "dark")
    assert np.array_equal(read_mask(path, Search("dark", "one")), fit(~shape))
    holes = draw(disc(0.3), 100)
    picture(holes, WHITE, BLACK).save(path)
    assert np.array_equal(read_mask(path, "dark"), fit(~holes))
