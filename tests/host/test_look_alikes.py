"""The check as the command line shows it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gspped
from gspped.host.cli import main
from gspped.host.render.differences import BORDER, differences
from gspped.host.render.drawing import RED
from gspped.model.mask import fit
from gspped.model.synthetic.shapes import DEMO, cut, disc, draw

PIERCED = cut(DEMO["plate"], disc(0.07, 0.35, -0.35))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.setattr("gspped.model.training.pool.VIEWS_OF_ONE", 200)
    monkeypatch.chdir(tmp_path)


def write(path, silhouette):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.pad(silhouette, 8)).save(path)


def test_the_dots_lie_on_the_difference(demo_model):
    mask = fit(draw(PIERCED))
    (result,), (overlay,) = demo_model.bank.examine(mask[None])
    red = (differences(demo_model, mask, result, overlay, 1) == RED).all(axis=-1)
    assert red.any() and np.abs(np.argwhere(red) - BORDER - [16, 48]).max() <= 8


def test_json_explain_and_report_tell_of_the_difference(demo_model, capsys):
    gspped.save(demo_model, "m.gspped")
    write("test/_unknown/hole.png", draw(PIERCED))
    write("test/plate/hole.png", draw(PIERCED))
    write("test/washer/1.png", draw(DEMO["washer"]))
    assert main(["classify", "m.gspped", "test", "--json"]) == 0
    hole, _, washer = map(json.loads, capsys.readouterr().out.splitlines())
    assert (hole["verdict"], hole["source"]) == ("differs", "plate #4")
    assert hole["deviation"] > hole["tolerance"] >= washer["deviation"]
    assert (washer["label"], washer["symmetry"], washer["angle"]) == ("washer", 0, None)

    figures = f"{hole['deviation']}%"
    assert main(["explain", "m.gspped", "test/plate/hole.png", "-o", "why.png"]) == 0
    assert f"Rejected: it differs from plate #4 by {figures}" in capsys.readouterr().out
    assert main(["evaluate", "m.gspped", "test", "--report", "."]) == 0
    assert f"deviation {figures}" in Path("index.html").read_text()


def test_train_names_upright_and_a_picture_that_conflicts(capsys):
    arrow = draw(DEMO["arrow"])
    for name, silhouette in ("right", arrow), ("up", np.rot90(arrow)), ("key", draw(DEMO["key"])):
        write(f"train/{name}/1.png", silhouette)
    write("train/_unknown/copy.png", draw(DEMO["key"], 150))
    assert main(["train", "train", "-o", "m.gspped"]) == 0
    out = capsys.readouterr().out
    assert out.count("are turned copies of each other") == 1 and "train with --upright" in out
    assert "_unknown/copy.png is to be rejected, but looks like key" in out

    assert main(["train", "m.gspped", "-o", "m.gspped", "--upright"]) == 0
    assert "upright within 30 degrees" in capsys.readouterr().out
    answers = gspped.Recogniser("m.gspped").classify([arrow, np.rot90(arrow), arrow[:, ::-1]])
    assert [answer.label for answer in answers] == ["right", "up", None]


def test_old_model_is_saved_with_the_check_or_without(caplog, capsys):
    shutil.copy(Path(__file__).parents[1] / "golden" / "format-1.gspped", "old.gspped")
    assert main(["train", "old.gspped", "-o", "new.gspped"]) == 0
    assert main(["train", "old.gspped", "-o", "lax.gspped", "--tolerance", "50"]) == 0
    new, lax = gspped.load("new.gspped"), gspped.load("lax.gspped")
    assert not caplog.messages and len(new.guides) and not len(lax.guides)
    assert (lax.options.capacity, lax.options.mirror) == (32, True)
    assert main(["train", "old.gspped", "-o", "new.gspped", "--polarity", "dark"]) == 1
    assert "options for finding shapes do not apply" in capsys.readouterr().err
