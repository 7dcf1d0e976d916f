"""Other outlines of an object, which may turn a near miss into a label."""

from dataclasses import replace

import numpy as np
import pytest

import gspped
from gspped.host.detection import sized
from gspped.host.pictures.shapes import Shape
from gspped.host.readings.objects import is_near_miss, read_objects
from gspped.model.synthetic import shapes

KEY, STAR = (shapes.draw(shapes.DEMO[name]) for name in ("key", "star"))


@pytest.fixture(scope="module")
def recogniser(demo_model):
    return gspped.Recogniser(demo_model)


@pytest.fixture(scope="module")
def outlines(recogniser):
    """Stars with ever larger bites out of them: the first near miss, and the first far one."""
    bitten = [STAR & ~shapes.draw(shapes.disc(size, 0, -0.5)) for size in np.arange(0.1, 0.7, 0.01)]
    missed = [
        (is_near_miss(answer), outline)
        for outline, answer in zip(bitten, recogniser.classify(bitten), strict=True)
        if answer.verdict == "too_far"
    ]
    return dict(reversed(missed))


def answer(recogniser, silhouette, *others, cut=False):
    shape = Shape(silhouette, (0, 0, *silhouette.shape), cut, others=lambda: others)
    (reading,) = read_objects(recogniser, [shape], shape.area)
    return sized(reading.answer, shape.area, recogniser.model.options)


def test_another_outline_gives_a_near_miss_its_label(recogniser, outlines):
    assert answer(recogniser, outlines[True]).verdict == "too_far"
    assert answer(recogniser, outlines[True], outlines[True]).verdict == "too_far"
    found = answer(recogniser, outlines[True], outlines[True], STAR)
    assert found == recogniser.classify([STAR])[0] and found.label == "star"


@pytest.mark.parametrize("others", [[KEY], [STAR, KEY], [KEY, STAR]], ids=["key", "both", "turned"])
def test_outlines_that_lean_to_different_classes_give_no_label(recogniser, outlines, others):
    assert answer(recogniser, outlines[True], *others) == answer(recogniser, outlines[True])


def test_only_a_whole_near_miss_gets_a_second_look(recogniser, outlines):
    assert answer(recogniser, outlines[False], STAR).verdict == "too_far"
    assert answer(recogniser, outlines[True], STAR, cut=True).verdict == "cut"
    assert answer(recogniser, KEY, STAR).label == "key"


def test_area_limits_hold_after_a_second_look(demo_model, outlines):
    options = gspped.Options(areas=[gspped.AreaLimit("star", "star", 0, 100)])
    limited = gspped.Recogniser(replace(demo_model, options=options))
    assert answer(limited, outlines[True], STAR).verdict == "wrong_size"
