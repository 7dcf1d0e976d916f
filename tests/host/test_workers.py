"""Several processes give what one does."""

import multiprocessing
import os

import numpy as np
import pytest

import gspped
from gspped.host import workers
from gspped.host.benchmarks import trays
from gspped.model.synthetic import shapes

FRAMES = 16


@pytest.fixture
def outcomes(demo_model, monkeypatch):
    monkeypatch.setattr(workers, "ALONE", 0)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    key = shapes.draw(shapes.DEMO["key"])
    layers = (trays.laid(trays.posed(key, 90, 20 * k), 80, 80, (160, 160)) for k in range(FRAMES))
    frames = [trays.photographed([layer]) for layer in layers]
    frames[9] = np.zeros(5)

    def run(ahead):
        found = workers.detections(
            gspped.Recogniser(demo_model), gspped.Search(), enumerate(frames), ahead=ahead
        )
        for number, _, each in found:
            yield number, [e.record() for e in each] if isinstance(each, list) else str(each)

    return run


@pytest.mark.parametrize("killed", [False, True])
def test_workers_give_the_same_answers_in_order(outcomes, killed):
    shared = outcomes(ahead=True)
    found = [next(shared) for _ in range(3)]
    children = multiprocessing.active_children()
    assert len(children) == 2
    if killed:
        children[0].kill()
    found += shared
    assert found == list(outcomes(ahead=False)) and not multiprocessing.active_children()
    assert found[-1][1][0]["label"] == "key" and "must be an array" in found[9][1]
