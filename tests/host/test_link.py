"""The driver against the simulated board, over good wires and bad ones."""

import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gspped.hdl.config import Config
from gspped.host.devices.board import Board
from gspped.host.devices.link import Link, LinkError
from gspped.model import protocol
from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.method import PAPER, ROBUST
from gspped.model.errors import GsppedError
from gspped.model.protocol import Coding, Command, Status
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import view
from gspped.model.trained import Options
from gspped.model.training.train import train
from gspped.sim.board import SimulatedBoard, compiled
from gspped.sim.wire import USUAL_TIMER, FaultyWire, TimedWire


def masks(random):
    parts = random.choice(shapes.demo_examples().masks, 200)
    return np.array(
        [
            *(view(part, random, damage=0.1 * (k % 3 == 0))[0] for k, part in enumerate(parts)),
            *shapes.corner_cases().values(),
        ]
    )


MASKS = masks(np.random.default_rng(0))
QUERIES = describe(ROBUST, MASKS)


@pytest.fixture(scope="module")
def library():
    return compiled(Config())


@pytest.fixture(scope="module")
def bank(demo_model):
    return replace(demo_model.bank, templates=demo_model.bank.templates[::12])


@pytest.fixture
def board(library, bank):
    return Board(SimulatedBoard(library), bank)


@pytest.fixture(scope="module")
def abused(library, bank):
    """One board that goes through all the examples of a property."""
    return Board(SimulatedBoard(library), bank)


def test_every_command(library, demo_model):
    bank = demo_model.bank
    board = Board(SimulatedBoard(library), bank)
    results = board.classify(MASKS)
    assert (results == bank.classify(MASKS)).all()
    assert (board.describe(MASKS[-20:]) == QUERIES[-20:]).all()
    assert (board.templates() == bank.templates).all()
    found = board.identify()
    assert (found["capacity"], found["count"], found["checksum"]) == (
        1024,
        len(bank.templates),
        bank.checksum,
    )
    board.link.transport.write(b"\x03bad\0")
    counters = board.counters()
    assert (counters["shapes"], counters["dropped"]) == (len(MASKS), 1)
    assert counters["accepted"] == np.sum(results["verdict"] == 0) > 100
    assert board.link.repeats == 0


def test_paper_method():
    bank = train(shapes.demo_examples(), Options(PAPER.name)).bank
    board = Board(SimulatedBoard(compiled(Config(PAPER))), bank)
    assert (board.classify(MASKS) == bank.classify(MASKS)).all()
    assert (board.templates() == bank.templates).all()


def test_only_what_is_missing_is_loaded(board, bank):
    def requests_to_load(other):
        before = board.counters()["requests"]
        board.load(other)
        return board.counters()["requests"] - before - 1

    longer = replace(bank, templates=np.concatenate([bank.templates, bank.templates[:2]]))
    assert requests_to_load(bank) == 1
    assert requests_to_load(longer) == 1 + 2 + 1
    assert longer.checksum == zlib.crc32(ROBUST.template.pack(bank.templates[:2]), bank.checksum)
    assert requests_to_load(replace(bank, templates=bank.templates[::-1])) == 2 + len(
        bank.words
    ) + len(bank.templates)


def test_half_loaded_model_is_never_used(board, bank):
    def classify():
        return board.link.ask(Command.CLASSIFY, protocol.mask_payload(MASKS[0])).status

    other = replace(bank, templates=bank.templates[::-1])
    assert classify() == Status.OK
    board.link.exchange(Command.STORE, protocol.store_payloads(other)[:-1])
    assert classify() == Status.NO_MODEL
    for either in bank, other:
        assert (
            board.link.ask(Command.COMMIT, protocol.commit_payload(either)).status
            == Status.BAD_CHECKSUM
        )
        assert classify() == Status.NO_MODEL
    assert (board.classify(MASKS[:5]) == bank.classify(MASKS[:5])).all()


def test_changed_word_of_the_check_is_never_used(board, bank):
    last = bytearray(protocol.poke_payloads(bank)[-1])
    last[4] ^= 1
    assert board.link.ask(Command.POKE, bytes(last)).status == Status.OK
    assert not board.identify()["loaded"]
    commit = board.link.ask(Command.COMMIT, protocol.commit_payload(bank))
    assert commit.status == Status.BAD_CHECKSUM and still_answers(board)


def test_model_of_another_program_is_noticed(board, bank):
    Board(board.link.transport, replace(bank, templates=bank.templates[::-1]))
    assert (board.classify(MASKS[:30]) == bank.classify(MASKS[:30])).all()


def test_unsuited_model_is_refused_with_the_build_command(library, bank, monkeypatch):
    command = "`gspped build --board ulx3s --model 'my parts.gspped' --program`"
    paper = train(shapes.demo_examples(), Options(PAPER.name)).bank
    large = replace(bank, templates=np.resize(bank.templates, 1025))
    rich = replace(
        bank, check=replace(bank.check, references=np.resize(bank.check.references, 129))
    )
    monkeypatch.setattr("gspped.host.devices.board.fingerprint", lambda method: 1)
    with pytest.raises(GsppedError, match=f"another descriptor.*{command}"):
        Board(SimulatedBoard(library), bank, "my parts.gspped")
    monkeypatch.undo()
    for unsuited, reason in (
        (paper, "not built for the paper method"),
        (large, "holds 1024 templates"),
        (rich, "holds 128 references, but the model has 129"),
    ):
        with pytest.raises(GsppedError, match=f"{reason}.*{command}"):
            Board(SimulatedBoard(library), unsuited, "my parts.gspped")


def test_ten_thousand_requests_over_a_faulty_wire(library, bank):
    wire = FaultyWire(SimulatedBoard(library), seed=1, per_byte=4e-4, resets_per_read=0.005)
    board = Board(wire, bank)
    order = np.random.default_rng(1).integers(len(MASKS), size=10_000)
    assert (board.classify(MASKS[order]) == bank.classify(MASKS)[order]).all()
    print(wire.faults, wire.resets, board.link.repeats)
    assert wire.faults > 500 and wire.resets > 10 and board.link.repeats > 500


def test_hopeless_wire_ends_in_an_error(library, bank):
    wire = FaultyWire(SimulatedBoard(library), seed=1, per_byte=1e-9, resets_per_read=0)
    board = Board(wire, bank)
    wire.per_byte = 0.05
    with pytest.raises(LinkError, match="cable"):
        board.classify(MASKS)


def test_requests_keep_the_line_busy(library, bank):
    wire = TimedWire(SimulatedBoard(library), 100e6)
    board = Board(wire, bank)
    start, busy = wire.now, wire.busy
    board.classify(np.tile(MASKS, (2, 1, 1)))
    assert (wire.busy - busy) / (wire.now - start) > 0.9


def test_the_driver_hands_over_a_full_buffer_or_waits_for_the_timer(library):
    wire = TimedWire(SimulatedBoard(library), 100e6, USUAL_TIMER)
    wire.write(protocol.packet(protocol.request(Command.IDENTIFY, 1)) * 20)
    (full, early), (rest, late) = ((len(wire.read()), wire.now) for _ in range(2))
    assert (full, rest) == (8 * 62, 20 * 31 - 8 * 62)
    assert early < 0.005 and late - early >= USUAL_TIMER


def still_answers(board):
    repeats = board.link.repeats
    assert (board.classify(MASKS[:1]) == board.bank.classify(MASKS[:1])).all()
    return board.link.repeats == repeats


@given(
    st.binary(max_size=600)
    | st.builds(lambda b, n: b * n, st.binary(max_size=9), st.integers(0, 2000))
)
def test_gateware_survives_random_bytes(abused, noise):
    abused.link.transport.write(noise)
    assert still_answers(abused)


@given(st.integers(0, 12), st.binary(max_size=70) | st.binary(min_size=500, max_size=700))
@settings(max_examples=300)
def test_gateware_survives_any_request(abused, command, payload):
    assert abused.link.ask(command, payload).status in list(Status)
    assert still_answers(abused)


@given(st.lists(st.integers(0, 255) | st.sampled_from([0, 1, 8, 255]), max_size=60))
def test_any_runs_are_decoded_or_refused(abused, runs):
    pixels, colour = [], False
    for run in runs:
        pixels += [colour] * run
        colour ^= run != 255
    reply = abused.link.ask(Command.DESCRIBE, bytes([Coding.RUNS, *runs]))
    if len(pixels) > 4096:
        assert reply == (Status.BAD_MASK, b"")
    else:
        mask = np.array(pixels + [False] * (4096 - len(pixels))).reshape(1, 64, 64)
        assert reply == (Status.OK, ROBUST.descriptor.pack(describe(ROBUST, mask)).tobytes())


@pytest.mark.parametrize(
    ("command", "payload", "status"),
    [
        (0, b"", Status.UNKNOWN_COMMAND),
        (200, b"abc", Status.UNKNOWN_COMMAND),
        (Command.IDENTIFY, b"x", Status.BAD_LENGTH),
        (Command.CLASSIFY, b"", Status.BAD_LENGTH),
        (Command.CLASSIFY, b"\x07", Status.BAD_MASK),
        (Command.CLASSIFY, bytes(512), Status.BAD_MASK),
        (Command.CLASSIFY, bytes(514), Status.BAD_MASK),
        (Command.CLASSIFY, b"\x01" + b"\xff" * 16 + b"\x11", Status.BAD_MASK),
        (Command.CLASSIFY, b"\x01" + b"\xff" * 16 + b"\x10", Status.OK),
        (Command.STORE, bytes(46), Status.BAD_LENGTH),
        (Command.STORE, b"\x00\x04" + bytes(45), Status.BAD_INDEX),
        (Command.FETCH, b"\x00\x04", Status.BAD_INDEX),
        (
            Command.COMMIT,
            b"\x01\x04" + bytes(protocol.commit_record(ROBUST).size - 2),
            Status.BAD_INDEX,
        ),
        (Command.POKE, bytes(7), Status.BAD_LENGTH),
        (Command.POKE, (128 * 64).to_bytes(3, "little") + bytes(5), Status.BAD_INDEX),
        (Command.POKE, (-1025).to_bytes(3, "little", signed=True) + bytes(5), Status.BAD_INDEX),
    ],
    ids=lambda value: str(len(value)) if isinstance(value, bytes) else None,
)
def test_refusal_names_the_cause_and_changes_nothing(board, command, payload, status):
    assert board.link.ask(command, payload).status == status
    assert board.identify()["loaded"] and still_answers(board)


def test_requests_beyond_the_credit_are_dropped_whole(board):
    flood = protocol.packet(protocol.request(Command.DESCRIBE, 1, protocol.mask_payload(MASKS[-5])))
    transport = board.link.transport
    transport.write(flood * 40)
    replies = protocol.PacketReader().feed(b"".join(iter(transport.read, b"")))
    assert len(set(replies)) == 1 and len(replies) + board.counters()["dropped"] == 40 > len(
        replies
    )


@given(
    st.lists(st.tuples(st.binary(max_size=40), st.binary(min_size=3, max_size=300))),
    st.integers(1, 99),
)
def test_host_finds_every_packet_between_noise(pairs, chunk):
    data = b"".join(noise + b"\0" + protocol.packet(message) for noise, message in pairs)
    reader = protocol.PacketReader()
    found = [
        m for start in range(0, len(data), chunk) for m in reader.feed(data[start : start + chunk])
    ]
    assert found == [message for _, message in pairs]


def test_mask_takes_the_shorter_coding():
    cases = shapes.corner_cases()
    assert protocol.mask_payload(cases["empty"]) == b"\x01"
    assert protocol.mask_payload(cases["one pixel"]) == b"\x01\x3f\x01"
    assert protocol.mask_payload(cases["checkerboard"])[:2] == b"\x00\x55"


def test_late_reply_is_not_taken_for_another_request(library):
    board = SimulatedBoard(library)
    board.write(protocol.packet(protocol.request(Command.COUNTERS, 5)))
    link = Link(board)
    assert len(link.ask(Command.IDENTIFY).payload) == protocol.IDENTITY.size
