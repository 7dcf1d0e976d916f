"""The wide front end at thousands of frames a second, in colour, and its delay on a quiet belt."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.random import Generator

from gspped.model.bank import Bank
from gspped.model.descriptor.method import ROBUST, UNKNOWN
from gspped.model.formats import SIDE, Array
from gspped.model.frames.background import SETTLING
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import Limits, Settings
from gspped.model.frames.reports import Reports
from gspped.model.synthetic import patterns
from gspped.model.trained import Options
from gspped.sim.camera import Camera, Timing

from ..pictures import images
from ..pictures.folders import labelled_files
from .accuracy import trained
from .builds import BUILDS
from .suites import LOOK_ALIKES, VIEWS, Row, Suite

TARGET = BUILDS["frames-fast"].target(1)
JOBS = (
    ((480, 640), 128, 12, VIEWS, (2000, 3000, 3200)),
    ((480, 640), 128, 12, LOOK_ALIKES, (2000, 2500)),
    ((1080, 1920), 512, 3, VIEWS, (300, 600)),
    ((1080, 1920), 512, 3, LOOK_ALIKES, (300,)),
)
"""The size of a frame, its objects, the number of frames, their shapes, and the rates to try."""
LONE_SHAPES = 42


def rates(data: Path) -> Iterator[Row]:
    """The lines are spread evenly over a frame's time, and the bank is full."""
    random = np.random.default_rng(2)
    bank = trained(VIEWS.training(data), Options(ROBUST.name)).bank
    bank = replace(bank, templates=np.resize(bank.templates, TARGET.config.capacity))
    with TemporaryDirectory() as scratch:
        camera = Camera(TARGET.config, bank, Path(scratch))
        for size, objects, count, suite, tried in JOBS:
            trays = [
                _fullest(some_shapes(data, suite, objects, random), size) for _ in range(count)
            ]
            for rate in tried:
                yield {"shapes": suite.name} | _film(camera, bank, trays, rate, random)
        for suite in VIEWS, LOOK_ALIKES:
            belts = np.zeros((LONE_SHAPES * 80, 640), bool)
            for index, shape in enumerate(some_shapes(data, suite, LONE_SHAPES, random)):
                part, left = one_object(shape, SIDE), random.integers(1, 640 - SIDE)
                belts[80 * index + 8 :, left:][: len(part), : part.shape[1]] = part
            frames = np.split(belts, len(belts) // 480)
            yield {"shapes": f"{suite.name}, one at a time"} | _film(
                camera, bank, frames, 2000, random
            )


def _film(camera: Camera, bank: Bank, trays: list[Array], rate: int, random: Generator) -> Row:
    """A rate is kept up if the last summary comes no later in its frame than the second did."""
    (height, width), clock = trays[0].shape, Fraction(TARGET.clock_mhz)
    timing = Timing(clock, clock * 10**6 // (rate * height), height, TARGET.config.frame_pixels)
    settings = Settings(width, height, least=4, threshold=64, automatic=True, colour=True)
    belt = patterns.coloured(np.zeros((1, width), bool), random), replace(settings, height=1)
    frames = [(patterns.coloured(tray, random), settings) for tray in trays]
    shots = camera.film(frames, timing, clock, [belt] * SETTLING)

    model = Finder(Limits(TARGET.config.runs))
    for _ in range(SETTLING):
        model(*belt)
    model.raster.blanking = False
    expected = [Reports.of(bank, model(*frame)) for frame in frames]
    got = [np.concatenate(part) for part in zip(*(shot.reports for shot in shots), strict=True)]
    wanted = [np.concatenate(part) for part in zip(*expected, strict=True)]
    delays = np.concatenate([shot.delays(timing) for shot in shots])
    objects, summaries = got
    return {
        "frame": f"{width}x{height}",
        "frames/s": round(timing.rate),
        "exact": all(map(np.array_equal, got, wanted, strict=True)),
        "objects a frame": round(len(objects) / len(frames), 1),
        "size": int(np.median(np.maximum(objects["width"], objects["height"]))),
        "runs a frame": round(summaries["runs"].mean()),
        "labelled": int(np.sum(objects["label"] != UNKNOWN)),
        "median delay, us": round(np.median(delays), 1),
        "longest delay, us": round(delays.max(), 1),
        "summaries at, frames": " ".join(f"{shot.times[-1] / height:.2f}" for shot in shots),
    }


def _fullest(shapes: list[Array], frame: tuple[int, int]) -> Array:
    """All shapes in one frame, at the greatest size that fits."""
    size = int(1.25 * np.sqrt(np.prod(frame) / len(shapes)))
    while (tray := patterns.tray([one_object(each, size) for each in shapes], *frame)) is None:
        size -= 1
    return tray


def some_shapes(data: Path, suite: Suite, count: int, random: Generator) -> list[Array]:
    files = list(labelled_files(data / "suites" / suite.name / suite.test))
    chosen = random.choice(len(files), count, replace=False)
    return [images.read_pixels(files[index])[..., 0] > 127 for index in chosen]


def one_object(inside: Array, size: int) -> Array:
    """A shape's largest part, `size` pixels across."""

    def largest(picture: Array) -> Array:
        _, labels, stats, _ = cv2.connectedComponentsWithStats(picture.view(np.uint8))
        label = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        left, top, width, height, _ = stats[label]
        return np.asarray(labels)[top : top + height, left : left + width] == label

    part = largest(inside)
    wanted = [max(1, round(side * size / max(part.shape))) for side in part.shape[::-1]]
    return largest(cv2.resize(part.astype(np.float32), wanted, interpolation=cv2.INTER_AREA) > 0.3)
