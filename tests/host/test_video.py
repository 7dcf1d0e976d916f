"""Videos, folders of frames and cameras through `detect`, and online learning."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from gspped.host import outputs
from gspped.host.cli import main
from gspped.host.console import Console
from gspped.host.pictures import video
from gspped.host.pictures.folders import refuse
from gspped.host.recogniser import Recogniser
from gspped.host.stopping import SIGNALS
from gspped.model.mask import fit
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import blob_noise, rotation, warp
from gspped.model.training import store
from gspped.model.training.extend import CANDIDATE

FRAMES = 12
LEARN = "detect", "m.gspped", "--json", "--learn", "--video"


def frame(step, key=None):
    pixels = np.full((240, 400, 3), (60, 80, 150), np.uint8)
    key = shapes.draw(shapes.DEMO["key"], 120) if key is None else key
    for shape, left, top in (
        (key, 10 + 9 * step, 10),
        (shapes.draw(shapes.DEMO["star"], 80), 300 - 9 * step, 150),
    ):
        pixels[top : top + shape.shape[0], left : left + shape.shape[1]][shape] = 220, 210, 170
    return pixels


@pytest.fixture
def film(tmp_path, monkeypatch, lenient_model):
    monkeypatch.chdir(tmp_path)
    store.save(lenient_model, "m.gspped")
    list(outputs.filmed(range(FRAMES), frame, tmp_path / "film.avi", 12))
    return tmp_path / "film.avi"


def folder_of(tmp_path, frames):
    (tmp_path / "frames").mkdir()
    for number, pixels in enumerate(frames):
        Image.fromarray(pixels).save(tmp_path / "frames" / f"f{number}.png")
    return "frames"


def records(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


class Camera:
    """Stands in for OpenCV's capture of a camera."""

    def __init__(self, index):
        self.step = -1

    def read(self):
        self.step += 1
        return True, frame(self.step)[..., ::-1].copy()

    def isOpened(self):
        return True

    def get(self, name):
        return -1

    def release(self):
        pass


@pytest.mark.parametrize("kind", ["file", "folder", "camera"])
def test_every_source_gives_the_same_tracks(film, tmp_path, capsys, monkeypatch, kind):
    source = folder_of(tmp_path, map(frame, range(FRAMES))) if kind == "folder" else film.name
    if kind == "camera":
        monkeypatch.setattr(cv2, "VideoCapture", Camera)
        source = "0"
    assert main(["detect", "m.gspped", source, "--json", "--frames", str(FRAMES)]) == 0
    found = records(capsys)
    assert {(r["track"], r["label"]) for r in found if r["frame"] >= 2} == {(1, "key"), (2, "star")}
    steps = np.diff([r["x"] for r in found if r["track"] == 1])
    assert steps == pytest.approx([9] * (FRAMES - 1), abs=1)


def photograph(name, angle=0, left=60, fixture=False):
    pixels = np.full((240, 400, 3), (60, 80, 150), np.uint8)
    parts = [(warp(shapes.draw(shapes.DEMO[name]), rotation(angle), 110) > 0, left)]
    parts += [(shapes.draw(shapes.DEMO["washer"], 100), 280)] * fixture
    for part, x in parts:
        pixels[50 : 50 + part.shape[0], x : x + part.shape[1]][part] = 220, 210, 170
    return pixels


PHOTOGRAPHS = {
    "two sizes": lambda: [frame(0), np.rot90(frame(0))] * 3,
    "parts in turn": lambda: [photograph(name) for name in ["bolt", "key", "spanner"] * 4],
    "one part turned": lambda: [photograph("star", 25 * n) for n in range(12)],
    "one part put down anew": lambda: [
        photograph("washer", 0, 60 + n * n % 5 * 9) for n in range(12)
    ],
    "beside a fixture": lambda: [photograph("key", 40 * n, fixture=True) for n in range(12)],
    "a few of one tray": lambda: [frame(0)] * 5,
}


@pytest.mark.parametrize("kind", PHOTOGRAPHS)
def test_photographs_are_not_taken_for_frames(film, tmp_path, capsys, kind):
    assert main(["detect", "m.gspped", folder_of(tmp_path, PHOTOGRAPHS[kind]()), "--json"]) == 0
    found = records(capsys)
    assert found and all(r["label"] and r["track"] is None for r in found)


def test_frames_of_parts_shown_in_turn_are_counted(film, tmp_path, capsys):
    blank = np.full((240, 400, 3), (60, 80, 150), np.uint8)
    frames = ([photograph("star")] * 5 + [blank] * 3) * 3
    assert main(["detect", "m.gspped", folder_of(tmp_path, frames)]) == 0
    assert "tracks: 3 star" in capsys.readouterr().err


def test_a_folder_can_be_declared_a_video(film, tmp_path, capsys):
    assert main(["detect", "m.gspped", folder_of(tmp_path, [frame(0)] * 3), "--video"]) == 0
    assert "tracks: 1 key, 1 star" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "counts"), [([], {"key": 1, "star": 1}), (["--line", "120,0,120,240"], {"key": 1})]
)
def test_the_closing_counts_are_json(film, capsys, options, counts):
    assert main(["detect", "m.gspped", "film.avi", "--json", *options]) == 0
    assert json.loads(capsys.readouterr().err) == {"file": "film.avi", "counts": counts}


def test_a_line_that_can_count_nothing_is_refused(film, capsys):
    Image.fromarray(frame(0)).save("still.png")
    assert main(["detect", "m.gspped", "still.png", "--line", "9,0,9,99"]) == 1
    assert main(["detect", "m.gspped", "film.avi", "--line", "500,0,500,240"]) == 1
    for line in "1,2,3", "5,5,5,5", "0,0,nan,9":
        with pytest.raises(SystemExit):
            main(["detect", "m.gspped", "film.avi", "--line", line])
    error = capsys.readouterr().err
    assert "--line needs a video" in error and "the line lies outside" in error
    assert error.count("two different points") == 3


def test_photographs_do_not_load_the_video_library(film):
    Image.fromarray(frame(0)).save("still.png")
    script = (
        "import sys; from gspped.host.cli import main;"
        "sys.exit(main('detect m.gspped still.png --annotate out'.split()) or 'av' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_annotated_video_has_every_frame(film, tmp_path, capsys):
    assert main(["detect", "m.gspped", "film.avi", "--annotate", "out"]) == 0
    assert "tracks: 1 key, 1 star" in capsys.readouterr().err
    with video.open_video(tmp_path / "out" / "film-marked.mp4", refuse) as marked:
        frames = [pixels.astype(int) for _, pixels in marked.frames]
    assert (len(frames), marked.rate) == (FRAMES, 12)
    assert np.sum(frames[-1][..., 1] - frames[-1][..., ::2].max(axis=2) > 30) > 500


def test_a_broken_video_is_named_and_the_rest_goes_on(film, tmp_path, capfd):
    data = film.read_bytes()
    (tmp_path / "half.avi").write_bytes(data[: len(data) // 2])
    (tmp_path / "text.mp4").write_text("no video")
    assert main(["detect", "m.gspped", "text.mp4", "gone.mp4", "half.avi", "film.avi"]) == 1
    lines = capfd.readouterr().err.splitlines()
    assert lines[0] == "gspped: text.mp4: it is not a video, or it is damaged"
    assert lines[1] == "gspped: gone.mp4: No such file or directory"
    assert lines[2].startswith("gspped: half.avi: it is damaged or cut short")
    assert lines[4].startswith(f"film.avi: {FRAMES} frames")


@pytest.fixture(scope="module")
def lesson(lenient_model):
    """Frames of a key, one of which is recognised but near the edge of its region."""
    random, recogniser = np.random.default_rng(0), Recogniser(lenient_model)
    key = shapes.draw(shapes.DEMO["key"], 120)
    for _ in range(500):
        worn = blob_noise(key, 0.12, random)
        answer = recogniser.answers(fit(worn)[None])[0]
        whole = cv2.connectedComponents(worn.view(np.uint8))[0] == 2
        if whole and answer.label == "key" and answer.distance > (CANDIDATE + 0.1) * answer.radius:
            worn = worn[worn.any(axis=1)][:, worn.any(axis=0)]
            return [frame(step, worn if step == 2 else None) for step in range(6)]
    pytest.fail("no worn key lies near the edge")


def test_learning_appends_to_the_device_and_the_file(film, tmp_path, lesson, monkeypatch):
    used, use = [], Recogniser.use
    monkeypatch.setattr(Recogniser, "use", lambda self, new: (used.append(new), use(self, new)))
    before = store.load("m.gspped")
    assert main(["detect", "m.gspped", folder_of(tmp_path, lesson), "--learn", "--video"]) == 0
    after = store.load("m.gspped")
    assert np.array_equal(after.bank.templates[:-1], before.bank.templates)
    assert after.examples.name(after.bank.templates["label"][-1]) == "key"
    assert [model.bank.checksum for model in used] == [after.bank.checksum]


def during_frame_four(monkeypatch, action):
    def act(self, record):
        if (record["frame"], record["track"]) == (4, 1):
            action()

    monkeypatch.setattr(Console, "json", act)


@pytest.fixture
def heeded():
    """Under nohup or in the background, the tests themselves start with signals ignored."""
    before = {number: signal.signal(number, signal.default_int_handler) for number in SIGNALS}
    yield
    for number, handler in before.items():
        signal.signal(number, handler)


def test_ctrl_c_keeps_what_was_learnt(heeded, film, tmp_path, lesson, monkeypatch):
    during_frame_four(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    old = (tmp_path / "m.gspped").read_bytes()
    folder = folder_of(tmp_path, lesson)
    assert main([*LEARN, folder, "-o", "new.gspped"]) == 130
    assert (tmp_path / "m.gspped").read_bytes() == old
    sizes = [len(store.load(name).bank.templates) for name in ("m.gspped", "new.gspped")]
    assert sizes[1] == sizes[0] + 1


def learnt(path):
    return np.count_nonzero(~store.load(path).examples.taught)


@pytest.mark.parametrize("number", sorted({*SIGNALS} - {signal.SIGINT}), ids=str)
def test_other_signals_keep_the_lesson_and_the_video(
    heeded, film, tmp_path, lesson, monkeypatch, number
):
    during_frame_four(monkeypatch, lambda: [signal.raise_signal(number) for _ in range(2)])
    folder = folder_of(tmp_path, lesson)
    with pytest.raises(SystemExit, match=str(128 + number)):
        main([*LEARN, folder, "--annotate", "out.mp4"])
    assert learnt("m.gspped") == 1
    with video.open_video(Path("out.mp4"), refuse) as marked:
        assert len(list(marked.frames)) == 5


def test_a_closed_output_keeps_what_was_learnt(film, tmp_path, lesson, monkeypatch, capsys):
    def hang_up():
        raise OSError(5, "Input/output error")

    during_frame_four(monkeypatch, hang_up)
    folder = folder_of(tmp_path, lesson)
    assert main([*LEARN, folder, "--annotate", "out.mp4"]) == 1
    assert learnt("m.gspped") == 1
    assert "out.mp4" not in capsys.readouterr().err
    assert sorted(path.name for path in Path().iterdir()) == ["film.avi", "frames", "m.gspped"]


def test_a_class_added_while_learning_is_kept(film, tmp_path, lesson, monkeypatch):
    Image.fromarray(shapes.draw(shapes.STRANGERS["moon"])).save("moon.png")
    during_frame_four(monkeypatch, lambda: main(["add", "m.gspped", "moon", "moon.png"]))
    assert main([*LEARN, folder_of(tmp_path, lesson)]) == 0
    assert "moon" in store.load("m.gspped").examples.names and learnt("m.gspped") == 1


def test_an_unwritable_model_is_found_before_the_first_frame(film, capsys, monkeypatch):
    # Permissions do not bind root, who may be running this.
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert main(["detect", "m.gspped", "film.avi", "--learn"]) == 1
    assert capsys.readouterr() == ("", "gspped: cannot write m.gspped: it is read-only\n")


def test_a_full_model_says_how_to_get_room(film, demo_model, capsys):
    options = replace(demo_model.options, capacity=len(demo_model.bank.templates))
    store.save(replace(demo_model, options=options), "m.gspped")
    assert main(["detect", "m.gspped", "film.avi", "--learn"]) == 1
    error = capsys.readouterr().err
    assert "no room to learn" in error and "--capacity" in error
