"""Banknotes, touching parts and symbols, each beside the usual way with OpenCV."""

import csv
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from gspped.model.formats import Array
from gspped.model.mask import fit
from gspped.model.synthetic import shapes
from gspped.model.training.train import train

from ..detection import detect
from ..pictures import images
from ..pictures.folders import labelled_files, read_examples
from ..pictures.shapes import Search
from ..recogniser import Recogniser
from . import trays
from .accuracy import trained
from .suites import LOOK_ALIKES, Row

Part = tuple[str, float, float]
"""A class, and the x and y of a centre."""
Scene = tuple[Array, list[Part]]
Finder = Callable[[Array], list[Part]]
NEAR = 0.03
"""A label counts for a part whose centre lies within this share of the picture's size."""
INLIERS = 8
"""Of ORB's matches, which a homography must explain."""
SYMBOLS, SHEETS = 20, 5


def scenes(data: Path) -> Iterator[Row]:
    yield from banknotes(data / "data" / "banknotes")
    folder = data / "suites" / LOOK_ALIKES.name
    parts = Recogniser(trained(LOOK_ALIKES.training(data)))
    touching = _listed(folder / "touching.csv", folder / "touching")
    yield _scored("touching parts", "gspped", _ours(parts), touching)
    yield _scored("touching parts", "watershed", _classified(parts, _watershed), touching)
    folder = data / "data" / "fasteners"
    fasteners = Recogniser(trained(read_examples(folder / "teach")))
    yield _scored(
        "fasteners", "gspped", _ours(fasteners), _listed(folder / "parts.csv", folder / "mixed")
    )
    yield from symbols()


def _listed(table: Path, folder: Path) -> list[Scene]:
    found: dict[str, list[Part]] = {}
    with table.open() as file:
        for row in csv.DictReader(file):
            found.setdefault(row["file"], []).append(
                (row["label"], float(row["x"]), float(row["y"]))
            )
    return [(images.read_pixels(folder / name), parts) for name, parts in found.items()]


def _timed(find: Finder, pictures: Sequence[Array]) -> tuple[list[list[Part]], list[float]]:
    """In milliseconds, once all is loaded."""
    find(pictures[0])
    found, times = [], []
    for pixels in pictures:
        start = time.perf_counter()
        found.append(find(pixels))
        times.append(1000 * (time.perf_counter() - start))
    return found, times


def _row(job: str, way: str, count: int, right: int, wrong: int, times: list[float]) -> Row:
    speed = {"median ms": round(float(np.median(times))), "longest ms": round(max(times))}
    return {"job": job, "way": way, "of": count, "right": right, "wrong": wrong} | speed


def _scored(job: str, way: str, find: Finder, scenes: Sequence[Scene]) -> Row:
    answers, times = _timed(find, [pixels for pixels, _ in scenes])
    right = 0
    for found, (pixels, parts) in zip(answers, scenes, strict=True):
        left, reach = [*parts], NEAR * max(pixels.shape)
        for label, x, y in found:
            if own := [p for p in left if p[0] == label and np.hypot(p[1] - x, p[2] - y) < reach]:
                left.remove(own[0])
                right += 1
    count = sum(len(parts) for _, parts in scenes)
    return _row(job, way, count, right, sum(map(len, answers)) - right, times)


def _ours(recogniser: Recogniser, search: Search | None = None) -> Finder:
    return lambda pixels: [
        (each.answer.label, *each.shape.centre)
        for each in detect(recogniser, pixels, search)
        if each.answer.label
    ]


def _grey(pixels: Array) -> Array:
    return (
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.shape[2:] == (3,) else pixels.squeeze()
    )


def _classified(recogniser: Recogniser, numbered: Callable[[Array], Array]) -> Finder:
    """Otsu's threshold, a peer's way to number the objects, and our own classifier."""

    def find(pixels: Array) -> list[Part]:
        dark = cv2.threshold(_grey(pixels), 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        numbers = numbered(dark).clip(0) * dark
        windows = [(k, w) for k, w in enumerate(ndimage.find_objects(numbers), 1) if w]
        answers = recogniser.answers(np.array([fit(numbers[w] == k) for k, w in windows]))
        centres = (
            np.add(ndimage.center_of_mass(numbers[w] == k), (w[0].start, w[1].start))
            for k, w in windows
        )
        return [(a.label, x, y) for a, (y, x) in zip(answers, centres, strict=True) if a.label]

    return find


def _watershed(dark: Array) -> Array:
    """As in OpenCV's tutorial, but with the holes filled first, which serves it better."""
    outlines, _ = cv2.findContours(dark, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    solid = cv2.drawContours(np.zeros_like(dark), outlines, -1, 1, cv2.FILLED)
    depths = cv2.distanceTransform(solid, cv2.DIST_L2, 5)
    count, markers = cv2.connectedComponents((depths > 0.2 * depths.max()).view(np.uint8))
    markers[cv2.dilate(solid, np.ones((5, 5), np.uint8)) == 0] = count
    return cv2.watershed(cv2.cvtColor(solid * 255, cv2.COLOR_GRAY2BGR), markers) % count


def banknotes(folder: Path) -> Iterator[Row]:
    """It counts photographs. The values in view stand before the underscore of a file's name."""
    files = sorted((folder / "photos").iterdir())
    pictures = [images.read_pixels(file) for file in files]
    truth = [set(file.name.partition("_")[0].split("-")) for file in files]
    recogniser = Recogniser(trained(read_examples(folder / "teach")))
    for way, find in (
        ("gspped", _ours(recogniser, Search(patterns=True))),
        ("ORB and a homography", _orb(labelled_files(folder / "teach"))),
    ):
        answers, times = _timed(find, pictures)
        values = [{label for label, _, _ in found} for found in answers]
        right, wrong = (
            sum(map(bool, map(test, values, truth, strict=True)))
            for test in (set.intersection, set.difference)
        )
        yield _row("banknotes", way, len(files), right, wrong, times)


def _orb(teach: dict[Path, str]) -> Finder:
    """The taught pictures are light on dark, and print is the reverse."""
    orb, matcher = cv2.ORB.create(5000), cv2.BFMatcher(cv2.NORM_HAMMING)
    taught = [
        (name, *orb.detectAndCompute(~_grey(images.read_pixels(file)), None))
        for file, name in teach.items()
    ]

    def find(pixels: Array) -> list[Part]:
        points, descriptors = orb.detectAndCompute(_grey(pixels), None)
        scores = []
        for name, own_points, own in taught:
            pairs = matcher.knnMatch(own, descriptors, k=2)
            good = [first for first, second in pairs if first.distance < 0.8 * second.distance]
            if len(good) >= INLIERS:
                ends = [(own_points[m.queryIdx].pt, points[m.trainIdx].pt) for m in good]
                theirs, ours = np.array(ends).swapaxes(0, 1)
                inliers = cv2.findHomography(theirs, ours, cv2.RANSAC, 5)[1]
                scores.append((int(inliers.sum()), name))
        score, name = max(scores, default=(0, ""))
        return [(name, 0.0, 0.0)] * (score >= INLIERS)

    return find


def pictogram(random: Generator) -> Array:
    """Two to five random pieces, each near another."""
    canvas = np.zeros((768, 768), bool)
    for piece in shapes.background(int(random.integers(2, 6)), random):
        part = trays.posed(piece, random.uniform(25, 50), random.uniform(0, 360))
        free = cv2.distanceTransform((~canvas).view(np.uint8), cv2.DIST_L2, 3)
        way, gap = np.exp(1j * random.uniform(0, 2 * np.pi)), random.uniform(14, 30)
        for at in 128 + 128j + way * np.arange(0, 120, 2):
            if free[layer := trays.laid(part, at.real, at.imag, (256, 256))].min() >= gap:
                canvas |= layer
                break
    return canvas


def symbols() -> Iterator[Row]:
    """Sheets of pictograms, at any angle."""
    random = np.random.default_rng(0)
    drawn = {f"symbol{number}": pictogram(random) for number in range(SYMBOLS)}
    recogniser, sheets = Recogniser(train(trays.examples_of(drawn))), []
    for sheet in range(SHEETS):
        poses = (trays.posed(each, *random.uniform((90, 0), (140, 360))) for each in drawn.values())
        places = ((130 + k % 5 * 240, 130 + k // 5 * 240) for k in range(SYMBOLS))
        layers = [
            trays.laid(part, x, y, (1220, 980)) for part, (x, y) in zip(poses, places, strict=True)
        ]
        parts = [(name, *trays.centre(layer)) for name, layer in zip(drawn, layers, strict=True)]
        sheets.append((trays.photographed(layers, seed=sheet), parts))

    def closed(dark: Array) -> Array:
        return cv2.connectedComponents(cv2.dilate(dark, np.ones((25, 25), np.uint8)))[1]

    yield _scored("symbols", "gspped", _ours(recogniser), sheets)
    yield _scored("symbols", "dilation", _classified(recogniser, closed), sheets)
