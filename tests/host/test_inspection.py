"""`inspect`, on drawn parts whose turn and whose defects are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gspped
from gspped.host.benchmarks import trays
from gspped.host.benchmarks.inspection import PARTS, damaged
from gspped.host.benchmarks.look_alikes import angle_error
from gspped.model.outline import NO_OUTLINE
from gspped.model.synthetic import shapes

NAMES = "bracket", "gear", "key", "nut", "washer"
DRAWN = {name: shapes.draw(PARTS[name], 512) for name in NAMES}
LENGTH, SIDE = 400, 600


@pytest.fixture(scope="module")
def model():
    return gspped.train(trays.examples_of(DRAWN))


@pytest.fixture(scope="module")
def recogniser(model):
    return gspped.Recogniser(model)


def photograph(part):
    return trays.photographed([trays.laid(part, SIDE / 2, SIDE / 2, (SIDE, SIDE))])


@pytest.mark.parametrize("name", NAMES)
def test_a_good_part_passes_and_has_its_angle(recogniser, random, name):
    for degrees in random.uniform(0, 360, 4):
        pixels = photograph(trays.posed(DRAWN[name], LENGTH, degrees))
        (found,) = gspped.inspect(recogniser, pixels)
        assert found.passed and found.answer.label == name
        if name == "washer":
            assert found.answer.angle is None
        else:
            assert found.answer.symmetry and found.answer.angle is not None
            assert angle_error(found.answer, degrees) < 0.2


@pytest.mark.parametrize("name", NAMES)
def test_a_defect_fails_and_is_measured_in_its_place(recogniser, random, name):
    for degrees in random.uniform(0, 360, 4):
        good = trays.posed(DRAWN[name], LENGTH, degrees)
        bad = damaged(good, 0.02, random)
        (found,) = gspped.inspect(recogniser, photograph(bad))
        assert not found.passed and found.deviation > found.limit
        assert found.deviation / found.length == pytest.approx(0.02, abs=0.007)
        flaw = trays.laid(good ^ bad, SIDE / 2, SIDE / 2, (SIDE, SIDE))
        assert found.where == pytest.approx(trays.centre(flaw), abs=0.04 * LENGTH)


def test_a_mirror_image_passes_only_if_the_model_allows_it(recogniser):
    pixels = photograph(trays.posed(DRAWN["key"][:, ::-1].copy(), LENGTH, 70))
    assert [each.passed for each in gspped.inspect(recogniser, pixels)] == [False]
    either = gspped.train(trays.examples_of({"key": DRAWN["key"]}), gspped.Options(mirror=True))
    (found,) = gspped.inspect(gspped.Recogniser(either), pixels)
    assert found.passed and found.answer.mirrored
    (coarse,) = gspped.detect(gspped.Recogniser(either), pixels)
    assert found.answer.angle == pytest.approx(coarse.answer.angle, abs=3)


def test_a_saved_model_keeps_its_outlines(model, tmp_path):
    gspped.save(model, tmp_path / "m.gspped")
    outlines = gspped.load(tmp_path / "m.gspped").examples.outlines
    assert all(map(len, outlines))
    assert [o.tolist() for o in outlines] == [o.tolist() for o in model.examples.outlines]


@pytest.fixture
def run(model, cli, random):
    gspped.save(model, "m.gspped")
    good = trays.posed(DRAWN["bracket"], LENGTH, 40)
    stranger = trays.posed(shapes.draw(shapes.STRANGERS["moon"]), LENGTH)
    for name, part in ("good", good), ("bad", damaged(good, 0.02, random)), ("other", stranger):
        Image.fromarray(photograph(part)).save(f"{name}.png")
    Image.fromarray(photograph(good & False)).save("empty.png")
    return cli


def test_the_exit_status_tells_a_failed_part_from_an_error(run):
    assert "\tpass\tbracket\t" in run("inspect m.gspped good.png").out
    assert "\tFAIL\t" in run("inspect m.gspped good.png bad.png", 3).out
    assert "\tFAIL\trejected" in run("inspect m.gspped other.png", 3).out
    assert "no object was found" in run("inspect m.gspped empty.png", 3).err
    assert "\tFAIL\t" in run("inspect m.gspped missing.png bad.png", 1).out


def test_the_limit_is_a_share_of_the_length_or_millimetres(run):
    run("inspect m.gspped bad.png --limit 3")
    run("inspect m.gspped bad.png --limit 1.2", 3)
    (share,) = run("inspect m.gspped bad.png --json", 3).records
    (metric,) = run("inspect m.gspped bad.png --json --scale 0.25 --limit 3").records
    assert metric["limit"] == 3 and metric["length"] == pytest.approx(share["length"] / 4, abs=0.1)
    assert metric["deviation"] == pytest.approx(share["deviation"] / 100 * metric["length"], 0.01)
    run("inspect m.gspped bad.png --scale 0.25 --limit 1.5", 3)


def test_a_scale_gives_detect_millimetres(run):
    (pixels,) = run("detect m.gspped good.png --json").records
    (metric,) = run("detect m.gspped good.png --json --scale 0.5").records
    assert [metric["x"], *metric["box"]] == pytest.approx(
        np.array([pixels["x"], *pixels["box"]]) / 2, abs=0.1
    )
    assert metric["area"] == pytest.approx(pixels["area"] / 4, abs=0.1)
    least = f"detect m.gspped good.png --json --min-area {2 * metric['area']}"
    assert len(run(least).records) == 1 and run(f"{least} --scale 0.5").records == []


@pytest.mark.parametrize(
    "option", ["--limit 0", "--limit nan", "--scale 0", "--scale=-1", "--scale inf"]
)
def test_a_senseless_number_is_refused(run, option):
    assert "above 0" in run(f"inspect m.gspped good.png {option}", 1).err


def test_the_annotation_marks_the_defect(run):
    (record,) = run("inspect m.gspped bad.png --json --annotate out.png", 3).records
    x, y = round(record["deviation_x"]), round(record["deviation_y"])
    around = np.asarray(Image.open("out.png"), int)[y - 30 : y + 30, x - 30 : x + 30]
    assert np.count_nonzero(around[..., 0] - around[..., 1] > 100) > 50


def test_a_model_without_outlines_says_how_to_add_them(run, model):
    bare = replace(model.examples, outlines=(NO_OUTLINE,) * len(model.examples.masks))
    Path("m.gspped").unlink()
    gspped.save(replace(model, examples=bare), "m.gspped")
    assert "gspped train FOLDER" in run("inspect m.gspped good.png", 1).err
