"""Frames from a video file, a folder or a camera."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from . import images
from .folders import read_each
from .images import Complain, Tell, quiet

RATE = 25.0
"""Frames a second, where the source does not say."""
FASTEST = 1000
"""A rate above this is the tick of a container's clock, not the rate of its frames."""

# OpenCV would print its own account of a failure beside our one line.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@dataclass(frozen=True)
class Video:
    frames: Iterator[tuple[Path, Array]]
    """Each with the file that it came from."""
    rate: float = RATE


def is_camera(path: Path) -> bool:
    return str(path).isdecimal() and not path.exists()


def frame_files(folder: Path, complain: Complain, tell: Tell = quiet) -> list[Path]:
    """With numbers in their natural order: frame9 before frame10."""

    def order(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", str(path))
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    return sorted(images.find([folder], complain, tell), key=order)


@contextmanager
def open_video(path: Path, complain: Complain) -> Iterator[Video]:
    if path.is_dir():
        yield Video(read_each(frame_files(path, complain), images.read_pixels, complain))
        return
    if is_camera(path):
        reading = _camera
    else:
        from .containers import reading
    with reading(path, complain) as (frames, rate):
        yield Video(((path, pixels) for pixels in frames), rate if 0 < rate <= FASTEST else RATE)


@contextmanager
def _camera(path: Path, complain: Complain) -> Iterator[tuple[Iterator[Array], float]]:
    def frames() -> Iterator[Array]:
        count = 0
        while (frame := capture.read()[1]) is not None:
            count += 1
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
        complain(GsppedError(f"camera {path} stopped after {count} frames"))

    # OpenCV takes the hundreds of the number for the choice of a driver.
    capture = cv2.VideoCapture(min(int(str(path)), 99))
    try:
        if not capture.isOpened():
            raise GsppedError(f"there is no camera {path}, or it is in use")
        yield frames(), capture.get(cv2.CAP_PROP_FPS)
    finally:
        capture.release()
