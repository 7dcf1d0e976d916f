"""Wrong arguments to the training's Python interface are refused with their cause."""

from dataclasses import replace

import numpy as np
import pytest

from gspped import Examples, GsppedError, Options, extend, load, save, train
from gspped.model.synthetic.shapes import demo_examples

MASKS = demo_examples().masks[:2]
NAMES = ["arrow", "bolt"]


@pytest.mark.parametrize(
    ("masks", "message"),
    [
        (MASKS[0], r"\(count, 64, 64\), not \(64, 64\)"),
        (MASKS[:, :32], r"not \(2, 32, 64\)"),
        (MASKS[..., None], r"not \(2, 64, 64, 1\)"),
        ([MASKS[0], MASKS[1, :32]], "equal size"),
        (MASKS * np.arange(64), "threshold it first"),
        (np.where(MASKS, np.nan, 0), "threshold it first"),
        (["arrow.png", "bolt.png"], "booleans or numbers"),
        (None, "booleans or numbers"),
    ],
)
def test_wrong_masks(demo_model, masks, message):
    for call in (
        lambda: Examples.of(masks, NAMES),
        lambda: demo_model.examples.extended(masks, "nut", NAMES),
        lambda: extend(demo_model, masks),
    ):
        with pytest.raises(GsppedError, match=message):
            call()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((MASKS, NAMES[:1]), "2 masks, but 1 class names"),
        ((MASKS, NAMES * 2), "2 masks, but 4 class names"),
        ((MASKS, NAMES, ["a.png"]), "2 masks, but 1 sources"),
        ((MASKS, "ab"), "must be a list"),
        ((MASKS, set(NAMES)), "must be a list"),
        ((MASKS, None), "must be a list"),
        ((MASKS, ["bolt", None]), "must be text, not None"),
        ((MASKS, ["bolt", ""]), "needs a name"),
        ((MASKS, NAMES, ["a.png", "learned online"]), "no taught picture of bolt"),
        ((MASKS * 0, NAMES), "arrow #0: there is no shape"),
        (([], []), "no picture of any class"),
    ],
)
def test_wrong_examples(arguments, message):
    with pytest.raises(GsppedError, match=message):
        Examples.of(*arguments)


@pytest.mark.parametrize(
    "options",
    [
        {"capacity": 10.5},
        {"mirror": "no"},
        {"seed": None},
        {"vigilance": "1"},
        {"areas": [("bolt", 3, 0, None)]},
        {"reading": {"polarity": object()}},
    ],
)
def test_option_of_the_wrong_kind(options):
    with pytest.raises(GsppedError, match="must be"):
        Options(**options)


def test_lists_and_numpy_values_are_as_good_as_plain_ones(demo_model, tmp_path):
    options = Options("paper", mirror=np.True_, capacity=np.int64(9), vigilance=np.float32(0.5))
    examples = Examples.of(list(MASKS * np.uint8(255)), np.array(NAMES), np.array(NAMES))
    save(train(examples, options), tmp_path / "model")
    model = load(tmp_path / "model")
    assert np.array_equal(model.examples.masks, MASKS) and model.examples.names == tuple(NAMES)
    assert model.options == replace(options, capacity=9)
    assert extend(demo_model, []) is demo_model
