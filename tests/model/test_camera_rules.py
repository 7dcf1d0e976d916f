import zlib
from dataclasses import replace

import numpy as np
import pytest

from gspped.model.camera import slots, view
from gspped.model.camera.crossings import PATIENCE, TRACKS, Crossings
from gspped.model.camera.roster import Holding
from gspped.model.camera.states import FAULTS, Condition, Notice, Storage
from gspped.model.camera.teaching import TEMPLATES, VIEWS, forget, teach
from gspped.model.check.records import unpacked_words
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.errors import GsppedError
from gspped.model.mask import fit
from gspped.model.synthetic import shapes, views
from gspped.model.trained import AreaLimit, Examples
from gspped.model.training import store
from gspped.model.training.fetched import as_model
from gspped.model.training.train import train

PLATE = shapes.cut(shapes.box(-0.8, -0.5, 0.8, 0.5), shapes.disc(0.2, 0.4, 0.1))
PARTS = {
    "plate": PLATE,
    "drilled": shapes.cut(PLATE, shapes.disc(0.14, -0.4, -0.1)),
    "pricked": shapes.cut(PLATE, shapes.disc(0.04, -0.4, -0.1)),
    "ellipse": shapes.squeezed(shapes.disc(), 0.5),
} | {name: shapes.DEMO[name] for name in ("key", "star", "washer")}


def turning(name, step=12, count=VIEWS + 8):
    drawn = shapes.draw(PARTS[name])
    return [fit(views.warp(drawn, views.rotation(k * step), 130) > 0.5) for k in range(count)]


def seen(name, random, count=40):
    drawn = shapes.draw(PARTS[name])
    masks, turns = zip(*(views.view(drawn, random, 10, 0) for _ in range(count)), strict=True)
    return np.array(masks), np.array(turns)


def taught(holding, **labels):
    for name, label in labels.items():
        notice, holding = teach(holding, label, turning(name), 1024, 128)
        assert notice == Notice.ENOUGH
    return holding


@pytest.fixture(scope="module")
def holding():
    return taught(Holding.empty(), plate=0, key=3, star=4, washer=7, ellipse=8)


def test_taught_parts_get_their_labels_and_a_look_alike_none(holding, random):
    for name, label in ("plate", 0), ("key", 3), ("star", 4), ("washer", 7), ("ellipse", 8):
        labels = holding.bank.classify(seen(name, random)[0])["label"]
        assert set(labels) <= {label, UNKNOWN} and np.mean(labels == label) >= 0.9, name
    assert (holding.bank.classify(seen("drilled", random)[0])["label"] == UNKNOWN).all()


@pytest.mark.parametrize(
    ("name", "label", "symmetry"), [("key", 3, 1), ("star", 4, 5), ("ellipse", 8, 2)]
)
def test_the_angle_counts_from_the_first_view(holding, random, name, label, symmetry):
    masks, turns = seen(name, random)
    results, period = holding.bank.classify(masks), 360 / symmetry
    errors = (results["angle"] * 360 / 1024 - turns + period / 2) % period - period / 2
    assert holding.roster["symmetry"][label] == symmetry
    assert np.percentile(abs(errors[results["label"] == label]), 90) < 3


def test_a_part_that_is_not_turned_is_not_enough_unless_it_is_round():
    empty = Holding.empty()
    assert teach(empty, 0, turning("key", step=0), 1024, 128) == (Notice.ABANDONED, empty)
    notice, round_ = teach(empty, 0, turning("washer", step=0), 1024, 128)
    assert (notice, round_.roster["symmetry"][0]) == (Notice.ENOUGH, 0)


def test_another_part_in_the_middle_of_a_lesson_changes_nothing():
    plates, drilled = turning("plate"), turning("drilled", step=31, count=5)
    _, mixed = teach(Holding.empty(), 0, plates[:4] + drilled + plates[4:], 1024, 128)
    assert mixed.bank.checksum == taught(Holding.empty(), plate=0).bank.checksum


def test_refusals(holding):
    count, references = len(holding.bank.templates), len(holding.bank.check.references)
    for label, name, room, notice in (
        (0, "drilled", (1024, 128), Notice.TAKEN),
        (1, "drilled", (count + TEMPLATES - 1, 128), Notice.FULL),
        (1, "drilled", (1024, references), Notice.FULL),
        (1, "plate", (1024, 128), Notice.ALIKE),
    ):
        assert teach(holding, label, turning(name), *room) == (notice, holding)


@pytest.mark.parametrize("order", [("plate", "pricked"), ("pricked", "plate")])
def test_parts_that_could_pass_for_each_other_are_never_both_taught(order):
    first = taught(Holding.empty(), **{order[0]: 0})
    assert teach(first, 1, turning(order[1]), 1024, 128)[0] == Notice.ALIKE


def test_a_forgotten_class_leaves_the_others_and_frees_its_room(holding, random):
    without = forget(holding, 3)
    keys, stars = seen("key", random)[0], seen("star", random)[0]
    assert (without.bank.classify(keys)["label"] == UNKNOWN).all()
    assert np.array_equal(*(each.bank.classify(stars)["label"] for each in (holding, without)))
    again = taught(without, drilled=3).bank
    assert len(again.templates) == len(holding.bank.templates)
    assert len(again.check.references) == len(holding.bank.check.references)


def test_forgetting_one_class_of_a_group_rejects_it(random):
    names = "plate", "drilled"
    model = train(Examples.of(np.array([fit(shapes.draw(PARTS[n])) for n in names]), names))
    both = Holding.of(model, model.bank)
    assert both.roster["head"][:2].tolist() == [0, 0]
    left = forget(both, 0)
    assert (left.bank.classify(seen("plate", random)[0])["label"] == UNKNOWN).all()
    drilled = seen("drilled", random)[0]
    assert np.mean(left.bank.classify(drilled)["label"] == 1) > 0.8
    assert np.mean(as_model(left)[0].bank.classify(drilled)["label"] == 0) > 0.8
    assert not len(forget(left, 1).bank.templates)


def test_a_fetched_model_answers_as_the_camera_does_and_trains_again(holding, random, tmp_path):
    holding = forget(holding, 4)
    model, labels = as_model(holding)
    store.save(model, tmp_path / "m.gspped")
    model = store.load(tmp_path / "m.gspped")
    assert model.examples.names == ("class 0", "class 3", "class 7", "class 8")
    masks = np.concatenate([seen(name, random, 10)[0] for name in PARTS])
    theirs, ours = holding.bank.classify(masks), model.bank.classify(masks)
    theirs["label"] = [labels.get(label, UNKNOWN) for label in theirs["label"]]
    assert np.array_equal(theirs, ours)
    found = model.bank.examine(masks)
    passed = found.results["label"] != UNKNOWN
    tolerances = model.guides["tolerance"][found.overlays["reference"]]
    assert (model.deviations(found.overlays) <= tolerances)[passed].all()
    again = train(model.examples, model.options)
    assert np.mean(again.bank.classify(seen("key", random)[0])["label"] == labels[3]) > 0.8


def test_fetching_into_an_earlier_model_keeps_its_pictures(demo_model):
    grown = taught(
        Holding.of(demo_model, demo_model.bank)._replace(
            bank=replace(demo_model.bank, templates=demo_model.bank.templates[:512])
        ),
        drilled=20,
    )
    model, labels = as_model(grown, demo_model)
    assert model.examples.names == (*demo_model.examples.names, "class 20")
    assert np.array_equal(model.examples.masks[:-1], demo_model.examples.masks)
    assert labels[20] == len(demo_model.examples.names)
    with pytest.raises(GsppedError, match="would be lost: bolt"):
        as_model(forget(grown, demo_model.examples.names.index("bolt")), demo_model)


def named(model, *names):
    return replace(model, examples=replace(model.examples, names=names))


def test_no_two_names_look_the_same_on_the_screen(demo_model):
    names = "écrou", "ecrou", "螺母", "螺栓", "x" * 40 + "a", "x" * 40 + "b", "a\nb", "ecrou #0"
    found = Holding.of(named(demo_model, *names), demo_model.bank)
    shown = found.roster["shown"][: len(names)].tolist()
    assert len(set(shown)) == len(names)
    assert all(text.decode("ascii").isprintable() and len(text) < 28 for text in shown)
    assert tuple(map(found.name, found.labels)) == names


def test_a_model_that_does_not_suit_a_camera_is_refused(demo_model):
    areas = replace(demo_model.options, areas=(AreaLimit("key", "small key", 0, 500),))
    for model, reason in (
        (named(demo_model, "x" * 97, *"abcdefg"), "names of 96 bytes"),
        (replace(demo_model, options=areas), "area limits"),
    ):
        with pytest.raises(GsppedError, match=reason):
            Holding.of(model, model.bank)


def test_the_words_of_a_check_unpack_again(demo_model):
    check = demo_model.bank.check
    directory, references = unpacked_words(check.words)
    assert np.array_equal(directory, check.directory)
    assert np.array_equal(references, check.references)


@pytest.mark.parametrize("code", slots.SIZE_CODES)
def test_the_slots_avoid_the_bitstream_and_the_bootloader(code):
    first = slots.first_slot(1 << code)
    assert first % slots.BLOCK == 0
    assert slots.BOOTLOADER + slots.LARGEST_BITSTREAM < first
    assert first + 2 * slots.SLOT <= (1 << code) - slots.BLOCK


def test_a_slot_fits_and_is_summed(holding):
    image, size = slots.image(holding, 1, 0, True), slots.HEADER.size
    assert len(image) < slots.largest(1024, 128) < slots.SLOT
    assert zlib.crc32(image[slots.PAGE :] + image[: size + 4]) == 0x2144DF1C


def test_every_message_fits_the_screen():
    words = [each.words for kind in (Condition, Notice, Storage) for each in kind]
    assert max(map(len, [*words, *FAULTS.values()])) <= 80


def test_a_grey_frame_passes_the_sensor_unchanged(random):
    frame = np.full((view.HEIGHT, view.WIDTH, 3), 128, np.uint8)
    frame[..., 0] = random.integers(256, size=frame.shape[:2])
    assert np.array_equal(view.as_seen(view.as_sent(frame)), frame)


def crossings(frames, size=30):
    """The numbers of the frames and the places in them at which something is signalled."""
    rule, found = Crossings(), []
    for number, places in enumerate(frames):
        for x, y in places:
            if rule.crosses({"left": x, "top": y, "x": 0, "y": 0, "width": size, "height": size}):
                found.append((number, y))
        rule.end_frame()
    return found


@pytest.mark.parametrize("step", [3, 17, -17, 28])
def test_each_part_on_a_crowded_belt_is_signalled_once(step):
    starts = [
        (-60 * column if step > 0 else 639 + 60 * column, 50 * row + column % 7)
        for column in range(12)
        for row in range(8)
    ]
    frames = [
        [(x + step * k, y) for x, y in starts if 0 <= x + step * k < view.WIDTH]
        for k in range(1400 // abs(step))
    ]
    assert sorted(y for _, y in crossings(frames)) == sorted(y for _, y in starts)


def test_a_part_that_trembles_on_the_line_or_blinks_is_signalled_once():
    assert crossings([[(319 + k % 2, 9)] for k in range(20)]) == [(1, 9)]
    blinking = [[(280 + 10 * k, 9)] * (not 3 <= k < 3 + PATIENCE) for k in range(12)]
    assert crossings(blinking) == [(3 + PATIENCE, 9)]
    assert crossings([[(100, 9)] * (TRACKS + 5)] * 3) == []
