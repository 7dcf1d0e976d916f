"""Pictures and video are written whole, and never over a file that gspped did not write."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from gspped.host import outputs
from gspped.host.benchmarks import experiments
from gspped.host.cli import main
from gspped.host.pictures import containers
from gspped.host.pictures.folders import refuse
from gspped.host.pictures.video import open_video
from gspped.model.errors import GsppedError
from gspped.model.synthetic import shapes
from gspped.model.training import store

KEY = np.pad(shapes.draw(shapes.DEMO["key"], 101), 20)[..., None].repeat(3, 2) * np.uint8(200)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, demo_model):
    """Holds two photographs and two videos of the user's."""
    monkeypatch.chdir(tmp_path)
    store.save(demo_model, "m.gspped")
    for name in "ab":
        Image.fromarray(KEY).save(f"{name}.png")
        with containers.writing(f"{name}.mp4", "mp4", (140, 140), 25, "holiday") as write:
            for _ in range(20):
                write(KEY)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def save(name, rate=25):
    if Path(name).suffix in outputs.VIDEOS:
        list(outputs.filmed([KEY] * 3, lambda pixels: pixels, Path(name), rate))
    else:
        outputs.save_picture(KEY, Path(name))


@pytest.mark.parametrize(
    "line",
    [
        "detect m.gspped --annotate a.mp4 b.mp4",
        "detect m.gspped --annotate a.png b.png",
        "detect m.gspped b.png --annotate .",
        "explain m.gspped b.png -o a.png",
    ],
)
def test_a_users_file_is_left_alone(capsys, line):
    Path("b-marked.png").write_text("notes")
    before = contents()
    assert main(line.split()) == 1
    out, error = capsys.readouterr()
    assert not out and error.count("\n") == 1 and "gspped did not write it" in error
    assert contents() == before


def test_a_plot_replaces_only_a_plot():
    rows = [
        {"experiment": name, "series": "robust", "x": 1} | dict.fromkeys(shown, 1)
        for name, (_, shown) in experiments.AXES.items()
    ]
    experiments.draw(rows, Path("plot.png"))
    assert outputs.is_ours(Path("plot.png"))
    with pytest.raises(GsppedError, match="left alone"):
        experiments.draw(rows, Path("a.png"))


@pytest.mark.parametrize(
    "line",
    [
        "detect m.gspped a.mp4 --annotate out.mp4",
        "detect m.gspped . --annotate .",
        "explain m.gspped a.png -o out.jpg",
    ],
)
def test_a_command_can_be_run_again(line):
    assert main(line.split()) == 0
    first = contents()
    assert main(line.split()) == 0
    assert contents() == first


@pytest.mark.parametrize("suffix", outputs.PICTURES | outputs.VIDEOS)
def test_every_format_holds_the_mark_but_a_copy_is_the_users(suffix):
    save(f"é{suffix}")
    save(f"é{suffix}")
    Path(f"é{suffix}").rename(f"kept{suffix}")
    with pytest.raises(GsppedError, match="left alone"):
        save(f"kept{suffix}")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", [b"caf\xe9.mp4", b"caf\xe9.png", b"concat:a.mp4"])
def test_any_name_can_be_written(name):
    save(os.fsdecode(name))
    assert outputs.is_ours(Path(os.fsdecode(name)))


@pytest.mark.parametrize("suffix", outputs.VIDEOS)
@pytest.mark.parametrize("rate", [119.947, 30000 / 1001, 0.5, 240])
def test_a_video_keeps_its_rate(suffix, rate):
    save(f"out{suffix}", rate)
    with open_video(Path(f"out{suffix}"), refuse) as video:
        assert [pixels.shape for _, pixels in video.frames] == [KEY.shape] * 3
        assert video.rate == pytest.approx(rate, rel=1e-3)


@pytest.mark.parametrize("name", ["out.jpg", *(f"out{suffix}" for suffix in outputs.VIDEOS)])
@pytest.mark.parametrize("share", [0.1, 0.999])
def test_a_full_disk_leaves_the_earlier_output(capsys, name, share):
    resource = pytest.importorskip("resource")
    line = ["detect", "m.gspped", "a.png" if name == "out.jpg" else "a.mp4", "--annotate", name]
    assert main(line) == 0
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    capsys.readouterr()
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * len(before[Path(name)])), limits[1]))
    try:
        status = main(line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and contents() == before
    assert capsys.readouterr().err.endswith(f"gspped: cannot write {name}: File too large\n")
