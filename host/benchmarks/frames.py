"""The exported video module at 1280x720 and 60 frames/s, and the same frames over the link."""

import csv
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.random import Generator

from gspped.boards.presets import PRESETS
from gspped.hdl.config import Config
from gspped.model.descriptor.method import ROBUST, UNKNOWN
from gspped.model.formats import Array
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import Fault, Settings
from gspped.model.frames.raster import Lines
from gspped.model.frames.reports import Reports
from gspped.model.mask import fit
from gspped.model.synthetic import patterns
from gspped.model.trained import Options
from gspped.model.training.train import train
from gspped.sim.board import SimulatedBoard, compiled
from gspped.sim.camera import HD_720P60, Camera
from gspped.sim.wire import TimedWire

from ..pictures import images
from ..pictures.folders import read_examples
from ..pictures.frames import Frame
from ..pictures.shapes import Search
from ..pictures.viewport import Box
from ..recogniser import Recogniser
from .accuracy import trained
from .rates import one_object, some_shapes
from .script import opencv_pipeline
from .speed import best_time
from .suites import VIEWS, Row

CONFIG = Config(frames=True)
CLOCK_MHZ = PRESETS["standard"].clock_for(CONFIG, "85F")
HEIGHT, WIDTH = 720, 1280
SHAPES, SMALLEST, LARGEST = 256, 20, 200
LEAST = 4
"""Pixels of area."""


def video(data: Path) -> Iterator[Row]:
    """All frames follow each other in one stream, with the automatic threshold."""
    random = np.random.default_rng(0)
    bank = trained(VIEWS.training(data), Options(ROBUST.name)).bank
    good = {
        "large and small": _tray(data, np.full(SHAPES, SMALLEST), random),
        "all sizes": _tray(data, _spread(random), random),
    }
    hard = {
        name: patterns.grey(inside, random) for name, inside in patterns.limit_cases(random).items()
    }
    usual = good["all sizes"]
    broken: dict[str, Lines] = {
        "checkerboard": patterns.grey(patterns.tricky(HEIGHT, WIDTH)["checkerboard"], random),
        "noise": random.integers(256, size=usual.shape, dtype=np.uint8),
        "white": np.full_like(usual, 255),
        "short lines": [*usual[: HEIGHT // 2], *usual[HEIGHT // 2 :, :-7]],
        "cut off": usual[: HEIGHT // 2],
    }
    settings = Settings(WIDTH, HEIGHT, least=LEAST, automatic=True)
    frames: list[tuple[str, Lines]] = [*good.items(), *hard.items()]
    for name, lines in broken.items():
        frames += [(name, lines), ("all sizes", usual)]

    with TemporaryDirectory() as scratch:
        camera = Camera(CONFIG, bank, Path(scratch))
        shots = camera.film([(lines, settings) for _, lines in frames], HD_720P60, CLOCK_MHZ)
    model = Finder()
    for (name, lines), shot in zip(frames, shots, strict=True):
        ((objects, summary), times), delays = shot, shot.delays(HD_720P60)
        expected = Reports.of(bank, model(lines, settings))
        yield {
            "frame": name,
            "exact": all(map(np.array_equal, expected, (objects, summary), strict=True)),
            "fault": Fault(summary["fault"][0]).name.lower(),
            **{field: int(summary[field][0]) for field in ("rows", "runs", "objects", "surplus")},
            "cut": int(objects["cut"].sum()),
            "200 px": int(np.sum(np.maximum(objects["width"], objects["height"]) == LARGEST)),
            "labelled": int(np.sum(objects["label"] != UNKNOWN)),
            "median delay, us": round(np.median(delays)) if len(delays) else "",
            "longest delay, us": round(delays.max()) if len(delays) else "",
            "summary at, frames": round(times[-1] / HD_720P60.rows, 2),
        }


def _tray(data: Path, sizes: Array, random: Generator) -> Array:
    """Shapes of these sizes, of which as many as fit get the largest size instead."""
    shapes = some_shapes(data, VIEWS, SHAPES, random)
    scaled = [one_object(shape, size) for shape, size in zip(shapes, sizes, strict=True)]
    best = None
    for index, shape in enumerate(shapes):
        if (fuller := patterns.tray(scaled, HEIGHT, WIDTH)) is None:
            break
        best, scaled[index] = fuller, one_object(shape, LARGEST)
    assert best is not None
    return patterns.grey(best, random)


def _spread(random: Generator) -> Array:
    """From the smallest size to the largest, with fewer of each the larger it is."""
    return np.minimum(SMALLEST * (1 + random.pareto(2, SHAPES)), LARGEST).astype(int)


def interfaces(data: Path) -> Iterator[Row]:
    """One frame on the CPU, beside OpenCV, and over the link."""
    random = np.random.default_rng(1)
    model = trained(VIEWS.training(data), Options(ROBUST.name))
    levels, script = _tray(data, _spread(random), random), opencv_pipeline(model.bank)
    settings = Settings(WIDTH, HEIGHT, least=LEAST)

    def with_opencv() -> list[int]:
        count, labels, stats, _ = cv2.connectedComponentsWithStats((levels > 127).view(np.uint8))
        crops = (
            np.asarray(labels)[y : y + height, x : x + width] == label
            for label, (x, y, width, height, _) in zip(range(1, count), stats[1:], strict=True)
        )
        return script(np.array([fit(crop) for crop in crops]))

    wire = TimedWire(SimulatedBoard(compiled(CONFIG)), float(CLOCK_MHZ) * 1e6)
    with Recogniser(model) as cpu, Recogniser(model, wire) as board:
        loaded, start = wire.now, time.perf_counter()
        board.reports(levels, settings)
        times = {
            "simulated board": time.perf_counter() - start,
            "model of the link": wire.now - loaded,
            "golden model": best_time(lambda: cpu.reports(levels, settings)),
            "OpenCV script": best_time(with_opencv),
        }
    for name, seconds in times.items():
        yield {"interface": name, "seconds a frame": float(f"{seconds:.3g}")}


def fasteners(data: Path) -> Iterator[Row]:
    """Through the simulated board. A label counts for the part whose centre its box holds."""
    folder, colour = data / "data" / "fasteners", Search(whole_frames=True)
    with (folder / "parts.csv").open() as file:
        parts = list(csv.DictReader(file))
    grey = Search(whole_frames=True, channel="luma")
    for name, teaching, search in (
        ("in colour", colour, colour),
        ("in colour, taught on the host", Search(), colour),
        ("in grey", grey, grey),
    ):
        model = train(read_examples(folder / "teach", teaching))
        counts, exact = Counter[str](), True
        with Recogniser(model) as cpu, Recogniser(model, "sim", frames=True) as sim:
            for photograph in sorted({part["file"] for part in parts}):
                pixels = images.read_pixels(folder / "mixed" / photograph)
                frame = Frame(pixels, search)
                objects, summary = reports = sim.reports(frame.pixels, frame.settings)
                exact &= all(
                    map(
                        np.array_equal,
                        reports,
                        cpu.reports(frame.pixels, frame.settings),
                        strict=True,
                    )
                )
                left = [part for part in parts if part["file"] == photograph]
                for shape, answer in zip(
                    frame.shapes(objects, summary), sim.explained(objects), strict=True
                ):
                    counts["objects"] += 1
                    if answer.label is not None:
                        held = [
                            p for p in left if _holds(shape.box, p) and p["label"] == answer.label
                        ]
                        counts["right" if held else "wrong"] += 1
                        left = [part for part in left if part not in held[:1]]
        tally = {key: counts[key] for key in ("objects", "right", "wrong")}
        yield {"frames": name, "exact": exact, "parts": len(parts), **tally}


def _holds(box: Box, part: dict[str, str]) -> bool:
    return 0 <= float(part["x"]) - box[0] < box[2] and 0 <= float(part["y"]) - box[1] < box[3]
