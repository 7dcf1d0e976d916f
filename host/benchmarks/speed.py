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

from ..recogniser import Recogniser
from .script import opencv_pipeline
from .suites import Row

CLASSES = 24
DISTINCT = 1000
"""Different views. A longer run repeats them."""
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
