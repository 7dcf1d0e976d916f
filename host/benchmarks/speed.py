"""Shapes a second on this computer, through each interface, on views of shapes drawn here."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from gspped.model.formats import Array
from gspped.model.mask import fit
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import view
from gspped.model.trained import Examples
from gspped.model.training import store
from gspped.model.training.train import train

from ..pictures import containers
from ..pictures.shapes import LEAST_AREA
from ..recogniser import Recogniser
from . import trays
from .script import opencv_pipeline
from .suites import Row

CLASSES = 24
DISTINCT = 1000
"""Different views. A longer run repeats them."""
FRAMES, VIEW, IN_VIEW, STEP = 1200, (640, 480), 8, 7
"""Of the video: its length and size, the parts in view, and their step in pixels."""
COLOURS = (90, 170), (60, 205), (40, 190)
"""Red, green and blue of the parts and of the belt."""
COMMAND = [sys.executable, "-c", "import sys, gspped.host.cli as cli; sys.exit(cli.main())"]


def speed(sizes: Sequence[int]) -> Iterator[Row]:
    random = np.random.default_rng(1)
    parts = shapes.background(CLASSES, random)
    start = time.perf_counter()
    model = train(Examples.of(parts, [f"part{k}" for k in range(CLASSES)]))
    yield _row("training", CLASSES, time.perf_counter() - start)
    views = np.array([view(part, random)[0] for part in random.choice(parts, DISTINCT)])
    script = opencv_pipeline(model.bank)

    with TemporaryDirectory() as scratch, Recogniser(model) as cpu, Recogniser(model, "sim") as sim:
        store.save(model, file := Path(scratch, "parts.gspped"))
        for size in sizes:
            masks = np.resize(views, (size, *views.shape[1:]))
            folder = Path(scratch, str(size))
            folder.mkdir()
            for number, mask in enumerate(masks):
                Image.fromarray(np.pad(mask, 2)).save(folder / f"{number}.png")
            shell = [*COMMAND, "classify", str(file), str(folder), "--json"]
            jobs: dict[str, Callable[[], object]] = {
                "OpenCV script": partial(script, masks),
                "golden model": partial(cpu.results, masks),
                "Python API": partial(cpu.classify, masks),
                "OpenCV script, PNG files": partial(_from_files, script, folder),
                "command line, PNG files": partial(
                    subprocess.run, shell, check=True, stdout=subprocess.DEVNULL
                ),
                "simulated board": partial(sim.classify, masks),
            }
            for name, job in jobs.items():
                yield _row(name, size, best_time(job))

        _film(parts, random, film := Path(scratch, "belt.mp4"))
        shell = [*COMMAND, "detect", str(file), str(film), "--json"]
        jobs = {
            "OpenCV script, video": partial(_from_video, script, film),
            "command line, video": partial(subprocess.run, shell, check=True, capture_output=True),
        }
        for name, job in jobs.items():
            seconds = best_time(job)
            yield _row(name, FRAMES * IN_VIEW, seconds) | {"frames/s": round(FRAMES / seconds)}


def _film(parts: Array, random: np.random.Generator, path: Path) -> None:
    """A belt that carries two rows of the parts past a camera."""
    cell = 2 * VIEW[0] // IN_VIEW, VIEW[1] // 2
    cells = [
        trays.laid(trays.posed(part, 100, random.uniform(0, 360)), cell[0] / 2, cell[1] / 2, cell)
        for part in parts
    ]
    belt = np.block([cells[::2], cells[1::2]])
    pixels = np.dstack([trays.photographed([belt], [part], ground) for part, ground in COLOURS])
    with containers.writing(path, "mp4", VIEW, 30, "") as write:
        for frame in range(FRAMES):
            write(pixels.take(np.arange(VIEW[0]) + STEP * frame, axis=1, mode="wrap"))


def _from_video(script: Callable[[Array], object], path: Path) -> None:
    capture = cv2.VideoCapture(path)
    while (frame := capture.read()[1]) is not None:
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        found = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        _, numbers, stats, _ = cv2.connectedComponentsWithStats(found)
        for number, (x, y, width, height, area) in enumerate(stats[1:], 1):
            if area >= LEAST_AREA and 0 < x < VIEW[0] - width:
                script(fit(numbers[y : y + height, x : x + width] == number)[None])


def _from_files(script: Callable[[Array], object], folder: Path) -> None:
    for file in folder.iterdir():
        script(fit(np.asarray(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)) > 127)[None])


def best_time(job: Callable[[], object]) -> float:
    """The best of as many runs as fit in two seconds."""
    times: list[float] = []
    while sum(times) < 2:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def _row(interface: str, shapes: int, seconds: float) -> Row:
    return {
        "interface": interface,
        "shapes": shapes,
        "seconds": float(f"{seconds:.3g}"),
        "shapes/s": round(shapes / seconds),
    }
