"""Several processes give what one does."""

import multiprocessing
import os
from dataclasses import replace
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


@pytest.mark.parametrize(
    "command", ["detect --video --whole-frames", "detect --video --patterns", "detect --stills"]
)
def test_detect_prints_the_same_with_helpers(command, demo_model, cli, monkeypatch):
    store.save(demo_model, "m.gspped")
    for k in range(6):
        layer = trays.laid(trays.posed(KEY, 90, 10 * k), 70 + 3 * k, 80, (160, 160))
        Image.fromarray(trays.photographed([layer])).save(f"{k}.png")
    shared = cli(f"{command} m.gspped . --json")
    monkeypatch.setattr(workers, "ALONE", np.inf)
    assert shared == cli(f"{command} m.gspped . --json")
    assert [each["label"] for each in shared.records][-2:] == ["key"] * 2


@pytest.mark.parametrize("command", ["classify", "evaluate", "inspect"])
def test_files_give_the_same_with_helpers(command, demo_model, cli, monkeypatch):
    outline = trays.examples_of({"key": KEY}).outlines[0]
    examples = replace(demo_model.examples, outlines=[outline] * len(demo_model.examples.masks))
    store.save(replace(demo_model, examples=examples), "m.gspped")
    Path("parts/key").mkdir(parents=True)
    for k in range(12):
        Image.fromarray(np.pad(trays.posed(KEY, 70, 30 * k), 9)).save(f"parts/key/{k:02}.png")
    Path("parts/key/07.png").write_text("no picture")
    shared = cli(f"{command} m.gspped parts --json", 1)
    monkeypatch.setattr(workers, "ALONE", np.inf)
    assert shared == cli(f"{command} m.gspped parts --json", 1) and "07.png" in shared.err
    if command == "evaluate":
        assert shared.records[0]["correct"] == 11
    else:
        assert [each["label"] for each in shared.records] == ["key"] * 11
