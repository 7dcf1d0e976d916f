"""Shapes that were learnt online, when the model changes under them."""

from dataclasses import replace

import numpy as np
import pytest

import gspped
from gspped.host.commands.info import describe_model
from gspped.host.console import Console
from gspped.model.mask import fit
from gspped.model.synthetic.shapes import DEMO, draw
from gspped.model.synthetic.views import view
from gspped.model.trained import Examples, Options
from gspped.model.training.extend import extend, rebased
from gspped.model.training.train import train

LENIENT = Options(tolerance=20)
"""The usual check would reject the damaged views that are learnt here."""


@pytest.fixture(scope="module", autouse=True)
def few_views():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gspped.model.training.pool.VIEWS", 600)
        patch.setattr("gspped.model.training.pool.UNKNOWN_VIEWS", 200)
        yield


def pictures(*names):
    return np.array([fit(draw(DEMO[name])) for name in names])


def examples(*names):
    return Examples.of(pictures(*names), list(names))


def filmed(model, name, seed):
    """The model after two lessons, in which damaged views lie between clean ones."""
    random, (clean,) = np.random.default_rng(seed), pictures(name)
    for _ in range(2):
        film = [mask for _ in range(30) for mask in (clean, view(clean, random, damage=0.2)[0])]
        model = extend(model, np.array(film))
    return model


def learnt(model):
    """The masks of the shapes that were learnt online, and the templates that stand for them."""
    taught = model.examples.taught
    return model.examples.masks[~taught], model.bank.templates[~taught[model.origins]]


@pytest.fixture(scope="module")
def before():
    return train(examples("bolt", "key"), LENIENT)


@pytest.fixture(scope="module")
def after(before):
    model = filmed(before, "bolt", 0)
    assert len(learnt(model)[0]) >= 5
    return model


def test_rebasing_on_an_unchanged_model_gives_what_was_learnt(before, after):
    assert rebased(before, before, after).bank.checksum == after.bank.checksum
    assert rebased(after, before, after) is after
    assert rebased(before, after, after) is before


def test_two_learners_keep_both_lessons_within_the_capacity(before, after):
    other = filmed(before, "key", 1)
    both = rebased(other, before, after)
    assert learnt(both)[1].tobytes() == learnt(other)[1].tobytes() + learnt(after)[1].tobytes()

    capacity = len(other.bank.templates) + 2
    tight = rebased(replace(other, options=replace(LENIENT, capacity=capacity)), before, after)
    assert len(tight.bank.templates) == capacity
    assert np.array_equal(learnt(tight)[0], learnt(both)[0])


def test_rebasing_follows_class_names(before, after):
    model = rebased(train(examples("star", "key", "bolt"), LENIENT), before, after)
    masks, templates = learnt(model)
    assert np.array_equal(masks, learnt(after)[0]) and set(templates["label"]) == {2}
    without = train(examples("star", "key"), LENIENT)
    assert rebased(without, before, after) is without


@pytest.mark.parametrize("name", ["_unknown", "screw"])
def test_teaching_overrules_what_was_learnt(before, after, name):
    masks = learnt(after)[0][:3]
    current = train(before.examples.extended(masks, name, ["a", "b", "c"]), LENIENT)
    answers = gspped.Recogniser(rebased(current, before, after)).answers(masks)
    assert "bolt" not in {answer.label for answer in answers}


@pytest.mark.parametrize("options", [LENIENT, Options("paper")], ids=["robust", "paper"])
def test_training_again_does_not_teach_what_was_learnt(before, after, options):
    more = pictures("star"), "star", ["star.png"]
    model, plain = (train(m.examples.extended(*more), options) for m in (after, before))
    masks, templates = learnt(model)
    assert np.array_equal(masks, learnt(after)[0]) and len(templates) <= len(masks)
    assert model.bank.templates.tobytes() == plain.bank.templates.tobytes() + templates.tobytes()
    assert np.array_equal(model.examples.labels[model.origins], model.bank.templates["label"])
    supported = gspped.Recogniser(plain).results(masks)["label"] == 0
    assert len(templates) == supported.sum()


def test_learnt_shapes_come_back_when_there_is_room_again(before, after):
    full = train(after.examples, replace(LENIENT, capacity=len(before.bank.templates)))
    assert full.bank.checksum == before.bank.checksum
    assert train(full.examples, LENIENT).bank.checksum == after.bank.checksum


def test_another_descriptor_keeps_what_was_learnt(after, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gspped.model.training.archive.fingerprint", lambda method: 0)
        gspped.save(after, tmp_path / "old")
    assert gspped.load(tmp_path / "old").bank.checksum == after.bank.checksum


def test_learnt_template_does_not_vouch_for_the_next(before, after):
    masks, plain = learnt(after)[0], gspped.Recogniser(before)
    random, (clean,) = np.random.default_rng(2), pictures("bolt")
    views = np.array([view(mask, random)[0] for mask in masks for _ in range(20)])
    gained = views[
        plain.results(views)["label"] != gspped.Recogniser(after).results(views)["label"]
    ]
    assert len(gained)
    assert extend(after, [mask for each in gained for mask in (clean, each, clean)]) is after


def test_info_tells_learnt_shapes_from_taught_ones(before, after, capsys):
    describe_model(
        train(after.examples, replace(LENIENT, capacity=len(before.bank.templates))), "m", Console()
    )
    out = capsys.readouterr().out
    assert f"Shapes learnt online: {len(learnt(after)[0])}, of which 0 are in use" in out
    assert out.splitlines()[2].split()[:3] == ["bolt", "0", "1"]
