"""Several processes give what one does."""

import multiprocessing
import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gspped
from gspped.host import workers
from gspped.host.benchmarks import trays
from gspped.model.synthetic import shapes
from gspped.model.training import store

KEY = shapes.draw(shapes.DEMO["key"])


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(workers, "ALONE", 0)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(os, "environ", dict(os.environ))


@pytest.mark.parametrize("killed", [False, True])
def test_workers_give_the_same_answers_in_order(demo_model, killed):
    layers = (trays.laid(trays.posed(KEY, 90, 20 * k), 80, 80, (160, 160)) for k in range(16))
    frames = [trays.photographed([layer]) for layer in layers]
    frames[9] = np.zeros(5)

    def run(ahead):
        work = partial(gspped.detect, gspped.Recogniser(demo_model))
        outcomes = workers.outcomes(work, frames, ahead=ahead)
        for frame, (item, found) in zip(frames, outcomes, strict=True):
            assert item is frame
            yield [each.record() for each in found] if isinstance(found, list) else str(found)

    shared = run(ahead=True)
    found = [next(shared) for _ in range(3)]
    children = multiprocessing.active_children()
    assert len(children) == 2
    if killed:
        children[0].kill()
    found += shared
    assert found == list(run(ahead=False)) and not multiprocessing.active_children()
    assert found[-1][0]["label"] == "key" and "must be an array" in found[9]


@pytest.mark.parametrize(("count", "helped"), [(0, False), (2, False), (3, True), (40, True)])
def test_light_items_are_shared_only_if_enough_are_left(count, helped, monkeypatch):
    monkeypatch.setattr(workers, "PARCELS", 1)
    found, most = [], 0
    for pair in workers.outcomes(str, range(count), ahead=True, light=True):
        found.append(pair)
        most = max(most, len(multiprocessing.active_children()))
    assert found == [(k, str(k)) for k in range(count)] and bool(most) == helped


@pytest.mark.parametrize("option", ["", "--whole-frames", "--patterns"])
def test_detect_prints_the_same_with_helpers(option, demo_model, cli, monkeypatch):
    store.save(demo_model, "m.gspped")
    for k in range(6):
        layer = trays.laid(trays.posed(KEY, 90, 10 * k), 70 + 3 * k, 80, (160, 160))
        Image.fromarray(trays.photographed([layer])).save(f"{k}.png")
    shared = cli(f"detect m.gspped . --video --json {option}")
    monkeypatch.setattr(workers, "ALONE", np.inf)
    assert shared == cli(f"detect m.gspped . --video --json {option}")
    assert [each["label"] for each in shared.records][-2:] == ["key"] * 2


def test_classify_prints_the_same_with_helpers(demo_model, cli, monkeypatch):
    store.save(demo_model, "m.gspped")
    for k in range(12):
        Image.fromarray(np.pad(trays.posed(KEY, 70, 30 * k) > 0.5, 4)).save(f"{k:02}.png")
    Path("07.png").write_text("no picture")
    shared = cli("classify m.gspped . --json", 1)
    monkeypatch.setattr(workers, "ALONE", np.inf)
    assert shared == cli("classify m.gspped . --json", 1)
    assert [each["label"] for each in shared.records] == ["key"] * 11 and "07.png" in shared.err
