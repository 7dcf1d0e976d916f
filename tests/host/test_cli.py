"""The commands that work on pictures, as a user runs them."""

import csv
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gspped.host.cli import main
from gspped.model.synthetic import shapes
from gspped.model.training import store

KEY = "demo/train/key/key.png"
QUICK = "--method paper"
"""Trains in no time, for the tests that are not about accuracy."""


@pytest.fixture(scope="module")
def drawn(tmp_path_factory, demo_model):
    folder = tmp_path_factory.mktemp("drawn")
    assert main(["demo", str(folder / "demo")]) == 0
    store.save(demo_model, folder / "m.gspped")
    return folder


@pytest.fixture
def run(drawn, tmp_path, cli):
    shutil.copytree(drawn, tmp_path, dirs_exist_ok=True)
    return cli


def test_from_a_photograph_to_an_answer(run):
    Path("teach/parts").mkdir(parents=True)
    Image.open("demo/tray.jpg").crop((0, 0, 1200, 300)).save("teach/parts/a.jpg")
    trained = run(f"train teach -o p.gspped {QUICK}")
    assert "a.jpg: 6 shapes of" in trained.err and "left out" in trained.err
    assert store.load("p.gspped").examples.sources[0].startswith("parts/a.jpg at ")

    found = run("detect m.gspped demo/tray.jpg --json --annotate marked")
    assert Counter(r["label"] for r in found.records) == dict.fromkeys([*shapes.DEMO, None], 2)
    assert "2 arrow, 2 bolt" in found.err and "2 rejected, 0 cut" in found.err
    for r in found.records:
        left, top, width, height = r["box"]
        assert left < r["x"] < left + width and top < r["y"] < top + height
        assert {"file", "distance", "radius", "angle", "mirrored", "area", "cut"} <= set(r)
    with Image.open("marked/tray-marked.jpg") as marked:
        assert marked.size == (1200, 600)


def test_extracted_masks_classify_as_the_photograph_did(run):
    run("extract demo/tray.jpg -o masks")
    labels = [r["label"] for r in run("detect m.gspped demo/tray.jpg --json").records]
    assert [r["label"] for r in run("classify m.gspped masks --json").records] == labels
    assert "exists already" in run("extract demo/tray.jpg -o masks", 1).err


def test_outputs_of_one_name_do_not_collide(run):
    run("detect m.gspped demo/test/key/0.png demo/test/star/0.png --annotate out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["0-marked.png", "0~2-marked.png"]


def test_train_add_and_info(run):
    run(f"train demo/train -o p.gspped {QUICK} --area key/small=:100 --area key/big=100:")
    run("add p.gspped 'demi lune é' demo/test/_unknown/moon.png")
    described = run("info p.gspped").out
    assert "demi lune é" in described and "Area of key/big: from 100 up" in described
    found = run(f"classify p.gspped {KEY} demo/test/_unknown/moon.png --json").records
    assert [r["label"] for r in found] == ["key/big", "demi lune é"]


def test_classify_goes_on_past_bad_files(run):
    Path("broken.png").write_text("no")
    Image.new("L", (50, 50)).save("blank.png")
    result = run(f"classify m.gspped broken.png blank.png gone.png demo/tray.jpg {KEY}", 1)
    assert result.out.startswith(f"{KEY}\tkey\t")
    assert [line.split(": ")[1:] for line in result.err.splitlines()] == [
        ["broken.png", "it is not an image, or it is damaged"],
        ["blank.png", "the image is blank"],
        ["gone.png", "No such file or directory"],
        [
            "demo/tray.jpg",
            "it shows 18 objects; use `gspped detect`, or --objects one if they make one shape",
        ],
    ]


@pytest.mark.parametrize("command", ["classify", "detect"])
def test_names_stay_text_in_a_spreadsheet(run, command):
    Path("t/=SUM(1,2)").mkdir(parents=True)
    shutil.copy(KEY, "t/=SUM(1,2)/key.png")
    shutil.copy(KEY, '@a,"b".png')
    run(f"train t -o p.gspped {QUICK}")
    (row,) = csv.DictReader(run(f"""{command} p.gspped '@a,"b".png' --csv""").out.splitlines())
    assert (row["file"], row["label"]) == ('\'@a,"b".png', "'=SUM(1,2)")


def test_evaluate_and_its_report(run):
    (figures,) = run("evaluate m.gspped demo/test --json --report report").records
    assert figures["shapes"] == 45 and figures["precision"] == 1 and figures["recall"] > 0.85
    assert f"recall {figures['recall']:.2%}" in Path("report/index.html").read_text()
    assert "precision 100.00%" in run("evaluate m.gspped demo/test --report report").out
    Path("report/index.html").write_text("my own page")
    assert "left alone" in run("evaluate m.gspped demo/test --report report", 1).err


def test_explain_one_object_of_many(run):
    key = next(
        r for r in run("detect m.gspped demo/tray.jpg --json").records if r["label"] == "key"
    )
    result = run(f"explain m.gspped demo/tray.jpg -o why.png --at {key['x']},{key['y']}")
    assert result.out.startswith(f"key, turned by {key['angle']} degrees")
    with Image.open("why.png") as picture:
        assert np.asarray(picture).std() > 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("demo demo", "demo is not empty"),
        ("train gone -o p.gspped", "gone is not a folder"),
        ("train empty -o p.gspped", "empty holds no images"),
        ("train demo/train/key -o p.gspped", "key.png has no class"),
        ("train demo/train -o gone/p.gspped", "cannot write gone/p.gspped"),
        ("train demo/train -o demo/tray.jpg", "is not a model, so it is left alone"),
        ("train demo/train -o p.gspped --capacity 0", "capacity must be"),
        ("train demo/train -o p.gspped --area nut=1:2", "--area names nut"),
        ("train demo/train -o p.gspped --area key=5:2", "no area lies within"),
        ("train demo/train -o p.gspped --area key/a=1:5 --area key/b=4:", "overlap"),
        (f"add m.gspped ' ' {KEY}", "the class needs a name"),
        ("add m.gspped nut empty", "m.gspped is unchanged"),
        ("info gone.gspped", "cannot read gone.gspped"),
        ("info half.gspped", "half.gspped is not a gspped model"),
        (f"classify {KEY} {KEY}", "key.png is not a gspped model"),
        ("classify m.gspped empty", "no images in empty"),
        ("evaluate m.gspped empty", "empty holds no images"),
        ("extract empty -o masks", "no images in empty"),
        ("detect m.gspped empty", "no images in empty"),
        ("detect m.gspped demo/tray.jpg --learn", "--learn needs a video"),
        ("detect m.gspped demo/tray.jpg -o out", "pictures go to --annotate"),
        ("detect m.gspped demo/tray.jpg --threshold 0", "threshold must lie"),
        ("detect m.gspped demo/tray.jpg --min-area 9 --max-area 1", "least area"),
        ("detect m.gspped demo/tray.jpg --region 5000,0,9,9", "which is 1200x600"),
        ("detect m.gspped demo/tray.jpg --annotate demo/tray.jpg", "also an input"),
        (f"detect m.gspped demo/tray.jpg {KEY} --annotate a.png", "only one source"),
        ("explain m.gspped demo/tray.jpg -o a.png", "18 objects; choose one, as with --at"),
        (f"explain m.gspped {KEY} -o {KEY}", "also an input"),
        (f"explain m.gspped {KEY} -o a.txt", "must end in .png"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(run, line, message):
    Path("empty").mkdir()
    Path("half.gspped").write_bytes(Path("m.gspped").read_bytes()[:5000])
    files = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    errors = [row for row in run(line, 1).err.splitlines() if row.startswith("gspped: ")]
    assert len(errors) == 1 and message in errors[0]
    assert files == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_ctrl_c_while_saving_leaves_the_old_model(run, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    old, entries = Path("m.gspped").read_bytes(), set(Path().iterdir())
    monkeypatch.setattr(os, "fsync", interrupt)
    run(f"train demo/train -o m.gspped {QUICK}", 130)
    assert Path("m.gspped").read_bytes() == old and set(Path().iterdir()) == entries


def test_classify_of_a_silhouette_loads_no_heavy_library(run):
    script = (
        f"import sys; from gspped.host.cli import main; main(['classify', 'm.gspped', '{KEY}']);"
        "print({'cv2', 'scipy', 'amaranth'} & set(sys.modules))"
    )
    out = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "\tkey\t" in out and out.endswith("set()\n")
