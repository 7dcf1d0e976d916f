"""The check and its training, on parts that are drawn here."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage

import gspped
from gspped.model.check.fan import fan
from gspped.model.check.overlay import overlay, rings, shifted
from gspped.model.check.records import RAYS, RINGS, SPOKES
from gspped.model.descriptor.chain import stances_of
from gspped.model.mask import fit
from gspped.model.synthetic.shapes import DEMO, box, cut, disc, draw, star, union
from gspped.model.synthetic.views import blob_noise, rotation, view, warp
from gspped.model.trained import Examples, Options
from gspped.model.training.extend import extend
from gspped.model.training.train import train


def gear(teeth):
    return cut(
        lambda x, y: np.hypot(x, y) < 0.7 + 0.2 * (np.cos(teeth * np.arctan2(y, x)) > 0), disc(0.2)
    )


BLANK = box(-0.85, -0.55, 0.85, 0.55)
PLATE = cut(BLANK, disc(0.11, -0.5, -0.2), disc(0.11, 0.1, 0.2))
SIBLINGS = {
    "extra hole": cut(PLATE, disc(0.11, 0.55, -0.15)),
    "missing hole": cut(BLANK, disc(0.11, -0.5, -0.2)),
    "notch": cut(PLATE, box(0.2, -0.6, 0.42, -0.36)),
    "tab": union(PLATE, box(-0.4, 0.5, -0.18, 0.76)),
    "other hand": lambda x, y: PLATE(-x, y),
    "eight teeth": gear(8),
}
PARTS = {"plate": PLATE, "gear": gear(7)}
SIX = union(
    cut(disc(0.5, 0, 0.35), disc(0.25, 0, 0.35)),
    box(-0.5, -0.85, -0.27, 0.35),
    box(-0.5, -0.85, 0.35, -0.62),
)


@pytest.fixture(scope="module", autouse=True)
def few_views():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gspped.model.training.pool.VIEWS_OF_ONE", 400)
        patch.setattr("gspped.model.training.pool.UNKNOWN_VIEWS", 100)
        patch.setattr("gspped.model.training.trials.SHAPES", 300)
        yield


def taught(outlines, **options):
    masks = np.array([fit(draw(outline)) for outline in outlines.values()])
    return train(
        Examples.of(masks, [*outlines], [f"{name}.png" for name in outlines]), Options(**options)
    )


def turned(outline, degrees, size=120):
    return fit(warp(draw(outline), rotation(degrees), size) > 0.5)


def answers(model, masks):
    return gspped.Recogniser(model).answers(np.array(masks))


def all_round(model, outline):
    return answers(model, [turned(outline, degrees) for degrees in range(3, 360, 17)])


def labels(found):
    return {answer.label for answer in found}


@pytest.fixture(scope="module")
def model():
    return taught(PARTS)


def test_overlay_counts_what_a_plain_loop_counts(random):
    masks = np.array([turned(PLATE, 20)])
    fans = fan(masks, stances_of(masks), np.array([70]))
    inside, firm = random.random((2, SPOKES, RINGS)) < [[[0.5]], [[0.002]]]
    fits = overlay(shifted(fans), rings(inside)[None], rings(firm)[None])
    for shift in range(RAYS):
        wrong = (
            np.array(
                [
                    [fans[0, (2 * spoke + ring % 2 + shift) % RAYS, ring] for ring in range(RINGS)]
                    for spoke in range(SPOKES)
                ]
            )
            ^ inside
        )
        assert fits.mismatches[0, shift] == wrong.sum()
        assert fits.violated[0, shift] == (wrong & firm).any()


@pytest.mark.parametrize("name", SIBLINGS)
def test_look_alike_gets_no_label(model, name):
    found = all_round(model, SIBLINGS[name])
    assert labels(found) == {None}
    assert all(each.deviation > each.tolerance for each in found if each.verdict == "differs")


def test_each_small_hole_is_missed_when_it_is_not_there():
    holes = [disc(0.08, x, y) for x, y in ((0.1, 0.15), (-0.4, 0.3), (0.45, -0.2), (-0.2, -0.5))]
    model = taught({"flange": cut(disc(), *holes)})
    assert labels(all_round(model, cut(disc(), *holes))) == {"flange"}
    for others in combinations(holes, 3):
        assert labels(all_round(model, cut(disc(), *others))) == {None}


def test_part_keeps_its_label_under_a_tilted_camera(model):
    picture = np.pad(draw(PLATE), 40)
    y, x = np.indices(picture.shape) / 192 - len(picture) / 2 / 192
    masks = []
    for turn in np.radians(range(0, 360, 30)):
        depth = 1 + 0.1 * (x * np.cos(turn) + y * np.sin(turn))
        places = np.array([y, x]) / depth * 192 + len(picture) / 2
        masks.append(fit(ndimage.map_coordinates(picture, places, order=0)))
    assert labels(answers(model, masks)) == {"plate"}


def test_siblings_that_are_taught_get_their_own_names():
    model = taught(PARTS | SIBLINGS)
    for name, outline in (PARTS | SIBLINGS).items():
        assert labels(all_round(model, outline)) == {name}
    assert not model.conflicts


@pytest.mark.parametrize("hole", [0.3, 0.5])
def test_nut_and_washer_of_one_bore_are_told_apart(hole):
    twins = {"nut": cut(star(6, 0.95), disc(hole)), "washer": cut(disc(0.865), disc(hole))}
    for names in ["nut"], ["washer"], ["nut", "washer"]:
        model = taught({name: twins[name] for name in names})
        for name, outline in twins.items():
            assert labels(all_round(model, outline)) == {name if name in names else None}


def test_mirror_image_is_named_as_one():
    model = taught({"plate": PLATE}, mirror=True)
    for outline, mirrored in (PLATE, False), (SIBLINGS["other hand"], True):
        found = all_round(model, outline)
        assert {(each.label, each.mirrored) for each in found} == {("plate", mirrored)}


@pytest.mark.parametrize(
    ("outline", "symmetry"),
    [
        (PLATE, 1),
        (gear(7), 7),
        (cut(star(6, 0.95), disc(0.4)), 6),
        (BLANK, 2),
        (cut(BLANK, box(0.4, -0.6, 0.62, -0.35)), 1),
        (cut(disc(), disc(0.45), box(0.65, -0.14, 1, 0.14)), 1),
        (DEMO["washer"], 0),
    ],
    ids=["plate", "gear", "nut", "oblong", "notched oblong", "notched ring", "washer"],
)
def test_angle_is_the_smallest_that_the_symmetry_allows(outline, symmetry):
    found = all_round(taught({"part": outline}), outline)
    assert {(each.symmetry, each.source) for each in found} == {(symmetry, "part.png")}
    for degrees, answer in zip(range(3, 360, 17), found, strict=True):
        if symmetry:
            period = 360 / symmetry
            assert 0 <= answer.angle < period
            assert abs((answer.angle - degrees + period / 2) % period - period / 2) <= 2
        else:
            assert answer.angle is None


def test_turned_copies_need_upright():
    digits = {"6": SIX, "9": lambda x, y: SIX(-x, -y)}
    free, upright = taught(digits), taught(digits, upright=30)
    assert {each.clash for each in free.conflicts} == {"turned"} and not upright.conflicts
    for name, outline in digits.items():
        assert labels(all_round(free, outline)) == {None}
        views = [turned(outline, degrees) for degrees in (-25, 0, 25, 45, 90)]
        assert [each.label for each in answers(upright, views)] == [name] * 3 + [None] * 2


def test_four_arrows_are_four_classes_when_upright():
    masks = np.array([turned(DEMO["arrow"], 90 * k) for k in range(4)])
    names = ["right", "up", "left", "down"]
    model = train(Examples.of(masks, names), Options(upright=30))
    views = [turned(DEMO["arrow"], 90 * k + 12) for k in range(4)]
    assert [each.label for each in answers(model, views)] == names


def test_oblong_and_square_are_told_by_their_proportions():
    outlines = {"square": box(-0.7, -0.7, 0.7, 0.7), "oblong": box(-0.8, -0.6, 0.8, 0.6)}
    model = taught(outlines)
    for name, outline in outlines.items():
        assert labels(all_round(model, outline)) == {name}


def test_tolerance_and_vigilance_let_damage_pass(model):
    masks = [turned(SIBLINGS["notch"], 40)]
    (strict,) = answers(model, masks)
    assert strict.verdict == "differs" and strict.source == "plate.png"
    for options in {"tolerance": 15}, {"vigilance": 9}:
        (answer,) = answers(taught(PARTS, **options), masks)
        assert answer.label == "plate" and answer.deviation <= answer.tolerance
    unchecked = taught(PARTS, tolerance=50)
    assert not len(unchecked.guides) and labels(answers(unchecked, masks)) == {"plate"}


def test_tolerance_is_learnt_from_the_pictures(model, random):
    def damaged(count):
        return np.array([view(draw(DEMO["bracket"]), random)[0] for _ in range(count)])

    rough = train(Examples.of(damaged(40), ["bracket"] * 40))
    assert rough.guides["tolerance"].min() > 2 * model.guides["tolerance"].max()
    assert np.mean([each.label == "bracket" for each in answers(rough, damaged(100))]) > 0.8
    assert rough.trial.right > 0.7 * rough.trial.known and not rough.trial.tightened


def test_shape_that_is_too_small_is_rejected(model):
    tiny, small = answers(model, [turned(PLATE, 0, size) for size in (9, 48)])
    assert (tiny.verdict, small.label) == ("too_small", "plate")


@pytest.mark.parametrize("options", [{}, {"tolerance": 50, "vigilance": 2}])
@pytest.mark.parametrize("degrees", [0, 50])
def test_picture_to_reject_is_never_labelled(options, degrees):
    masks = np.array([fit(draw(PLATE)), turned(PLATE, degrees, 150)])
    model = train(Examples.of(masks, ["plate", "_unknown"]), Options(**options))
    assert answers(model, masks[1:])[0].label is None
    assert ("unwanted", 0, 1) in model.conflicts


def test_learning_online_does_not_widen_the_check(random):
    model, clean = taught(PARTS, tolerance=6), fit(draw(PLATE))
    rough = [fit(blob_noise(clean, 0.1, random)) for _ in range(100)]
    grown = extend(model, np.array([mask for each in rough for mask in (clean, each, clean)]), 0.3)
    assert len(grown.bank.templates) > len(model.bank.templates)
    assert grown.bank.words.tobytes() == model.bank.words.tobytes()
    before, after = (answers(each, rough) for each in (model, grown))
    differing = [index for index, each in enumerate(before) if each.verdict == "differs"]
    assert differing and labels(after[index] for index in differing) == {None}
    assert {each.source for each in after if each.label} == {"plate.png"}


def test_crowded_classes_tighten_the_model(random):
    def pebble(kind):
        waves = np.random.default_rng(kind).normal(0, 0.02, (2, 5)) + random.normal(
            0, 0.015, (2, 5)
        )
        orders = np.arange(2, 7)

        def inside(x, y):
            turns = np.arctan2(y, x)[..., None] * orders
            return np.hypot(x, y) < 0.7 + np.cos(turns) @ waves[0] + np.sin(turns) @ waves[1]

        return fit(draw(inside, 64))

    kinds = np.repeat(range(8), 4)
    model = train(Examples.of(np.array([*map(pebble, kinds)]), list(map(str, kinds))))
    assert model.trial.tightened
    usual = model.bank.settings.copy()
    usual["margin"] = 4
    strangers = np.array([pebble(kind) for kind in range(100, 400)])
    tight, loose = (
        np.count_nonzero(bank.classify(strangers)["verdict"] == 0)
        for bank in (model.bank, replace(model.bank, settings=usual))
    )
    assert tight < loose


def test_a_board_s_results_give_the_same_overlays(model):
    masks = np.array([turned(outline, 70) for outline in (PARTS | SIBLINGS).values()])
    results, overlays = model.bank.examine(masks)
    assert (model.bank.references_of(results) == overlays["reference"]).all()
    assert model.bank.overlays(masks, results).tobytes() == overlays.tobytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 0}, "tolerance must be above 0"),
        ({"upright": 200}, "upright must be 1 to 180"),
        ({"method": "paper", "upright": 30}, "paper method does not have the option upright"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gspped.GsppedError, match=message):
        Options(**options)
