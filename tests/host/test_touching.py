"""Parts that touch, and parts that are hard to tell from their background."""

from collections import Counter

import numpy as np
import pytest

import gspped
from gspped.host.benchmarks import trays
from gspped.model.synthetic import shapes

DRAWN = {
    name: shapes.draw(outline, 384) for name, outline in (shapes.DEMO | shapes.STRANGERS).items()
}
TAUGHT = ["arrow", "bolt", "bracket", "key", "spanner", "star", "washer"]


@pytest.fixture(scope="module")
def recogniser(demo_model):
    return gspped.Recogniser(demo_model)


def pushed(names, random):
    parts = [trays.posed(DRAWN[name], 130, random.uniform(0, 360)) for name in names]
    return trays.pushed_together(parts, random)


def labelled(recogniser, pixels, **search):
    found = gspped.detect(recogniser, pixels, gspped.Search(**search))
    return [each for each in found if each.answer.label]


@pytest.mark.parametrize(("count", "share"), [(2, 0.9), (3, 0.75)])
def test_touching_parts_get_their_labels_in_their_places(recogniser, random, count, share):
    """Some get wedged into each other, which is like overlapping."""
    scenes, right = 15, 0
    for _ in range(scenes):
        names = list(random.choice(TAUGHT, count, replace=False))
        layers = pushed(names, random)
        for each in labelled(recogniser, trays.photographed(layers)):
            own = layers[names.index(each.answer.label)]
            assert each.shape.centre == pytest.approx(trays.centre(own), abs=4)
            right += 1
    assert right >= share * scenes * count


def test_touching_strangers_get_no_label(recogniser, random):
    for _ in range(20):
        layers = pushed(random.choice(list(shapes.STRANGERS), 2), random)
        assert labelled(recogniser, trays.photographed(layers)) == []


def test_a_stranger_beside_a_part_is_reported(recogniser, random):
    layers = pushed(["washer", "triangle"], random)
    found = {
        each.answer.verdict: each for each in gspped.detect(recogniser, trays.photographed(layers))
    }
    assert set(found) == {"accepted", "touching"} and found["accepted"].answer.label == "washer"
    assert found["touching"].shape.centre == pytest.approx(trays.centre(layers[1]), abs=5)


@pytest.mark.parametrize(
    "tab",
    [shapes.box(0.6, -0.08, 0.95, 0.08), shapes.disc(0.14, 0.82), shapes.box(0.6, -0.3, 0.95, 0.3)],
    ids=["narrow", "knob", "wide"],
)
def test_a_look_alike_is_not_cut_down_to_a_taught_part(recogniser, tab):
    washer = shapes.cut(shapes.disc(0.7), shapes.disc(0.35))
    for outline, labels in (washer, ["washer"]), (shapes.union(washer, tab), []):
        layer = trays.laid(trays.posed(shapes.draw(outline, 384), 160, 20), 150, 150, (300, 300))
        found = labelled(recogniser, trays.photographed([layer]))
        assert [each.answer.label for each in found] == labels


def test_the_bowl_of_a_spoon_is_no_disc():
    disc = gspped.Recogniser(gspped.train(trays.examples_of({"disc": DRAWN["disc"]})))
    spoon = shapes.union(shapes.disc(0.4, 0.5), shapes.box(-0.9, -0.11, 0.3, 0.11))
    twins = shapes.union(shapes.disc(0.45, 0.445), shapes.disc(0.45, -0.445))
    for outline, count in (spoon, 0), (twins, 2):
        layer = trays.laid(trays.posed(shapes.draw(outline, 384), 200, 20), 150, 150, (300, 300))
        assert len(labelled(disc, trays.photographed([layer]))) == count


def test_the_greatest_area_is_that_of_a_part(recogniser, random):
    layers = pushed(["washer", "washer"], random)
    area = layers[0].sum() / trays.FINE**2
    assert len(labelled(recogniser, trays.photographed(layers), max_area=1.3 * area)) == 2


def in_a_row(names):
    return [
        trays.laid(trays.posed(DRAWN[name], 110, 25), 90 + 160 * place, 150, (660, 300))
        for place, name in enumerate(names)
    ]


@pytest.mark.parametrize("pale", [150, 175])
def test_a_pale_part_is_found_beside_a_dark_one(recogniser, pale):
    pixels = trays.photographed(in_a_row(["key", "bolt"]), tones=(20, pale))
    assert {each.answer.label for each in labelled(recogniser, pixels)} == {"key", "bolt"}


@pytest.mark.parametrize("shade", [0.7, 0.55])
def test_parts_are_found_on_both_sides_of_a_hard_shadow(recogniser, shade):
    light = np.where(np.arange(660) < 330, 1, shade)
    pixels = trays.photographed(in_a_row(["key", "bolt", "key", "bolt"]), light=light)
    found = Counter(each.answer.label for each in labelled(recogniser, pixels))
    assert found == {"key": 2, "bolt": 2}
