"""The camera's real top level, through its pins."""

import threading
from contextlib import contextmanager
from functools import cache
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from gspped.hdl.camera.station import MILLISECOND
from gspped.host.benchmarks import camera as benchmark
from gspped.host.benchmarks.sessions import CONFIG, Session, flashed, load, power_cuts, unplugged
from gspped.host.devices.link import LinkError
from gspped.host.pictures import video
from gspped.model import protocol
from gspped.model.camera import slots, view
from gspped.model.camera.crossings import Crossings
from gspped.model.camera.roster import Holding
from gspped.model.camera.states import FAULTS, Condition, Notice, Storage
from gspped.model.camera.teaching import forget
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import Fault, Settings
from gspped.model.frames.reports import Reports
from gspped.model.mask import fit
from gspped.model.protocol import CameraCommand, CameraStatus, Command, ProbeCommand, Status
from gspped.model.synthetic import shapes
from gspped.model.trained import Examples, Options
from gspped.model.training import store
from gspped.model.training.train import train
from gspped.sim.rig import monitor
from gspped.sim.rig.handling import posed, scene, turning
from gspped.sim.rig.rig import Rig, blank_flash, compiled
from gspped.sim.terminal import Terminal

drawn, slow = cache(benchmark.drawn), pytest.mark.slow
PLATE = shapes.cut(shapes.box(-0.8, -0.5, 0.8, 0.5), shapes.disc(0.2, 0.4, 0.1))
OUTLINES = shapes.DEMO | {"plain": PLATE, "drilled": shapes.cut(PLATE, shapes.disc(0.14, -0.4))}


def part(name):
    return shapes.draw(OUTLINES[name], 400)


def small_model(*names):
    masks = np.array([fit(part(name)) for name in names])
    return train(Examples.of(masks, names), Options(capacity=64))


@contextmanager
def served(rig):
    """The name of a serial port that leads to it."""
    terminal, done = Terminal(rig), threading.Event()
    rig.patience = MILLISECOND

    def serve():
        while not done.is_set():
            terminal.serve()

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield terminal.path
    finally:
        done.set()
        thread.join()
        terminal.close()
        del rig.patience


@pytest.fixture
def patient(monkeypatch):
    """The simulator is far slower than a board."""
    monkeypatch.setattr("gspped.host.devices.serial_port.TIMEOUT", 30)
    monkeypatch.setattr("gspped.host.devices.link.NOISE_SECONDS", 60)


def test_taught_classes_are_guarded_until_they_are_fetched(cli, patient, tmp_path):
    taught, other = drawn("key"), small_model("star")
    store.save(other, tmp_path / "other.gspped")
    rig, board = unplugged(flashed([taught], taught=True))
    with rig:
        with pytest.raises(LinkError, match="gspped fetch"):
            board.load(other.bank, other)
        for command in Command.STORE, Command.POKE, ProbeCommand.SEAL, CameraCommand.WRITE:
            assert board.link.ask(command, bytes(9)).status == CameraStatus.TAUGHT
        with served(rig) as port:
            assert "would be lost: star" in cli(f"fetch --device {port} -o other.gspped", 1).err
            assert "class 0" in cli(f"fetch --device {port} -o m.gspped").out
        assert not board.camera.state().taught
    cli("rename m.gspped 'class 0' key")
    model, key = store.load(tmp_path / "m.gspped"), fit(posed(part("key"), 90, 70) > 127)
    assert model.examples.names == ("key",)
    assert model.bank.classify(key[None]) == taught.bank.classify(key[None])
    image = slots.image(taught, 2, Holding.empty().bank.checksum, taught=False)
    assert rig.flash[slots.first_slot(4 << 20) + slots.SLOT :][: len(image)].tobytes() == image


@slow
def test_keep_replaces_taught_classes_only_if_told_to(cli, patient, tmp_path):
    model = small_model("star", "bolt")
    store.save(model, tmp_path / "m.gspped")
    rig, _ = unplugged(flashed([drawn("key")], taught=True))
    with rig, served(rig) as port:
        assert "--replace" in cli(f"keep m.gspped --device {port}", 1).err
        cli(f"keep m.gspped --device {port} --replace")
    rig, board = unplugged(rig.flash)
    with rig:
        holding, state = board.holding()
    assert (state.storage, state.taught) == (Storage.KEPT, 0)
    assert holding.bank.checksum == model.bank.checksum
    assert (holding.roster == Holding.of(model, model.bank).roster).all()


@slow
def test_bad_requests_are_refused_and_change_nothing():
    rig, board = unplugged(flashed([drawn("key")]))
    with rig:
        before = board.needed_camera().idle()
        for command, payload, status in (
            (CameraCommand.STATE, b"", Status.BAD_LENGTH),
            (CameraCommand.KEEP, bytes(5), Status.BAD_LENGTH),
            (CameraCommand.READ, (320).to_bytes(4, "little"), Status.BAD_INDEX),
            (CameraCommand.SIGHTINGS, (1).to_bytes(4, "little"), Status.BAD_INDEX),
            (CameraCommand.RELEASE, (7).to_bytes(4, "little"), Status.BAD_INDEX),
            (ProbeCommand.PEEK, b"\xff\xff", Status.BAD_INDEX),
            (99, bytes(300), Status.UNKNOWN_COMMAND),
        ):
            assert board.link.ask(command, payload).status == status
        rig.write(protocol.packet(bytes(9))[1:])
        assert board.counters()["dropped"] == 1
        assert board.camera.state()._replace(condition=0) == before._replace(condition=0)


@slow
@pytest.mark.parametrize("megabytes", [4, 8, 16])
def test_a_save_writes_its_slot_and_nothing_else(megabytes, random):
    flash = random.integers(256, size=megabytes << 20, dtype=np.uint8)
    start = slots.first_slot(len(flash))
    flash[start - slots.PAGE : start] = 0xFF
    before, (rig, board) = flash.copy(), unplugged(flash)
    with rig:
        load(board, drawn("key"))
        assert board.camera.keep() == Storage.KEPT
    image = slots.image(drawn("key"), 1, Holding.empty().bank.checksum, taught=False)
    erased = (len(image) // slots.SECTOR + 1) * slots.SECTOR
    before[start : start + erased] = list(image.ljust(erased, b"\xff"))
    assert np.array_equal(flash, before)


@slow
@pytest.mark.parametrize("storage", [Storage.NO_FLASH, Storage.OCCUPIED, Storage.FAILED])
def test_a_save_that_cannot_work_says_why(storage):
    flash = blank_flash(2) if storage == Storage.NO_FLASH else flashed([drawn("star")] * 2)
    if storage == Storage.OCCUPIED:
        flash[slots.BOOTLOADER : slots.first_slot(len(flash))] = 0
    before, (rig, board) = flash.copy(), unplugged(flash)
    rig.bench.locked = storage == Storage.FAILED
    with rig:
        load(board, drawn("key"))
        assert board.camera.keep() == storage
        assert rig.leds.error
    assert np.array_equal(flash, before)


@slow
def test_a_damaged_slot_gives_way_to_the_older_one():
    flash = flashed([drawn("key"), drawn("star")])
    flash[slots.first_slot(len(flash)) + slots.SLOT + 5000] ^= 4
    rig, board = unplugged(flash)
    with rig:
        board.needed_camera().idle()
        assert board.identify()["checksum"] == drawn("key").bank.checksum


@slow
def test_power_cuts(random):
    found = power_cuts(drawn("key"), drawn("star"), drawn("bolt"), 60, random)
    assert set(found.outcomes) == {"old", "new"} and not found.outside


def rows(rig):
    return monitor.text(rig.screen())


@slow
def test_a_lesson_and_what_follows_it():
    model = small_model("plain", "drilled")
    holding = Holding.of(model, model.bank)
    session = Session(flashed([holding]), scene(), holding)
    with session.rig as rig:
        assert not rig.bench.exposing and not rig.bench.ignored
        assert session.teach(0, turning(part("star"))) == Notice.TAKEN
        session.press("right", "right")
        assert session.teach(2, turning(part("drilled"))) == Notice.ALIKE
        assert rows(rig)[-4] == f"{Notice.ALIKE.words} drilled"
        assert session.teach(2, turning(part("star"))) == Notice.ENOUGH
        assert session.exact

        def belt(step):
            names = ("star", 60), ("plain", 170), ("key", 280), ("drilled", 370)
            return scene((posed(part(n), 90, 100), 270 + 22 * step - y // 8, y) for n, y in names)

        rig.strobes(), rig.text()
        rule, expected = Crossings(), []
        for objects, _ in session.film([belt(step) for step in range(7)]):
            expected += [each["label"] for each in objects if rule.crosses(each)]
            rule.end_frame()
        assert session.exact and sorted(expected) == [0, 1, 2, UNKNOWN]
        assert [strobe.label for strobe in rig.strobes()] == expected
        lines = {line.split(",")[5]: line.split(",") for line in rig.text().splitlines()}
        assert set(lines) == {"plain", "drilled", "class 2", ""}
        assert lines[""][1:3] == ["-1", "-1"]
        assert abs(int(lines["plain"][2]) - 100) <= 2 and abs(int(lines["class 2"][2]) - 28) <= 2
        assert rows(rig)[0] == "plain: 1/1  drilled: 1/1  class 2: 1/1  rejected: 1/1"

        for presses, label in (("down", "down"), 2), (("left", "down", "down"), 1):
            session.press(*presses)
            session.holding = forget(session.holding, label)
            session.compare()
        (reports,) = session.film([belt(6)])
        assert session.exact and sorted(reports.objects["label"]) == [0, *[UNKNOWN] * 3]
        fetched, state = session.board.holding()
    assert fetched.labels == [0] and not state.taught


@slow
def test_the_link_borrows_the_front_end_and_gives_it_back(cli, patient, tmp_path):
    model = small_model("key")
    store.save(model, tmp_path / "m.gspped")
    holding, frame = Holding.of(model, model.bank), scene([(posed(part("key"), 120, 30), 99, 99)])
    session = Session(flashed([holding]), frame, holding)
    with session.rig as rig:
        masks = np.array([fit(part(name)) for name in ("key", "star")] * 20)
        assert np.array_equal(session.board.classify(masks), model.bank.classify(masks))
        pixels = np.pad(posed(part("key"), 70, 200), 3)
        settings = Settings(*pixels.shape[::-1])
        expected = Reports.of(model.bank, Finder()(pixels, settings))
        assert all(
            map(np.array_equal, session.board.reports(pixels, settings), expected, strict=True)
        )
        assert rig.condition == Condition.LENT
        with served(rig) as port:
            found = cli(f"detect m.gspped --device {port} --frames 2 --json")
    assert [(each["frame"], each["label"]) for each in found.records][-1] == (1, "key")
    assert Condition.LENT.words in found.err


@slow
def test_each_fault_of_the_camera_is_named_and_recovered_from():
    def until(condition, milliseconds):
        for _ in range(milliseconds // 10):
            rig.run(10 * MILLISECOND)
            if rig.condition == condition:
                return rows(rig)[-1]
        raise AssertionError(f"{rig.condition.name} instead of {condition.name}")

    with Rig(compiled(CONFIG), blank_flash(), core_mhz=1) as rig:
        rig.show(scene())
        rig.bench.plugged = 0
        assert until(Condition.NO_CAMERA, 320) == Condition.NO_CAMERA.words
        rig.bench.plugged, rig.bench.stuck = 1, 1 << 10
        assert until(Condition.NO_PICTURE, 1100) == Condition.NO_PICTURE.words
        rig.bench.stuck = 0
        until(Condition.SETTLING, 600)
        rig.bench.core_mhz = 13
        until(Condition.WATCHING, 600)
        for _ in range(7):
            rig.frame()
        rig.run(10 * MILLISECOND)
        rig.bench.stuck = 1 << 8
        rig.run(1)
        rig.bench.stuck = 0
        rig.frame()
        assert rows(rig)[-1] == FAULTS[Fault.BAD_LINE]
        rig.bench.plugged = 0
        rig.run(1)
        rig.bench.plugged = 1
        assert until(Condition.NO_CAMERA, 100) == Condition.NO_CAMERA.words


@slow
def test_simulate_films_the_screen(cli, tmp_path):
    store.save(small_model("key"), tmp_path / "m.gspped")
    (tmp_path / "belt").mkdir()
    for step in range(3):
        frame = scene([(posed(part("key"), 120, 30), 280 + 45 * step, 200)])
        Image.fromarray(frame, "YCbCr").convert("RGB").save(tmp_path / "belt" / f"{step}.png")
    (tmp_path / "keys").write_text("2 UP  # what the threshold sees\n")
    found = cli("simulate --camera belt --screen out.mp4 --model m.gspped --buttons keys")
    assert found.out.startswith("1,0,") and found.out.endswith(",key\n")
    with video.open_video(tmp_path / "out.mp4", pytest.fail) as film:
        first, _, last = (pixels for _, pixels in film.frames)
    assert first.shape == (view.HEIGHT, view.WIDTH, 3)
    assert first[380, 50, 2] > 120 and last[380, 50, 2] < 40


def test_detect_prints_the_cameras_own_answers(cli, tmp_path, monkeypatch):
    model = small_model("key")
    store.save(model, tmp_path / "m.gspped")
    finder, frame = (
        Finder(),
        scene((posed(part(n), 120, 30), x, 99) for n, x in (("key", 99), ("star", 400))),
    )
    frames = [Reports.of(model.bank, finder(frame, view.SETTINGS)) for _ in range(9)]
    board = mock.Mock()
    board.needed_camera().watch.return_value = [Condition.NO_CAMERA, *frames]
    monkeypatch.setattr("gspped.host.commands.watch.Board", lambda *args, **options: board)
    monkeypatch.setattr("gspped.host.commands.watch.open_port", lambda device: board)
    board.name = "port"
    found = cli("detect m.gspped --device port --frames 2 --json")
    seen = [(each["frame"], each["label"]) for each in sorted(found.records, key=lambda r: r["x"])]
    assert seen == [(0, "key"), (1, "key"), (0, None), (1, None)]
    assert found.err.startswith(f"{Condition.NO_CAMERA.words}\n{FAULTS[Fault.NO_BACKGROUND]}\n")


def test_what_simulate_and_detect_refuse_at_once(cli, tmp_path, demo_model):
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    (tmp_path / "keys").write_text("0 fire2 20\n7 fire3\n")
    store.save(demo_model, tmp_path / "m.gspped")
    for line, reason in (
        ("simulate --screen out.mp4", "--screen needs --camera"),
        ("simulate --camera none.png", "none.png"),
        ("simulate --camera a.png --screen a.png", "also an input"),
        ("simulate --camera a.png --buttons keys", "keys, line 2"),
        ("simulate --camera a.png --flash a.png", "not the contents of a flash chip"),
        ("simulate --camera a.png --method paper", "robust"),
        ("detect m.gspped", "name a picture"),
        ("detect m.gspped --device port --learn", "--learn needs a picture"),
        ("rename m.gspped kee lock", "has no class kee"),
        ("rename m.gspped key star", "a name of its own"),
    ):
        assert reason in cli(line, 1).err
