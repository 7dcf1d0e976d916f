"""What `explain`, `--annotate` and `--report` draw."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from gspped.host.detection import detect
from gspped.host.pictures.shapes import Shape
from gspped.host.recogniser import Recogniser
from gspped.host.render import drawing
from gspped.host.render.annotate import annotated
from gspped.host.render.explain import explain
from gspped.host.render.report import THUMBNAILS, Report
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.mask import fit
from gspped.model.synthetic import shapes
from gspped.model.trained import AreaLimit, Options
from gspped.model.training.train import train

KEY, MOON = shapes.draw(shapes.DEMO["key"]), shapes.draw(shapes.STRANGERS["moon"])


def shape_of(silhouette):
    return Shape(silhouette, (0, 0, *silhouette.shape[::-1]))


def has(picture, colour):
    return (picture == colour).all(axis=2).any()


def test_explain_gives_the_recognisers_own_figures(demo_model):
    for silhouette, start in (KEY, "key, turned by"), (MOON, "Rejected: the nearest template"):
        answer = Recogniser(demo_model).answers(fit(silhouette)[None])[0]
        picture, sentence = explain(demo_model, shape_of(silhouette))
        assert sentence.startswith(start)
        assert re.search(f"is {answer.distance} away, .* radius of {answer.radius}", sentence)
        assert has(picture, drawing.GREEN) == (answer.label is not None)


def test_explain_has_words_for_the_other_rejections(demo_model):
    rod = shapes.draw(shapes.box(-1, -0.02, 1, 0.02))
    assert "filter" in explain(demo_model, shape_of(rod))[1]
    limited = replace(demo_model, options=Options(areas=(AreaLimit("key", "key", 1, 10),)))
    assert f"area of {KEY.sum()} pixels" in explain(limited, shape_of(KEY))[1]
    twins = demo_model.bank.templates.repeat(2)
    twins["label"][1::2] = (twins["label"][1::2] + 1) % len(shapes.DEMO)
    bank = replace(demo_model.bank, templates=twins)
    confused = replace(demo_model, bank=bank, origins=twins["label"])
    assert re.search("key .* and plate .* too alike", explain(confused, shape_of(KEY))[1])


@pytest.mark.parametrize("name", sorted(shapes.corner_cases().keys() - {"empty"}))
def test_explain_agrees_with_the_paper_method_on_odd_masks(paper_model, name):
    mask = shapes.corner_cases()[name]
    label = Recogniser(paper_model).answers(fit(mask)[None])[0].label
    assert explain(paper_model, shape_of(mask))[1].startswith(label or "Rejected: ")


@pytest.fixture(scope="module")
def paper_model():
    return train(shapes.demo_examples(), Options("paper"))


def test_annotation_colours_each_answer_and_leaves_the_picture(demo_model):
    pixels = np.pad(np.hstack([KEY, MOON]), 40)[..., None] * np.uint8(200)
    before = pixels.copy()
    marked = annotated(pixels, detect(Recogniser(demo_model), pixels))
    left, right = np.hsplit(marked, 2)
    assert has(left, drawing.GREEN) and not has(left, drawing.RED) and has(right, drawing.RED)
    assert np.array_equal(pixels, before)


def page(model, silhouettes, truth, source="file.png"):
    masks, names = np.array([fit(each) for each in silhouettes]), model.examples.names
    answers = Recogniser(model).answers(masks)
    given = [names.index(answer.label) if answer.label else UNKNOWN for answer in answers]
    report = Report(model)
    report.add([source] * len(masks), masks, truth, given, answers)
    return report.page(source, np.array(truth), np.array(given))


def test_the_report_counts_and_shows_the_mistakes(demo_model):
    key, star = map(demo_model.examples.names.index, ("key", "star"))
    text = page(demo_model, [KEY, KEY, KEY, MOON, MOON], [key, key, star, key, UNKNOWN])
    assert "precision 66.67%, recall 50.00%" in text
    table = ElementTree.fromstring(re.search("<table>.*</table>", text, re.DOTALL)[0])
    rows = table.findall("tr")
    counts = {
        (row, column): cell.text
        for row, cells in enumerate(rows)
        for column, cell in enumerate(cells.findall("td"))
        if cell.text
    }
    last = len(rows) - 1
    assert counts == {(key, key): "2", (star, key): "1", (key, last): "1", (last, last): "1"}
    assert "star &rarr; key" in text and "key &rarr; rejected" in text
    assert text.count("<img") == 2
    curve = ElementTree.fromstring(re.search("<svg.*</svg>", text, re.DOTALL)[0])
    dot = curve.find("circle").attrib
    assert f"{dot['cx']},{dot['cy']}" in curve.find("polyline").get("points").split()


def test_names_stay_text_and_thumbnails_are_bounded(demo_model):
    names = tuple(f"<b onclick='x'>{name} & é" for name in demo_model.examples.names)
    model = replace(demo_model, examples=replace(demo_model.examples, names=names))
    count = THUMBNAILS + 1
    text = page(model, [fit(KEY)] * count, [0] * count, source="<script>.png")
    assert "<b onclick" not in text and "<script" not in text
    assert "&lt;script&gt;.png" in text and "key &amp; é" in text
    assert text.count("<img") == THUMBNAILS and f"Wrong labels: {count}" in text
