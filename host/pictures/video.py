"""Frames from a video file, a folder or a camera, and into a video file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from . import images
from .folders import Complain, read_each

SUFFIXES = {
    f".{name}" for name in "3gp avi flv m4v mkv mov mp4 mpeg mpg mts ogv ts webm wmv".split()
}
CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
RATE = 25.0
"""Frames a second, where the source does not say."""
COMPLETE = 0.9
"""Some containers only estimate their length. Less than this share of it is damage."""

# Both libraries would print their own account of a failure beside our one line.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@dataclass(frozen=True)
class Video:
    frames: Iterator[tuple[Path, Array]]
    """Each with the file that it came from."""
    rate: float = RATE


def is_camera(path: Path) -> bool:
    return str(path).isdecimal() and not path.exists()


def frame_files(folder: Path) -> list[Path]:
    """With numbers in their natural order: frame9 before frame10."""

    def order(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", str(path))
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(images.find([folder]), key=order)


@contextmanager
def open_video(path: Path, complain: Complain) -> Iterator[Video]:
    if path.is_dir():
        yield Video(read_each(frame_files(path), images.read_pixels, complain))
        return
    camera = is_camera(path)
    if not camera and not path.exists():
        raise GsppedError(f"{path}: No such file or directory")
    # An absolute path cannot be taken for a network address.
    capture = (
        cv2.VideoCapture(min(int(str(path)), 99))
        if camera
        else cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    )
    try:
        if not capture.isOpened():
            raise GsppedError(
                f"there is no camera {path}, or it is in use"
                if camera
                else f"{path}: it is not a video, or it is damaged"
            )
        rate = capture.get(cv2.CAP_PROP_FPS)
        yield Video(_decoded(capture, path, complain), rate if 0 < rate <= 1000 else RATE)
    finally:
        capture.release()


def _decoded(
    capture: cv2.VideoCapture, path: Path, complain: Complain
) -> Iterator[tuple[Path, Array]]:
    count, expected = 0, capture.get(cv2.CAP_PROP_FRAME_COUNT)
    while (frame := capture.read()[1]) is not None:
        count += 1
        yield path, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
    if is_camera(path):
        complain(GsppedError(f"camera {path} stopped after {count} frames"))
    elif not count or count < COMPLETE * expected:
        complain(GsppedError(f"{path}: it is damaged, and ends after {count} frames"))


class Writer:
    """A video file with the size of its first frame."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in CODECS:
            raise GsppedError(f"cannot write {path}: a video's name ends in {', '.join(CODECS)}")
        self.path, self.rate = path, rate
        self.file: cv2.VideoWriter | None = None

    def write(self, pixels: Array) -> None:
        if self.file is None:
            self.size = pixels.shape[1], pixels.shape[0]
            codec = cv2.VideoWriter.fourcc(*CODECS[self.path.suffix.lower()])
            self.file = cv2.VideoWriter(str(self.path.absolute()), codec, self.rate, self.size)
            if not self.file.isOpened():
                raise GsppedError(f"cannot write {self.path}")
        self.file.write(cv2.cvtColor(cv2.resize(pixels, self.size), cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        if self.file:
            self.file.release()
