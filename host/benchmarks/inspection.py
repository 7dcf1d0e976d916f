"""`inspect`: its angles on a suite, and its verdicts on parts that are drawn here."""

import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from gspped.model.formats import Array
from gspped.model.synthetic import shapes
from gspped.model.training.train import train

from ..inspection.inspect import inspect
from ..pictures import images
from ..recogniser import Recogniser
from . import trays
from .accuracy import trained
from .look_alikes import angle_error, true_angles
from .suites import LOOK_ALIKES, Row, percent

LENGTH, DEPTH, TRIALS = 400, 0.02, 300
"""Pixels along a drawn part, the share of its length that a defect is deep, and parts of a kind."""
PARTS = shapes.DEMO | {
    "gear": shapes.cut(shapes.star(20, 0.95, 0.95, 0.8, 0.8), shapes.disc(0.25)),
    "nut": shapes.cut(shapes.star(6, 0.95), shapes.disc(0.45)),
}


def inspection(data: Path) -> Iterator[Row]:
    yield _angles(data)
    yield from verdicts()


def _angles(data: Path) -> Row:
    recogniser, folder = Recogniser(trained(LOOK_ALIKES.training(data))), LOOK_ALIKES.folder(data)
    errors, seconds, passed, truth = [], [], 0, true_angles(data)
    for file, degrees in truth.items():
        pixels, start = images.read_pixels(folder / file), time.perf_counter()
        found = inspect(recogniser, pixels)
        seconds.append(time.perf_counter() - start)
        errors += [angle_error(each.answer, degrees) for each in found if each.answer.label]
        passed += any(each.passed for each in found)
    return {
        "job": str(LOOK_ALIKES),
        "parts": len(truth),
        "passed, %": percent(passed / len(truth)),
        "ms each": round(1000 * float(np.median(seconds)), 1),
        "median angle error": round(float(np.median(errors)), 3),
        "within 1 degree, %": percent(np.count_nonzero(np.array(errors) <= 1) / len(truth)),
    }


def verdicts(trials: int = TRIALS) -> Iterator[Row]:
    silhouettes = {name: shapes.draw(outline, 512) for name, outline in PARTS.items()}
    recogniser, random = Recogniser(train(trays.examples_of(silhouettes))), np.random.default_rng(0)
    side = round(1.5 * LENGTH)
    for job, defect in ("good parts", False), (f"a defect {DEPTH:.0%} deep", True):
        passed, seconds = 0, []
        for trial in range(trials):
            silhouette = list(silhouettes.values())[trial % len(silhouettes)]
            part = trays.posed(silhouette, LENGTH, random.uniform(0, 360))
            part = damaged(part, DEPTH, random) if defect else part
            x, y = random.normal(side / 2, 3, 2)
            layer = trays.laid(part, x, y, (side, side))
            pixels = trays.photographed([layer], blur=random.uniform(0.5, 1.2), seed=trial)
            start = time.perf_counter()
            passed += [each.passed for each in inspect(recogniser, pixels)] == [True]
            seconds.append(time.perf_counter() - start)
        yield {
            "job": job,
            "parts": trials,
            "passed, %": percent(passed / trials),
            "ms each": round(1000 * float(np.median(seconds)), 1),
        }


def damaged(part: Array, depth: float, random: Generator) -> Array:
    """With a chip or a burr, whose depth is this share of the part's length."""
    hull = cv2.convexHull(cv2.findNonZero(part.view(np.uint8))).reshape(-1, 2) @ [1, 1j]
    depth *= np.abs(hull[:, None] - hull).max()
    side = part if random.random() < 0.5 else ~part
    distances = cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    places = np.argwhere(np.abs(distances - depth) < 0.5)
    y, x = places[random.integers(len(places))]
    disc = np.zeros(part.shape, np.uint8)
    cv2.circle(disc, (int(x), int(y)), round(depth * random.uniform(1.15, 2.5)), 1, cv2.FILLED)
    return part ^ (disc.view(bool) & side & (distances <= depth))
