"""Tracks, steady labels, video files and online learning."""

import json
import signal
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from gspped.host.cli import main
from gspped.host.console import Console
from gspped.host.detection import CUT, Detection
from gspped.host.pictures import video
from gspped.host.pictures.folders import refuse
from gspped.host.pictures.shapes import Shape
from gspped.host.recogniser import Answer, Recogniser
from gspped.host.tracking import Tracker
from gspped.model.mask import fit
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import blob_noise
from gspped.model.training import store
from gspped.model.training.extend import CANDIDATE

NEAR = Answer(None, "too_far", 105, 100, 0, None, None)
FAR = replace(NEAR, distance=300)
NUT, BOLT = (Answer(name, "accepted", 10, 100, 0, 0.0, False) for name in ("nut", "bolt"))
FRAMES = 12


def seen(answer, x=0, y=0):
    return Detection(Shape(np.ones((20, 20), bool), (x, y, 20, 20), answer is CUT), answer)


@pytest.mark.parametrize(
    ("answers", "verdicts"),
    [
        ([NUT, NUT, NUT], ["unsteady", "unsteady", "accepted"]),
        ([NUT, NUT, NUT, NEAR, NEAR, NEAR], ["held", "held", "too_far"]),
        ([NUT, NUT, NUT, FAR, NUT], ["too_far", "accepted"]),
        ([NUT, NUT, NUT, BOLT, NUT], ["unsteady", "unsteady"]),
        ([NUT, NUT, NUT, CUT], ["cut"]),
        ([FAR, FAR, NUT, FAR], ["unsteady", "too_far"]),
    ],
)
def test_a_label_needs_several_frames_that_agree(answers, verdicts):
    tracker = Tracker()
    given = [tracker.follow([seen(answer)])[0].answer for answer in answers]
    assert [answer.verdict for answer in given[-len(verdicts) :]] == verdicts
    for answer in given:
        assert answer.label == ("nut" if answer.verdict in ("accepted", "held") else None)


def test_tracks_survive_passing_and_a_gap():
    tracker = Tracker()
    for step in range(12):
        frame = [seen(NUT, 15 * step, 0), seen(BOLT, 170 - 15 * step, 12)]
        followed = tracker.follow([] if step in (8, 9) else frame)
        assert [each.track for each in followed] in ([1, 2], [])
    assert tracker.counts == {"nut": 1, "bolt": 1}
    for _ in range(6):
        tracker.follow([])
    assert not tracker.tracks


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
def film(tmp_path, monkeypatch, demo_model):
    monkeypatch.chdir(tmp_path)
    store.save(demo_model, "m.gspped")
    writer = video.Writer(tmp_path / "film.avi", 12)
    for step in range(FRAMES):
        writer.write(frame(step))
    writer.close()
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


def test_a_folder_of_unrelated_pictures_is_photographs(film, tmp_path, capsys):
    folder = folder_of(tmp_path, [frame(0), np.rot90(frame(0))])
    assert main(["detect", "m.gspped", folder, "--json"]) == 0
    assert all(r["label"] and r["track"] is None for r in records(capsys))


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
    assert lines[2].startswith("gspped: half.avi: it is damaged, and ends after")
    assert lines[4].startswith(f"film.avi: {FRAMES} frames")


@pytest.fixture(scope="module")
def lesson(demo_model):
    """Frames of a key, one of which is recognised but near the edge of its region."""
    random, recogniser = np.random.default_rng(0), Recogniser(demo_model)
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
    assert main(["detect", "m.gspped", folder_of(tmp_path, lesson), "--learn"]) == 0
    after = store.load("m.gspped")
    assert np.array_equal(after.bank.templates[:-1], before.bank.templates)
    assert after.examples.name(after.bank.templates["label"][-1]) == "key"
    assert [model.bank.checksum for model in used] == [after.bank.checksum]


def test_ctrl_c_keeps_what_was_learnt(film, tmp_path, lesson, monkeypatch):
    def interrupt(self, record):
        if (record["frame"], record["track"]) == (4, 1):
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Console, "json", interrupt)
    old = (tmp_path / "m.gspped").read_bytes()
    folder = folder_of(tmp_path, lesson)
    assert main(["detect", "m.gspped", folder, "--json", "--learn", "-o", "new.gspped"]) == 130
    assert (tmp_path / "m.gspped").read_bytes() == old
    sizes = [len(store.load(name).bank.templates) for name in ("m.gspped", "new.gspped")]
    assert sizes[1] == sizes[0] + 1


def test_a_full_model_says_how_to_get_room(film, demo_model, capsys):
    options = replace(demo_model.options, capacity=len(demo_model.bank.templates))
    store.save(replace(demo_model, options=options), "m.gspped")
    assert main(["detect", "m.gspped", "film.avi", "--learn"]) == 1
    error = capsys.readouterr().err
    assert "no room to learn" in error and "--capacity" in error
