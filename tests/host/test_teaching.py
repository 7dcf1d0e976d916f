"""What `train` takes from a folder, what it says it left out, and what the model remembers."""

import errno
import json
import os
import shlex
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gspped
from gspped.host.cli import main
from gspped.host.commands import search_from, search_options
from gspped.host.pictures.folders import read_examples
from gspped.host.pictures.shapes import Search
from gspped.host.render.drawing import INK
from gspped.model.errors import GsppedError
from gspped.model.synthetic.shapes import DEMO, disc, draw
from gspped.model.trained import Options
from gspped.model.training import store

TRAIN = "train teach -o m.gspped --method paper"
"""That method trains in no time."""


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name)


def photograph(*parts):
    """Each part is an outline, its left, its top and its size."""
    found = np.zeros((900, 1200), bool)
    for outline, left, top, size in parts:
        found[top : top + size, left : left + size] = draw(outline, size)
    levels = np.where(found[:700, :900], 200, 60)
    return np.random.default_rng(0).normal(levels, 4).astype(np.uint8)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in "bolt", "key":
        save(f"teach/{name}/a.png", draw(DEMO[name]))

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    return run


def taught():
    examples = store.load("m.gspped").examples
    return [examples.name(label) for label in examples.labels]


WASHER = DEMO["washer"], 300, 200, 300
SPECKS = [(disc(), 40 + 60 * k, 50, 11 + k) for k in range(5)]


def test_dust_is_left_out_and_named(run):
    save("teach/washer/a.png", photograph(WASHER, *SPECKS))
    assert "a.png: 1 shape; left out 5 specks" in run(TRAIN).err
    assert taught() == ["bolt", "key", "washer"]
    assert json.loads(run("evaluate m.gspped teach --json").out)["shapes"] == 3
    assert len(run("classify m.gspped teach/washer").out.splitlines()) == 1
    assert len(run("extract teach/washer -o masks").out.splitlines()) == 1
    assert "left out 5 specks" in run("add m.gspped ring teach/washer").err
    assert taught().count("ring") == 1
    run(f"{TRAIN} --min-area 50")
    assert taught().count("washer") == 6


def test_small_parts_beside_a_large_one_are_no_dust(run):
    save("teach/washer/a.png", photograph(WASHER, (DEMO["washer"], 50, 50, 60)))
    assert "2 shapes of" in run(TRAIN).err


def test_dust_is_not_taught_in_place_of_a_cut_part(run):
    save("teach/washer/a.png", photograph((DEMO["washer"], 700, 200, 300), SPECKS[0]))
    assert "cut by the frame's edge" in run(TRAIN, 1).err
    assert taught() == ["bolt", "key"]


def test_a_speck_in_a_silhouette_is_named(run):
    speckled = np.pad(draw(DEMO["star"]), 60)
    speckled[5:9, 5:9] = True
    save("teach/star/a.png", speckled)
    assert "star/a.png: 1 shape; left out 1 speck," in run(TRAIN).err


def test_the_sheet_shows_every_shape(run):
    save("teach/_unknown/a long name, which has to be cut short.png", draw(disc()))
    for number in range(12):
        save(f"teach/star/{number}.png", draw(DEMO["star"], 70 + number))
    run(f"{TRAIN} --sheet sheet.png")
    with Image.open("sheet.png") as sheet:
        inked = (np.asarray(sheet) == INK).all(axis=2).sum()
    assert inked == pytest.approx(store.load("m.gspped").examples.masks.sum(), rel=0.03)
    assert "taught next time" in run(f"{TRAIN} --sheet teach/key/sheet.png", 1).err


def test_what_a_folder_hides_gets_a_line(run):
    Path("teach/nut").mkdir()
    for name in "key/clip.MP4", "key/drawing.svg", "belt.mov":
        Path("teach", name).write_text("<svg/>")
    for line in TRAIN, "evaluate m.gspped teach":
        said = run(line).err
        assert "teach/nut: no picture was found in it" in said
        assert "clip.MP4 is passed over: it is a video" in said and "belt.mov is passed" in said
        assert "drawing.svg is passed over: SVG is an unsupported format" in said
    assert "clip.MP4 is passed over" in run("classify m.gspped teach").err
    assert "it is a video" in run("classify m.gspped teach/belt.mov", 1).err


@pytest.mark.parametrize("refused", ["teach/cap", "teach/bolt/old"])
def test_an_unreadable_folder_does_not_end_the_batch(run, monkeypatch, refused):
    def scandir(path, allowed=os.scandir):
        if path == Path(refused):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
        return allowed(path)

    save(f"{refused}/a.png", draw(disc()))
    monkeypatch.setattr(os, "scandir", scandir)
    assert f"{refused}: Permission denied" in run(TRAIN, 1).err
    assert taught() == ["bolt", "key"]
    for line in "classify m.gspped teach", "extract teach -o masks":
        result = run(line, 1)
        assert len(result.out.splitlines()) == 2 and result.err.count("Permission denied") == 1
    with pytest.raises(GsppedError, match="Permission denied"):
        read_examples("teach")


def test_commands_read_as_the_model_was_taught(run):
    bracket = draw(DEMO["bracket"])
    save("tight/bracket/a.png", bracket[bracket.any(axis=1)][:, bracket.any(axis=0)])
    save("teach/bracket/a.png", bracket)
    run(f"{TRAIN} --polarity light --region 0,0,500,500 --min-area 9 --objects one")
    assert store.load("m.gspped").options.reading == {"polarity": "light"}
    assert "\tbracket\t" in run("classify m.gspped tight").out
    assert json.loads(run("evaluate m.gspped tight --json").out)["correct"] == 1
    assert "cannot tell" in run("classify m.gspped tight --polarity auto", 1).err


FRAMES = Search("dark", threshold=90, whole_frames=True, channel="red", frame_size=(640, 480))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", FRAMES),
        ("--whole-frames --min-area 9", replace(FRAMES, min_area=9)),
        ("--polarity auto --threshold auto", replace(FRAMES, polarity="auto", threshold=None)),
        ("--channel auto --frame-size 1280x720", Search("dark", threshold=90, whole_frames=True)),
        ("--no-whole-frames", Search("dark")),
        ("--no-whole-frames --threshold 20", Search("dark", threshold=20)),
    ],
)
def test_each_remembered_option_can_be_overruled(demo_model, line, expected):
    parser = ArgumentParser()
    search_options(parser)
    model = replace(demo_model, options=Options(reading=FRAMES.remembered))
    assert search_from(parser.parse_args(line.split()), model.options) == expected


@pytest.mark.parametrize(
    "reading",
    [
        {"lens": 3},
        {"min_area": ""},
        {"threshold": "low"},
        {"frame_size": [1.5]},
        {"polarity": "up"},
    ],
)
def test_senseless_remembered_options_get_a_message(demo_model, reading):
    with pytest.raises(GsppedError, match="train it again"):
        Search.for_model(replace(demo_model, options=Options(reading=reading)))


def test_every_command_reads_pictures_as_the_model_was_taught(demo_model, tmp_path, capsys):
    """Only the remembered polarity tells which of the two objects is meant."""
    pixels = np.full((300, 500), 128, np.uint8)
    pixels[50:242, 30:222][draw(DEMO["key"])] = 10
    pixels[50:242, 270:462][draw(DEMO["star"])] = 250
    picture, file = tmp_path / "test" / "key" / "a.png", tmp_path / "m.gspped"
    picture.parent.mkdir(parents=True)
    Image.fromarray(pixels).save(picture)
    store.save(replace(demo_model, options=Options(reading={"polarity": "dark"})), file)

    for command, *rest in ["classify"], ["detect"], ["explain", "-o", str(tmp_path / "why.png")]:
        assert main([command, str(file), str(picture), *rest]) == 0
        (line,) = capsys.readouterr().out.splitlines()
        assert "key" in line.replace(str(picture), "")
    assert main(["evaluate", str(file), str(tmp_path / "test"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["shapes"] == 1
    recogniser = gspped.Recogniser(file)
    assert [answer.label for answer in recogniser.classify([picture])] == ["key"]
    assert [found.answer.label for found in gspped.detect(recogniser, picture)] == ["key"]
    assert len(gspped.detect(recogniser, picture, Search())) == 2

    (picture.parent / "film.mp4").touch()
    for command in ["detect", str(file)], ["add", str(file), "key"]:
        assert main([*command, str(picture.parent)]) == 0
        assert "film.mp4 is passed over" in capsys.readouterr().err
    assert len(store.load(file).examples.masks) == len(demo_model.examples.masks) + 1
