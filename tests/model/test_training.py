"""What a user may expect of a model trained with no options."""

from dataclasses import replace

import numpy as np
import pytest

import gspped
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.mask import fit
from gspped.model.synthetic import shapes
from gspped.model.synthetic.shapes import DEMO, box, cut, disc, draw, squeezed, star
from gspped.model.synthetic.views import blob_noise, view
from gspped.model.trained import Examples, Options
from gspped.model.training.extend import extend
from gspped.model.training.metrics import Score
from gspped.model.training.review import review
from gspped.model.training.train import train

SQUARE = box(-0.6, -0.6, 0.6, 0.6)
L = DEMO["bracket"]


def taught(options=None, **classes):
    masks = np.array([fit(draw(outline)) for outline in classes.values()])
    return train(Examples.of(masks, list(classes)), options)


def turned(outline, degrees, size):
    """Drawn afresh, counter-clockwise on the screen: nothing in common with the simulated views."""
    cos, sin = 1.5 * np.cos(np.radians(degrees)), 1.5 * np.sin(np.radians(degrees))
    return draw(lambda x, y: outline(x * cos - y * sin, x * sin + y * cos), size)


def answers(model, outline, step=3):
    sizes = np.resize([70, 100, 160, 260, 330], 360 // step)
    pictures = [turned(outline, k * step, size) for k, size in enumerate(sizes)]
    return gspped.Recogniser(model).classify(pictures)


def labels(model, outline):
    return {answer.label for answer in answers(model, outline)}


def mirrored(outline):
    return lambda x, y: outline(-x, y)


def test_square_and_circle():
    model = taught(square=SQUARE, circle=disc())
    assert labels(model, SQUARE) == {"square"} and labels(model, disc()) == {"circle"}
    for stranger in squeezed(SQUARE, 2), squeezed(disc(), 1.5), star(3, 0.9), DEMO["washer"]:
        assert labels(model, stranger) == {None}


def test_mirror_images_are_two_classes_unless_asked_for():
    model = taught(left=L, right=mirrored(L))
    assert labels(model, L) == {"left"} and labels(model, mirrored(L)) == {"right"}


def test_mirror_option():
    model = taught(Options(mirror=True), bracket=L)
    for outline, flipped in (L, False), (mirrored(L), True):
        found = answers(model, outline, 30)
        assert {(answer.label, answer.mirrored) for answer in found} == {("bracket", flipped)}
        assert all(abs((a.angle - 30 * k + 180) % 360 - 180) < 3 for k, a in enumerate(found))


def test_one_class_rejects_other_shapes():
    model = taught(bolt=DEMO["bolt"])
    assert labels(model, DEMO["bolt"]) == {"bolt"}
    others = [outline for name, outline in (DEMO | shapes.STRANGERS).items() if name != "bolt"]
    assert {answer.label for outline in others for answer in answers(model, outline, 30)} == {None}


def test_taught_look_alike_is_rejected():
    model = taught(nut=cut(star(6, 0.9), disc(0.4)), _unknown=cut(disc(), disc(0.44)))
    assert labels(model, cut(disc(), disc(0.44))) == {None}
    assert "nut" in labels(model, cut(star(6, 0.9), disc(0.4)))


@pytest.mark.parametrize("name", ["arrow", "bolt", "bracket", "key", "spanner"])
def test_angle(demo_model, name):
    found = answers(demo_model, DEMO[name], step=1)
    assert {answer.label for answer in found} == {name}
    errors = np.array([abs((answer.angle - k + 180) % 360 - 180) for k, answer in enumerate(found)])
    assert np.mean(errors <= 3) >= 0.99 and errors[::45].max() <= 3


def test_training_is_seeded():
    first, again, other = (taught(Options(seed=seed), key=DEMO["key"]) for seed in (0, 0, 1))
    assert first.bank.checksum == again.bank.checksum != other.bank.checksum


@pytest.fixture(scope="module")
def filmed():
    """Views of three parts and of unknown shapes."""
    random = np.random.default_rng(3)
    names = ["bolt", "key", "spanner"] * 25
    masks = [view(draw(DEMO[name]), random)[0] for name in names]
    return Examples.of(
        np.array([*masks, *shapes.background(40, random)]), names + ["_unknown"] * 40
    )


@pytest.fixture
def few_views(monkeypatch):
    monkeypatch.setattr("gspped.model.training.pool.VIEWS", 600)
    monkeypatch.setattr("gspped.model.training.pool.UNKNOWN_VIEWS", 100)


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_capacity_cutoff_and_vigilance(filmed, few_views, method):
    usual, small, pruned, bold = (
        train(filmed, Options(method, **options)).bank
        for options in ({}, {"capacity": 10}, {"cutoff": 1}, {"vigilance": 1.2})
    )
    assert 3 <= len(small.templates) <= 10 and set(small.templates["label"]) == {0, 1, 2}
    assert len(pruned.templates) < len(usual.templates)
    assert bold.templates["radius"].mean() > usual.templates["radius"].mean()
    assert bold.settings["thresholds"] == pytest.approx(
        1.44 * usual.settings["thresholds"], abs=1.5
    )
    with pytest.raises(gspped.GsppedError, match="too small for 3 classes"):
        train(filmed, Options(method, capacity=2))


def test_review_finds_a_mislabelled_picture(filmed, few_views):
    wrong = filmed.labels.copy()
    wrong[0] = 1
    assert review(train(filmed)).suspects == []
    assert review(train(replace(filmed, labels=wrong))).suspects == [(0, 0)]


def test_review_finds_classes_that_are_alike(few_views):
    model = taught(
        short=box(-0.8, -0.3, 0.8, 0.3), long=box(-0.82, -0.3, 0.82, 0.3), key=DEMO["key"]
    )
    found = review(model)
    assert found.recognised[0] < 0.5 < found.recognised[2]
    assert {(each.clash, each.label) for each in model.conflicts} == {("alike", 0), ("alike", 1)}
    unchecked = review(train(model.examples, Options(tolerance=50)))
    assert unchecked.confusable == [(0, 1)]


def test_blob_noise_changes_its_share_of_the_area():
    random, shape = np.random.default_rng(0), draw(disc(0.5), 100)
    changed = []
    for _ in range(30):
        noisy = blob_noise(shape, 0.2, random)
        changed.append(np.sum(noisy != np.pad(shape, (len(noisy) - len(shape)) // 2)) / shape.sum())
    # Blobs may overlap, and undo a part of each other.
    assert max(changed) <= 0.201 and np.median(changed) > 0.18


@pytest.fixture(scope="module")
def frames(lenient_model):
    """A safe frame of the bolt, a candidate of the bolt, and a safe frame of the key."""
    random, cpu = np.random.default_rng(1), gspped.Recogniser(lenient_model)
    bolt, key = lenient_model.examples.masks[[1, 3]]
    views = np.array([view(bolt, random, damage=0.2)[0] for _ in range(100)])
    results = cpu.results(views)
    edge = (results["label"] == 1) & (results["distance"] > 0.8 * results["radius"])
    return bolt, views[edge][0], key


def test_extension_needs_safe_neighbours_of_the_same_class(lenient_model, frames):
    safe, candidate, other = frames
    for film in (
        [safe, candidate],
        [other, candidate, safe],
        [safe, candidate, candidate],
        [safe] * 3,
    ):
        assert extend(lenient_model, np.array(film)) is lenient_model
    grown = extend(lenient_model, np.array([safe, candidate, safe]))
    before, after = (
        gspped.Recogniser(model).results(candidate[None])[0] for model in (lenient_model, grown)
    )
    assert (grown.bank.templates[:-1] == lenient_model.bank.templates).all()
    assert (after["label"], after["distance"], after["angle"]) == (1, 0, before["angle"])
    assert 0 < after["radius"] <= before["radius"]


@pytest.mark.parametrize("room", [0, 3, 500])
def test_long_film_with_strangers_keeps_capacity_and_precision(lenient_model, room):
    random, examples = np.random.default_rng(2), lenient_model.examples
    strangers = [*map(draw, shapes.STRANGERS.values()), *shapes.background(60, random)]

    def film():
        truth = np.where(random.random(1600) < 0.25, UNKNOWN, np.repeat(range(8), 200))
        sources = [
            strangers[random.integers(len(strangers))] if k == UNKNOWN else examples.masks[k]
            for k in truth
        ]
        return np.array([view(source, random)[0] for source in sources]), truth

    capacity = len(lenient_model.bank.templates) + room
    model = replace(lenient_model, options=replace(lenient_model.options, capacity=capacity))
    grown = extend(model, film()[0])
    added = len(grown.bank.templates) - len(model.bank.templates)
    assert min(room, 2) <= added <= room
    if room > 100:
        masks, truth = film()
        before, after = (
            Score.of(truth, gspped.Recogniser(m).results(masks)["label"]) for m in (model, grown)
        )
        assert after.precision >= before.precision and after.recall >= before.recall
