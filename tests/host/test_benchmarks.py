"""The benchmarks run and measure the right thing. Their timings are not tested."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

from gspped.host.benchmarks import peers, script, suites
from gspped.host.cli import main
from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.method import ROBUST, UNKNOWN
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import view


def test_opencv_script_does_the_same_job(demo_model):
    random = np.random.default_rng(0)
    masks = np.array([view(m, random)[0] for m in random.choice(demo_model.examples.masks, 200)])
    wanted = demo_model.bank.search(describe(ROBUST, masks))["label"]
    assert np.mean(script.opencv_pipeline(demo_model.bank)(masks) == wanted) > 0.95


def test_best_cut():
    truth = np.array([0, 0, UNKNOWN, 0, 1])
    guess = np.array([0, 0, 0, 0, UNKNOWN]), np.array([1, 2, 3, 4, 0])
    assert [peers.best_cut(guess, truth, precision) for precision in (1, 0.75)] == [2 / 4, 3 / 4]


@pytest.mark.parametrize("measure", [peers.hu, peers.fourier, peers.zernike])
def test_peers_descriptors_ignore_the_angle_but_not_the_shape(measure):
    masks = shapes.demo_examples().masks
    gaps = cdist(measure(np.rot90(masks, axes=(1, 2))), measure(masks))
    assert gaps.diagonal().max() < gaps[~np.eye(len(gaps), dtype=bool)].min() / 5


def draw_look_alikes(folder, random):
    key = shapes.DEMO["key"]
    outlines = {"key": key, "key-tab": shapes.union(key, shapes.box(0.2, -0.4, 0.45, 0))}

    def save(mask, name):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.pad(mask, 2)).save(folder / name)

    lines = ["file,degrees"]
    save(shapes.draw(key), "train/key/0.png")
    for (name, outline), place in zip(outlines.items(), ("key", "_unknown"), strict=True):
        save(shapes.draw(outline), f"train-siblings/{name}/0.png")
        for number in range(4):
            mask, degrees = view(shapes.draw(outline), random, tilt=0, damage=0)
            save(mask, f"test/{place}/{name}_{number}.png")
            # One of the angles is given wrongly.
            lines.append(f"{place}/{name}_{number}.png,{degrees + 5 * (number == 0)}")
    (folder / "angles.csv").write_text("\n".join(lines))


def test_accuracy_table(tmp_path, monkeypatch, capsys, random):
    monkeypatch.setattr("gspped.host.benchmarks.features.SIZES", [1, 12])
    monkeypatch.setattr("gspped.host.benchmarks.features.VIEWS", 10)
    draw_look_alikes(tmp_path / "suites" / "look-alikes", random)
    monkeypatch.setattr("gspped.model.training.pool.VIEWS", 2000)
    monkeypatch.setattr("gspped.host.benchmarks.accuracy.SUITES", [suites.VIEWS])
    assert main(["demo", str(tmp_path / "suites" / "views")]) == 0
    (tmp_path / "data" / "mpeg7").mkdir(parents=True)
    for path in (tmp_path / "suites" / "views" / "test").glob("[a-z]*/*.png"):
        shutil.copy(path, tmp_path / "data" / "mpeg7" / f"{path.parent.name}-{path.name}")
    capsys.readouterr()
    plot = tmp_path / "experiments.png"
    assert main(["bench", "accuracy", "--data", str(tmp_path), "--json", "--plot", str(plot)]) == 0
    rows = map(json.loads, capsys.readouterr().out.splitlines())
    table, siblings, angles, faint, plain, robust, *others = rows
    assert (siblings["shapes"], siblings["right, %"]) == (8, 100)
    assert (angles["shapes"], angles["wrong"]) == (4, 1)
    assert faint["notch, %"] == plain["as taught, %"] == 100
    assert sum(value for name, value in plain.items() if name.endswith("%")) == 12 + 100
    assert table["robust precision"] == 100 and table["robust recall"] > 90
    recalls = {name: value for name, value in table.items() if ", " in name}
    assert len(recalls) == 7 and min(recalls["Zernike, 1-NN"], recalls["Fourier, 1-NN"]) > 80
    assert robust["fixed point"] == robust["floating point"] == 100
    assert len({row.get("experiment") for row in others} - {None}) == 5 and plot.stat().st_size
