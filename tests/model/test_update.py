"""Changing a model file that others may be changing too."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest

from gspped.model.errors import GsppedError
from gspped.model.files import check_writable
from gspped.model.training import store


@pytest.fixture
def file(demo_model, tmp_path):
    store.save(demo_model, tmp_path / "m.gspped")
    return tmp_path / "m.gspped"


def next_seed(model):
    return replace(model, options=replace(model.options, seed=model.options.seed + 1))


def test_no_update_is_lost_through_any_link(file, tmp_path):
    (link := tmp_path / "link").symlink_to(file)
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda path: store.update(path, next_seed), [file, link] * 4))
    assert sorted(model.options.seed for model in results) == list(range(1, 9))
    assert store.load(file).options.seed == 8
    assert link.is_symlink() and set(tmp_path.iterdir()) == {file, link}


def test_save_waits_for_an_update_but_a_check_does_not(demo_model, file):
    saved = Event()

    def change(model):
        threads.submit(check_writable, file).result(60)
        threads.submit(store.save, demo_model, file).add_done_callback(lambda _: saved.set())
        assert not saved.wait(0.3)
        return next_seed(model)

    with ThreadPoolExecutor(1) as threads:
        assert store.update(file, change).options.seed == 1
    assert store.load(file).options.seed == 0


def test_failed_change_keeps_the_file_and_frees_the_lock(file):
    with pytest.raises(ZeroDivisionError):
        store.update(file, lambda model: 1 / 0)
    with ThreadPoolExecutor(1) as threads:
        assert threads.submit(store.update, file, next_seed).result(60).options.seed == 1


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_keeps_the_permissions_but_not_the_date(demo_model, file, mode):
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    file.chmod(mode)
    os.utime(file, (0, 0))
    old = file.stat()
    store.save(demo_model, file)
    new = file.stat()
    assert (new.st_mode, new.st_uid, new.st_gid) == (old.st_mode, old.st_uid, old.st_gid)
    assert new.st_mtime > 0


@pytest.mark.parametrize("name", ["missing/m", "m.gspped/m", ".", "pipe", "loop", "long" * 99])
def test_unwritable_place_is_refused(demo_model, file, tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    for attempt in check_writable, lambda path: store.save(demo_model, path):
        with pytest.raises(GsppedError, match="cannot write"):
            attempt(tmp_path / name)
    check_writable(tmp_path / "new")
    assert {path.name for path in tmp_path.iterdir()} == {"m.gspped", "pipe", "loop"}
