"""The model file."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gspped
from gspped.model.errors import GsppedError
from gspped.model.synthetic.shapes import DEMO, draw
from gspped.model.training import store

FORMAT_1, FORMAT_2, FORMAT_3 = (
    Path(__file__).parents[1] / "golden" / f"format-{k}.gspped" for k in (1, 2, 3)
)
"""These must open in every later release, so they are never written again."""


def with_header(path, file=FORMAT_3, **changes):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            new.writestr(
                name, json.dumps(json.loads(data) | changes) if name == "header.json" else data
            )
    return path


def labels(model):
    pictures = [np.rot90(draw(DEMO[name])) for name in ("bolt", "key", "star")]
    return [answer.label for answer in gspped.Recogniser(model).classify(pictures)]


def test_round_trip(demo_model, tmp_path):
    store.save(demo_model, tmp_path / "a")
    again = store.load(tmp_path / "a")
    assert (again.bank.templates == demo_model.bank.templates).all()
    assert (again.examples.masks == demo_model.examples.masks).all()
    assert (again.options, again.examples.names) == (demo_model.options, demo_model.examples.names)
    store.save(again, tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    ("file", "reading"),
    [(FORMAT_1, {}), (FORMAT_2, {"polarity": "dark"}), (FORMAT_3, {"polarity": "dark"})],
)
def test_released_format_opens_whole(file, reading, caplog):
    model = store.load(file)
    assert len(model.guides) and len(caplog.messages) == (file != FORMAT_3)
    assert all(
        f"now has the check. To save that, run: gspped train {file}" in line
        for line in caplog.messages
    )
    assert model.options.reading == reading
    assert model.examples.sources == ("bolt/1.png", "clé/1.png", "_unknown/1.png")
    assert (model.options.capacity, model.options.mirror) == (32, True)
    assert labels(model) == ["bolt", "clé", None]


def test_model_of_another_descriptor_is_derived_again(tmp_path, monkeypatch):
    monkeypatch.setattr("gspped.model.training.pool.VIEWS", 300)
    model = store.load(with_header(tmp_path / "old", fingerprint=0))
    assert model.bank.checksum != store.load(FORMAT_3).bank.checksum
    assert labels(model) == ["bolt", "clé", None]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 99}, "needs a newer gspped"),
        ({"format": "other"}, "not a gspped model"),
        ({"names": ["bolt"]}, "damaged"),
        ({"sources": []}, "damaged"),
        ({"conflicts": [["turned", 5, 0]]}, "references do not agree"),
        ({"conflicts": [["other", 0, 0]]}, "damaged"),
        ({"trial": [1, 1, 0, "many", 0, False]}, "references do not agree"),
        ({"options": {"method": "magic"}}, "method must be"),
    ],
)
def test_bad_header(tmp_path, changes, message):
    with pytest.raises(GsppedError, match=message):
        store.load(with_header(tmp_path / "bad", **changes))


def test_damage_is_refused_or_harmless(tmp_path):
    data, wanted = FORMAT_3.read_bytes(), store.load(FORMAT_3)
    refused = 0
    for place in range(0, len(data), 7):
        for damaged in data[:place], data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :]:
            (tmp_path / "damaged").write_bytes(damaged)
            try:
                model = store.load(tmp_path / "damaged")
            except GsppedError:
                refused += 1
            else:
                assert model.bank.checksum == wanted.bank.checksum
                assert (model.examples.masks == wanted.examples.masks).all()
    assert refused > len(data) // 7


def test_interrupted_save_keeps_the_old_file(demo_model, tmp_path, monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    (tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        store.save(demo_model, tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_reading_options_are_saved_and_hashable(demo_model, tmp_path):
    options = gspped.Options(reading={"polarity": "dark", "region": (0, 1, 20, 30)})
    store.save(replace(demo_model, options=options), tmp_path / "model")
    again = store.load(tmp_path / "model").options
    assert again.reading == {"polarity": "dark", "region": [0, 1, 20, 30]}
    assert len({options, again, gspped.Options()}) == 2


def test_format_1_opens_with_numbers_for_names(tmp_path):
    model = store.load(with_header(tmp_path / "model", FORMAT_1, names=[0, 1]))
    assert model.examples.names == ("0", "1")
    assert model.bank.checksum == store.load(FORMAT_1).bank.checksum
