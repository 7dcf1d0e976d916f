"""Whole frames through the simulated board, with the stores at their full size."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import gspped
from gspped.hdl.config import Config
from gspped.host.cli import main
from gspped.host.devices.board import Board
from gspped.model.descriptor.chain import describe
from gspped.model.frames.background import settled
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import SETTINGS, Fault, Settings, object_record
from gspped.model.frames.reports import Reports
from gspped.model.protocol import FrameCommand, FrameStatus, Status
from gspped.model.synthetic import patterns, shapes
from gspped.model.training import store
from gspped.sim.board import SimulatedBoard, compiled
from gspped.sim.camera import HD_720P60, Camera
from gspped.sim.wire import FaultyWire

PARTS = [shapes.draw(outline, 90) for outline in shapes.DEMO.values()]
TRAY = patterns.grey(patterns.tray(PARTS, 190, 380), np.random.default_rng(0))
CHECKERED = np.pad(patterns.tricky(120, 600)["checkerboard"], 70)
SMALL = patterns.grey(
    patterns.tray([part[::2, ::2] for part in PARTS], 50, 380), np.random.default_rng(1)
)


@pytest.fixture(scope="module")
def library():
    return compiled(Config(frames=True))


@pytest.fixture(scope="module")
def board(library, demo_model):
    """One board that lives through everything."""
    return Board(SimulatedBoard(library), demo_model.bank)


def check(board, pixels, **options):
    wanted, finder = Settings(*pixels.shape[1::-1], colour=pixels.ndim == 3, **options), Finder()
    finder.raster.fixed = settled(pixels) if wanted.colour else None
    reports = board.reports(pixels, wanted, finder.raster.fixed)
    expected = Reports.of(board.bank, finder(pixels, wanted))
    for got, model in zip(reports, expected, strict=True):
        model["frame"] = reports.summary["frame"]
        assert np.array_equal(got, model)
    return reports


def word(value):
    return value.to_bytes(4, "little")


def begin(board, levels, checksum=None):
    wanted = SETTINGS.pack(Settings(*levels.shape[::-1]).record).tobytes()
    checksum = board.bank.checksum if checksum is None else checksum
    return board.link.ask(FrameCommand.FRAME, word(checksum) + wanted).status


def test_the_store_to_its_end(random, board):
    cases = patterns.limit_cases(random)
    for name in "checkerboard, low", "noise, high":
        inside = cases[name]
        rows = np.flatnonzero(inside.any(axis=1))
        levels = patterns.grey(inside[rows[0] - 1 : rows[-1] + 2], random)
        objects, summary = check(board, levels, least=60)
        assert summary["runs"] == 32_768 and not summary["fault"] and not objects["cut"].any()
    too_many = patterns.grey(CHECKERED, random)
    assert check(board, too_many).summary["fault"] == Fault.TOO_MANY_RUNS
    assert len(check(board, TRAY).objects) == len(PARTS)


def test_an_abandoned_frame_disturbs_nothing(board):
    masks, pixels = shapes.demo_examples().masks, TRAY.tobytes()
    for length in 100, len(pixels) * 2 // 3, len(pixels):
        assert begin(board, TRAY) == Status.OK
        pieces = [word(at) + pixels[at : min(at + 500, length)] for at in range(0, length, 500)]
        board.link.exchange(FrameCommand.PIXELS, pieces)
        queries = describe(board.bank.method, masks)
        assert (board.classify(masks) == board.bank.classify(masks)).all()
        assert (board.describe(masks) == queries).all()
        check(board, SMALL)


def test_requests_out_of_turn_are_refused_and_repeats_are_harmless(board):
    def ask(command, payload):
        return board.link.ask(command, payload)

    levels = np.pad(np.full((2, 2), 255, np.uint8), 1)
    first, second = word(0) + levels[:2].tobytes(), word(8) + levels[2:].tobytes()
    assert begin(board, levels, checksum=1) == Status.NO_MODEL
    assert ask(FrameCommand.PIXELS, first).status == FrameStatus.NO_FRAME
    assert begin(board, levels) == Status.OK
    assert ask(FrameCommand.PIXELS, second).status == FrameStatus.OUT_OF_ORDER
    assert ask(FrameCommand.PIXELS, word(0)).status == Status.BAD_LENGTH
    assert [ask(FrameCommand.PIXELS, first).status for _ in range(2)] == [Status.OK] * 2
    assert ask(FrameCommand.REPORTS, word(1)).status == FrameStatus.OUT_OF_ORDER
    assert ask(FrameCommand.PIXELS, second).status == Status.OK
    page = ask(FrameCommand.REPORTS, word(1))
    assert page == ask(FrameCommand.REPORTS, word(1))
    record = object_record(board.bank.method)
    assert record.size == 20 and record.unpack(page.payload[:-20])["area"].tolist() == [4]
    assert ask(FrameCommand.BACKGROUND, word(0) + bytes(5)).status == FrameStatus.OUT_OF_ORDER
    assert ask(FrameCommand.BACKGROUND, word(256) + bytes(5)).status == Status.BAD_LENGTH
    assert ask(FrameCommand.REPORTS, word(2)).status == FrameStatus.OUT_OF_ORDER
    assert ask(FrameCommand.FRAME, word(board.bank.checksum)).status == Status.BAD_LENGTH


def test_a_change_of_model_ends_the_frame(board):
    bank = board.bank
    assert begin(board, SMALL) == Status.OK
    board.load(replace(bank, templates=bank.templates[:3]))
    assert board.link.ask(FrameCommand.PIXELS, word(0) + b"x").status == FrameStatus.NO_FRAME
    board.load(bank)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(FrameCommand), st.integers(0, 2), st.binary(max_size=40)),
        max_size=8,
    )
)
def test_any_requests_are_answered(board, requests):
    assert begin(board, SMALL[:2, :3]) == Status.OK
    for command, number, rest in requests:
        board.link.ask(command, word(number) + rest)
        board.link.ask(command, word(number))
    check(board, SMALL[:, :50].copy())


def test_faulty_wire(library, demo_model):
    bank = replace(demo_model.bank, templates=demo_model.bank.templates[::30])
    wire = FaultyWire(SimulatedBoard(library), seed=1, per_byte=3e-4, resets_per_read=0.004)
    board = Board(wire, bank)
    for _ in range(8):
        check(board, SMALL)
    check(board, patterns.coloured(SMALL > 127, np.random.default_rng(0)), threshold=60)
    assert wire.faults > 20 and wire.resets


def test_board_without_the_front_end(demo_model):
    board = Board(SimulatedBoard(compiled(Config())), demo_model.bank)
    with pytest.raises(gspped.GsppedError, match=r"whole frames.*--frames --model"):
        board.reports(SMALL, Settings(*SMALL.shape[::-1]))


def test_detect(library, demo_model, tmp_path, capsys):
    def run(*arguments):
        status = main(["detect", str(model), *map(str, arguments), "--whole-frames", "--json"])
        out, err = capsys.readouterr()
        return status, list(map(json.loads, out.splitlines())), err

    store.save(demo_model, model := tmp_path / "parts.gspped")
    picture = tmp_path / "tray.png"
    dark_parts = 255 - np.kron(TRAY, np.ones((2, 2), np.uint8))
    Image.fromarray(dark_parts).convert("RGB").save(picture)
    small = "--frame-size", "380x380"
    status, found, _ = run(
        picture, *small, "--device", "sim", "--annotate", tmp_path / "marked.png"
    )
    assert status == 0 and found == run(picture, *small, "--channel", "green")[1]
    assert sorted(each["label"] for each in found) == sorted(shapes.DEMO)
    plate = next(each for each in found if each["label"] == "plate")
    left, top, width, height = plate["box"]
    assert (dark_parts[top : top + height, left : left + width] < 127).all()
    assert plate["area"] == width * height == 4 * PARTS[4].sum()
    assert (tmp_path / "marked.png").exists()
    for each in found:
        left, top, width, height = each["box"]
        y, x = np.nonzero(dark_parts[top : top + height, left : left + width] < 127)
        assert (each["x"], each["y"]) == pytest.approx((left + x.mean(), top + y.mean()), abs=0.2)

    largest = run(picture, "--min-area", plate["area"])[1]
    assert {each["label"] for each in largest} == {"plate", "washer"}
    Image.fromarray(CHECKERED).save(picture)
    status, found, message = run(picture)
    assert (status, found) == (1, []) and "store of runs" in message
    assert "stay in the FPGA" in run(picture, "--learn")[2]


def test_colour_is_the_default_for_a_picture_that_has_any(random, library, demo_model):
    """The parts are as bright as the belt, so that its luma shows nothing of them."""
    light = np.linspace(1.3, 0.8, TRAY.shape[1] + 160)[None]
    frame = patterns.coloured(np.pad(TRAY > 127, ((0, 0), (0, 160))), random, light)
    pixels = np.asarray(Image.fromarray(frame, "YCbCr").convert("RGB"))

    def found(device, **options):
        with gspped.Recogniser(demo_model, device, frames=True) as recogniser:
            search = gspped.Search(whole_frames=True, **options)
            return [each.record() for each in gspped.detect(recogniser, pixels, search)]

    assert found("sim") == (records := found("model"))
    assert sorted(each["label"] for each in records) == sorted(shapes.DEMO)
    for options in {"channel": "luma"}, {"polarity": "light"}, {"threshold": 120}:
        assert not any(each["label"] for each in found("model", **options))


@pytest.mark.parametrize(
    ("ground", "part", "margin"),
    [((40, 90, 200), (230, 230, 220), 6), ((230, 160, 90), (140, 97, 55), 60)],
    ids=["close-up", "darker shade of the ground"],
)
def test_luma_takes_over_where_colour_fails(demo_model, ground, part, margin):
    inside = np.pad(shapes.draw(shapes.DEMO["washer"], 150), margin)
    pixels = np.where(inside[..., None], part, ground) + np.arange(len(inside))[:, None] % 3
    search = gspped.Search(whole_frames=True)
    found = gspped.detect(gspped.Recogniser(demo_model), pixels.astype(np.uint8), search)
    assert [(each.answer.label, each.shape.area) for each in found] == [("washer", inside.sum())]


def test_teaching_sees_the_masks_of_the_front_end(tmp_path):
    (tmp_path / "part").mkdir()
    Image.fromarray(TRAY).save(tmp_path / "part" / "tray.png")
    taught = gspped.read_examples(tmp_path, gspped.Search(whole_frames=True)).masks
    seen = Finder()(TRAY, Settings(380, 190)).masks
    assert sorted(map(bytes, taught)) == sorted(map(bytes, seen))

    assert main(["extract", str(tmp_path / "part"), "-o", str(tmp_path), "--whole-frames"]) == 0
    areas = sorted(np.count_nonzero(Image.open(file)) for file in tmp_path.glob("*.png"))
    assert areas == pytest.approx(sorted(part.sum() for part in PARTS), rel=0.1)


def test_bad_options_are_named(demo_model):
    for make, cause in (
        (lambda: Settings(4000, 720), "width must be at most 1920"),
        (lambda: gspped.Search("dark", whole_frames=True, channel="colour"), "drop --polarity"),
        (lambda: Config(runs=5000), "power of two"),
        (lambda: gspped.Search(channel="red"), "need --whole-frames"),
        (lambda: gspped.Search(whole_frames=True, frame_size=(1, 9)), "2 to 1920"),
        (lambda: gspped.Recogniser(demo_model).reports(TRAY, Settings(9, 9)), "size in its"),
    ):
        with pytest.raises(gspped.GsppedError, match=cause):
            make()


@pytest.mark.slow
def test_720p_at_60_frames_a_second(random, demo_model, tmp_path):
    """The delays are the manual's: of a full tray, and of the hard patterns."""
    outlines = [*shapes.DEMO.values()] * 32
    parts = [shapes.draw(outline, 200 if k < 6 else 36) for k, outline in enumerate(outlines)]
    pictures = patterns.tray(parts, 720, 1280), *patterns.limit_cases(random).values()
    frames, wanted = (
        [patterns.grey(p, random) for p in pictures],
        Settings(1280, 720, automatic=True),
    )
    camera, model = Camera(Config(frames=True), demo_model.bank, tmp_path), Finder()
    shots = camera.film([(frame, wanted) for frame in frames], HD_720P60, Fraction(100))
    for frame, (reports, times) in zip(frames, shots, strict=True):
        assert all(
            map(
                np.array_equal,
                reports,
                Reports.of(demo_model.bank, model(frame, wanted)),
                strict=True,
            )
        )
        assert times[-1] < HD_720P60.rows + 720
    tray, *hardest = (shot.delays(HD_720P60) for shot in shots)
    assert len(tray) == 256 and 0 < tray.min() < tray.max() < 500
    assert round(np.concatenate(hardest).max() / 1000) <= 5
