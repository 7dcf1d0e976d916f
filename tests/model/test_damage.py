"""Whatever is wrong with a model's file, it is refused by name, or else it opens and works."""

import io
import json
import os
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gspped
from gspped.host.commands.info import describe_model
from gspped.host.console import Console
from gspped.model.errors import GsppedError
from gspped.model.synthetic.shapes import demo_examples
from gspped.model.training import store

VALUES = st.sampled_from(
    [
        *(None, True, -1, 0, 1, 2, 2.5, 10**30, 10**400, 1e308, float("nan"), float("inf")),
        *("", "ab", "two\nlines", "\ud800", "key", "_unknown", "learned online", "robust"),
        *([], [[]], [1, 2], ["ab", "cd"], {}, {"a": 1}),
    ]
)
ARRAYS = st.sampled_from(["masks", "labels", "templates", "settings", "origins"]).map(
    "{}.npy".format
)
CHANGES = st.sampled_from(
    [
        *(np.zeros_like, np.ones_like, np.negative, np.invert, np.flip, np.ravel, np.transpose),
        *(np.asfortranarray, np.sum, lambda a: a[:0], lambda a: a[1:], lambda a: a[..., None]),
        *(lambda a: a[..., 1:], lambda a: np.concatenate([a, a]), lambda a: a + 100),
        *(lambda a, kind=kind: a.astype(kind) for kind in "? i1 >i8 u8 f8 U3 O".split()),
    ]
)


@pytest.fixture(scope="module", autouse=True)
def few_views():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gspped.model.training.review.VIEWS_OF_A_CLASS", (1, 1))
        patch.setattr("gspped.model.training.pool.VIEWS", 20)
        patch.setattr("gspped.model.training.pool.UNKNOWN_VIEWS", 5)
        yield


@pytest.fixture(scope="module")
def model():
    masks = demo_examples().masks
    examples = gspped.Examples.of(masks[[1, 3, 6]], ["bolt", "key", "_unknown"])
    areas = [gspped.AreaLimit("key", "key/big", 10, 5000)]
    return gspped.train(examples, gspped.Options("paper", areas=areas, reading={"threshold": 5}))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "model"


@pytest.fixture(scope="module")
def sound(model, path):
    store.save(model, path)
    return path.read_bytes()


def member(data, name):
    return zipfile.ZipFile(io.BytesIO(data)).read(name)


def with_member(data, name, content):
    """The archive's checksums are right, so they do not give the damage away."""
    changed = io.BytesIO()
    with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
        for each in zipfile.ZipFile(io.BytesIO(data)).namelist():
            archive.writestr(each, content if each == name else member(data, each))
    return changed.getvalue()


def spliced(data, draw):
    start = draw(st.integers(0, len(data)))
    patch = draw(st.binary(max_size=4))
    return data[:start] + patch + data[start + draw(st.sampled_from([len(patch), 1, 10**6])) :]


def opened(path, data):
    """The model, after it has done all that a model does; or None if it was refused."""
    path.write_bytes(data)
    try:
        model = store.load(path)
    except GsppedError as error:
        assert str(path) in str(error)
        return None
    masks = model.examples.masks
    describe_model(model, path, Console())
    for answer in gspped.Recogniser(model).classify(masks):
        assert answer.label is None or isinstance(answer.label, str)
    # Senseless reading options are refused when they are used, which the host's tests show.
    gspped.detect(gspped.Recogniser(model), np.pad(masks[1], 9), gspped.Search())
    gspped.extend(model, masks)
    gspped.train(model.examples, model.options)
    store.save(model, path)
    return model


@settings(max_examples=300)
@given(st.data())
def test_damaged_bytes(model, sound, path, data):
    if found := opened(path, spliced(sound, data.draw)):
        assert (found.bank.checksum, found.options) == (model.bank.checksum, model.options)


def places(value):
    """Each value in a JSON document, as its container and its key."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@settings(max_examples=500)
@given(st.data(), VALUES, st.sampled_from(["replace", "replace", "remove", "append"]))
def test_damaged_header(sound, path, data, value, action):
    header = json.loads(member(sound, "header.json"))
    spots = list(places(header))
    container, key = spots[data.draw(st.sampled_from(range(len(spots))))]
    if action == "remove":
        del container[key]
    elif action == "append" and isinstance(container, list):
        container.append(value)
    else:
        container[key] = value
    opened(path, with_member(sound, "header.json", json.dumps(header)))


@settings(max_examples=200)
@given(ARRAYS, CHANGES)
def test_damaged_array(sound, path, name, change):
    np.save(changed := io.BytesIO(), change(np.load(io.BytesIO(member(sound, name)))))
    opened(path, with_member(sound, name, changed.getvalue()))


@given(st.data(), ARRAYS)
def test_damaged_bytes_of_an_array(sound, path, data, name):
    opened(path, with_member(sound, name, spliced(member(sound, name), data.draw)))


@pytest.mark.parametrize("claim", ["shape", "contents"])
def test_size_is_not_taken_on_trust(sound, path, claim):
    content = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": (1 << 16, 512)}
    np.lib.format.write_array_header_1_0(content, header)
    content.write(bytes(512 << 16 if claim == "contents" else 512))
    data = with_member(sound, "masks.npy", content.getvalue())
    tracemalloc.start()
    try:
        assert opened(path, data) is None
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(GsppedError, match="not an ordinary file"):
        store.load(tmp_path / "pipe")


def test_model_that_would_not_open_is_not_saved(model, sound, path):
    path.write_bytes(sound)
    for changes in (
        {"origins": model.origins[::-1]},
        {"options": gspped.Options("paper", capacity=1)},
        {"options": gspped.Options("robust")},
        {"bank": replace(model.bank, templates=model.bank.templates[:0])},
    ):
        with pytest.raises(GsppedError, match="would not open"):
            store.save(replace(model, **changes), path)
    assert path.read_bytes() == sound
