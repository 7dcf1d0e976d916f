"""Healthy, unusual and damaged video files."""

import os
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from gspped.host.pictures.video import open_video
from gspped.model.errors import GsppedError
from gspped.model.synthetic import shapes

FRAMES, RATE = 40, 25
KINDS = [
    ("mp4", "libx264"),
    ("mov", "mpeg4"),
    ("mkv", "libx264"),
    ("webm", "libvpx"),
    ("avi", "mjpeg"),
    ("avi", "libx264"),
    ("ts", "libx264"),
    ("flv", "flv"),
]


def picture(step):
    pixels = np.random.default_rng(step).integers(40, 70, (64, 128, 3), np.uint8)
    pixels[8:56, step : step + 48][shapes.draw(shapes.DEMO["key"], 48)] = 220
    return pixels


def record(path, codec, times=range(FRAMES), sound=0, rotation=0):
    """`times` are in frames. Those before zero are trimmed, as by a cut without encoding."""
    options = {"movflags": "faststart"} if path.suffix in (".mp4", ".mov") else {}
    with av.open(path, "w", container_options=options) as file:
        stream = file.add_stream(codec, RATE)
        stream.cctx.width, stream.cctx.height = 128, 64
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        if sound:
            voice, rate = ("libopus", 48000) if path.suffix == ".webm" else ("libmp3lame", 44100)
            audio = file.add_stream(voice, rate, layout="mono")
        for step, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(picture(step))
            frame.pts, frame.time_base = time, Fraction(1, RATE)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
        if sound:
            samples = av.AudioFrame.from_ndarray(np.zeros((1, sound * rate), "i2"), "s16", "mono")
            samples.sample_rate, samples.pts = rate, 0
            file.mux(audio.encode(samples) + audio.encode())
    return path


def read(path):
    complaints = []
    with open_video(path, complaints.append) as video:
        return [pixels for _, pixels in video.frames], list(map(str, complaints))


@pytest.mark.parametrize(("suffix", "codec"), KINDS)
@pytest.mark.parametrize(
    "how",
    [{}, {"sound": 4}, {"times": [n + n * n // 9 for n in range(FRAMES)]}],
    ids=["plain", "longer sound", "variable rate"],
)
def test_a_healthy_video_is_read_without_complaint(tmp_path, suffix, codec, how):
    frames, complaints = read(record(tmp_path / f"a.{suffix}", codec, **how))
    assert (len(frames), complaints) == (FRAMES, [])


def test_a_trimmed_video_is_healthy(tmp_path):
    frames, complaints = read(record(tmp_path / "a.mp4", "libx264", range(-15, FRAMES - 15)))
    assert (len(frames), complaints) == (FRAMES - 15, [])


@pytest.mark.parametrize(
    ("suffix", "codec", "into"),
    # A transport stream may rightly end after any frame.
    [(*kind, 21) for kind in KINDS] + [(*kind, 0) for kind in KINDS if kind[0] != "ts"],
)
def test_a_video_that_lacks_its_last_frames_gets_one_line(tmp_path, capfd, suffix, codec, into):
    """The cut falls so many bytes `into` a frame."""
    path = record(tmp_path / f"a.{suffix}", codec)
    with av.open(path) as file:
        last = [packet.pos for packet in file.demux() if packet.size][-2]
    path.write_bytes(path.read_bytes()[: last + into])
    capfd.readouterr()
    frames, complaints = read(path)
    assert FRAMES - 3 <= len(frames) < FRAMES
    assert complaints == [f"{path}: it is damaged or cut short; {len(frames)} frames could be read"]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_frames_are_turned_upright(tmp_path, quarters):
    frames, _ = read(record(tmp_path / "a.mp4", "libx264", rotation=90 * quarters))
    assert np.mean((frames[0] > 128) == (np.rot90(picture(0), quarters) > 128)) > 0.99


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", [b"caf\xe9.avi", b"concat:a.avi", b"12:30.avi", b"100%d.avi"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    frames, complaints = read(record(tmp_path / "a.avi", "mjpeg").rename(Path(os.fsdecode(name))))
    assert (len(frames), complaints) == (FRAMES, [])


def test_sound_alone_is_no_video(tmp_path):
    with pytest.raises(GsppedError, match="holds no video"):
        read(record(tmp_path / "a.mp4", "libx264", times=[], sound=1))
