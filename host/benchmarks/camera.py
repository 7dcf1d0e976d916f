"""The camera's real top level, through its pins."""

import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gspped.boards.presets import CAMERA_MHZ
from gspped.model.camera import view
from gspped.model.camera.roster import Holding
from gspped.model.camera.states import Notice
from gspped.model.camera.teaching import teach
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.formats import Array
from gspped.model.mask import fit
from gspped.model.synthetic import shapes
from gspped.model.training.train import train
from gspped.sim.rig.handling import posed, scene, turning
from gspped.sim.rig.rig import blank_flash

from ..pictures import images
from ..pictures.folders import read_examples
from ..pictures.shapes import Search
from ..playback import as_frame
from .sessions import CONFIG, Session, flashed, power_cuts
from .suites import LOOK_ALIKES, Row, percent

CUTS = 1000
GAP = 3
"""Pixels round each view in a frame."""
Tray = list[tuple[int, Array, int, int]]
"""Each view's label and silhouette, and the middle of its box."""


def fasteners(data: Path) -> Iterator[Row]:
    """A label counts for the part whose centre its box holds."""
    folder = data / "data" / "fasteners"
    with (folder / "parts.csv").open() as file:
        parts = list(csv.DictReader(file))
    search = Search(whole_frames=True, frame_size=(view.WIDTH, view.WIDTH))
    model = train(read_examples(folder / "teach", search))
    holding, counts, exact = Holding.of(model, model.bank), Counter[str](), True
    for photograph in sorted({part["file"] for part in parts}):
        pixels = images.read_pixels(folder / "mixed" / photograph)
        frame, scale = as_frame(pixels), view.WIDTH / len(pixels)
        session = Session(flashed([holding]), frame, holding)
        with session.rig:
            (reports,) = session.film([frame])
        exact &= session.exact
        # The photographs are upright, and so the camera sees them on their side.
        left = [
            (part["label"], float(part["y"]) * scale, view.HEIGHT - float(part["x"]) * scale)
            for part in parts
            if part["file"] == photograph
        ]
        for found in reports.objects[reports.objects["label"] != UNKNOWN]:
            name = holding.name(found["label"])
            held = [part for part in left if part[0] == name and _holds(found, *part[1:])]
            counts["right" if held else "wrong"] += 1
            left = [part for part in left if part not in held[:1]]
    yield {"parts": len(parts), "right": counts["right"], "wrong": counts["wrong"], "exact": exact}


def lessons(data: Path) -> Iterator[Row]:
    """From an empty model and a blank flash, and then again after a power cycle."""
    folder = data / "suites" / LOOK_ALIKES.name
    pictures = sorted((folder / "train").glob("*/*"))
    names = [path.parent.name for path in pictures]
    views = [
        (names.index(path.parent.name) if path.parent.name in names else UNKNOWN, _silhouette(path))
        for path in sorted((folder / "test").glob("*/*"))
    ]
    trays, flash = list(_trays(views)), blank_flash()
    session = Session(flash, scene())
    with session.rig:
        for label, path in enumerate(pictures):
            session.exact &= session.teach(label, turning(_silhouette(path))) == Notice.ENOUGH
            session.press("right")
        yield {"after": "teaching", **_scores(session, trays)}
    session = Session(flash, scene(), session.holding)
    with session.rig:
        yield {"after": "a power cycle", **_scores(session, trays)}


def latency() -> Iterator[Row]:
    """Of one part that crosses the line, with the core at its real clock."""
    holding, key = drawn("key"), shapes.draw(shapes.DEMO["key"])
    session = Session(flashed([holding]), scene(), holding)
    with session.rig:
        for size in 64, 200:
            session.play(scene([(posed(key, size, 30), view.LINE - 9, size)]))
            session.rig.finish_frame()
            usual, session.rig.bench.core_mhz = session.rig.bench.core_mhz, int(CAMERA_MHZ)
            (place,) = session.play(scene([(posed(key, size, 30), view.LINE + 40, size)])).places
            session.rig.finish_frame()
            session.rig.bench.core_mhz = usual
            (strobe,) = session.rig.strobes()
            lines = strobe.line - (place["top"] + place["height"] - 1) - view.WIDTH / 784
            yield {
                "part, px": size,
                "labelled": strobe.accepted,
                "lines to the strobe": round(lines, 2),
            }


def cuts() -> Iterator[Row]:
    holdings = drawn("key"), drawn("key", "star"), drawn("bolt", "star", "key")
    found = power_cuts(*holdings, CUTS, np.random.default_rng(0))
    outcomes = {name: found.outcomes[name] for name in ("old", "new", "neither")}
    yield {
        "cuts": CUTS,
        **outcomes,
        "starts": found.starts,
        "bytes changed elsewhere": found.outside,
    }


def drawn(*names: str) -> Holding:
    holding = Holding.empty()
    for label, name in enumerate(names):
        part = shapes.draw(shapes.DEMO[name])
        masks = (fit(posed(part, 150, degrees) > 127) for degrees in range(0, 360, 12))
        _, holding = teach(holding, label, masks, CONFIG.capacity, CONFIG.references)
    return holding


def _silhouette(path: Path) -> Array:
    pixels = images.read_pixels(path)[..., 0]
    inside = pixels != pixels[0, 0]
    (top, left), (bottom, right) = (end(np.argwhere(inside), axis=0) for end in (np.min, np.max))
    return inside[top : bottom + 1, left : right + 1]


def _trays(views: list[tuple[int, Array]]) -> Iterator[Tray]:
    """On shelves, the tallest first."""
    tray: Tray = []
    left = top = shelf = 0
    for label, silhouette in sorted(views, key=lambda each: -len(each[1])):
        height, width = np.add(silhouette.shape, 2 * GAP).tolist()
        if left + width > view.WIDTH:
            left, top, shelf = 0, top + shelf, 0
        if top + height > view.HEIGHT:
            yield tray
            tray, top = [], 0
        tray.append((label, silhouette, left + width // 2, top + height // 2))
        left, shelf = left + width, max(shelf, height)
    yield tray


def _scores(session: Session, trays: list[Tray]) -> Row:
    pairs = []
    films = session.film([scene(each[1:] for each in tray) for tray in trays])
    for tray, (objects, _) in zip(trays, films, strict=True):
        for label, _, x, y in tray:
            pairs.append((label, objects["label"][_holds(objects, x, y)].min(initial=UNKNOWN)))
    truth, given = np.transpose(pairs)
    known = truth != UNKNOWN
    return {
        "views": int(known.sum()),
        "right, %": percent(np.mean((given == truth)[known])),
        "wrong": int(np.sum(known & (given != truth) & (given != UNKNOWN))),
        "look-alikes": int(np.sum(~known)),
        "labelled, %": percent(np.mean(given[~known] != UNKNOWN)),
        "exact": session.exact,
    }


def _holds(box: Array, x: float, y: float) -> Array:
    across, down = x - box["left"], y - box["top"]
    return (across >= 0) & (across < box["width"]) & (down >= 0) & (down < box["height"])
