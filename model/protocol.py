"""The wire protocol, for the gateware and the host alike. docs/protocol.md describes it."""

import enum
import zlib

import numpy as np
from cobs import cobs

from . import mask
from .bank import Bank
from .check import records as check
from .descriptor.method import INDEX, Method
from .formats import BYTE, FLAG, Array, Format, Record

VERSION = 2
BAUD = 3_000_000
BUFFER_BYTES = 4096
CRC_BYTES = 4
LONG_RUN = 255
"""A run of this length is followed by more of the same colour."""
PAGE_REPORTS = 5
"""Reports in one reply, at most."""

SEQUENCE = Format.unsigned(16)
BOOT_SEQUENCE = 0
"""The board's own request, after a reset, to use the model in its bitstream."""
WORD = Format.unsigned(32)


class Command(enum.IntEnum):
    IDENTIFY = 1
    CLASSIFY = 2
    DESCRIBE = 3
    STORE = 4
    COMMIT = 5
    FETCH = 6
    COUNTERS = 7
    POKE = 11


class FrameCommand(enum.IntEnum):
    """Only a board with the front end knows these."""

    FRAME = 8
    PIXELS = 9
    REPORTS = 10
    BACKGROUND = 12
    DETAILS = 13


class ProbeCommand(enum.IntEnum):
    """Only the core of a camera knows these, by which it is taught and read back."""

    PEEK = 14
    SETTINGS = 15
    MEASURE = 16
    SEAL = 17


class CameraCommand(enum.IntEnum):
    STATE = 18
    SIGHTINGS = 19
    READ = 20
    WRITE = 21
    ADOPT = 22
    KEEP = 23
    RELEASE = 24


class Status(enum.IntEnum):
    OK = 0
    UNKNOWN_COMMAND = 1
    BAD_LENGTH = 2
    BAD_MASK = 3
    BAD_INDEX = 4
    BAD_CHECKSUM = 5
    NO_MODEL = 6


class FrameStatus(enum.IntEnum):
    NO_FRAME = 7
    OUT_OF_ORDER = 8


class CameraStatus(enum.IntEnum):
    BUSY = 9
    TAUGHT = 10


class Coding(enum.IntEnum):
    BITS = 0
    RUNS = 1


REQUEST = Record(command=BYTE, sequence=SEQUENCE)
REPLY = Record(command=BYTE, sequence=SEQUENCE, status=BYTE)
IDENTITY = Record(
    version=BYTE,
    method=BYTE,
    fingerprint=WORD,
    pixels=BYTE,
    lanes=BYTE,
    capacity=INDEX,
    buffer=INDEX,
    loaded=BYTE,
    count=INDEX,
    checksum=WORD,
    references=INDEX,
)
METHOD_CODES = {"robust": 0, "paper": 1}
COUNTERS = Record(requests=WORD, dropped=WORD, shapes=WORD, accepted=WORD)
FETCH = Record(index=INDEX)
POKE = Record(address=Format.within((1 << 23) - 1), **check.WORD.fields)
"""A word of the check's memory."""
CAMERA = Record(
    changes=SEQUENCE, sighted=WORD, condition=BYTE, storage=BYTE, busy=FLAG, taught=FLAG, named=FLAG
)
"""Begins each reply to a CameraCommand."""
SIGHTING_BYTES = 200
"""In one reply, at most: eight reports with their details."""
SIGHTING_LAG = 12_288
"""Bytes by which a host may fall behind."""


def store_record(method: Method) -> Record:
    return Record(index=INDEX, **method.template.fields)


def commit_record(method: Method) -> Record:
    return Record(count=INDEX, checksum=WORD, **method.settings.fields)


def answer_record(method: Method) -> Record:
    """A result, behind the checksum of the model that gave it."""
    return Record(checksum=WORD, **method.result.fields)


def store_payloads(bank: Bank) -> list[bytes]:
    fields = {name: bank.templates[name] for name in bank.method.template.fields}
    record = store_record(bank.method)
    return list(map(bytes, record.pack(record(index=np.arange(len(bank.templates)), **fields))))


def poke_payloads(bank: Bank) -> list[bytes]:
    fields = {name: bank.words[name] for name in check.WORD.fields}
    addresses = check.ADDRESS.low + np.arange(len(bank.words))
    return list(map(bytes, POKE.pack(POKE(address=addresses, **fields))))


def commit_payload(bank: Bank) -> bytes:
    fields = {name: bank.settings[name] for name in bank.method.settings.fields}
    record = commit_record(bank.method)
    return record.pack(
        record(count=[len(bank.templates)], checksum=bank.checksum, **fields)
    ).tobytes()


def mask_payload(pixels: Array) -> bytes:
    """A mask in the shorter of the two codings."""
    changes = np.flatnonzero(np.diff(pixels.ravel(), prepend=False, append=False))
    runs = np.diff(changes, prepend=0)
    ends = np.cumsum(runs // LONG_RUN + 1)
    coded = np.full(ends[-1] if len(ends) else 0, LONG_RUN, np.uint8)
    coded[ends - 1] = runs % LONG_RUN
    if len(coded) < mask.MASK_BYTES:
        return bytes([Coding.RUNS]) + coded.tobytes()
    return bytes([Coding.BITS]) + mask.pack(pixels).tobytes()


def word(value: int) -> bytes:
    return value.to_bytes(WORD.bits // 8, "little")


def request(command: int, sequence: int, payload: bytes = b"") -> bytes:
    return bytes([command]) + sequence.to_bytes(SEQUENCE.bits // 8, "little") + payload


def packet(message: bytes) -> bytes:
    return cobs.encode(message + zlib.crc32(message).to_bytes(CRC_BYTES, "little")) + b"\0"


class PacketReader:
    """Finds the intact messages in a stream of bytes, and counts the damaged ones."""

    def __init__(self) -> None:
        self.dropped = 0
        self._partial = b""

    def feed(self, data: bytes) -> list[bytes]:
        *packets, rest = (self._partial + data).split(b"\0")
        # No packet is this long, so a stream without zeros cannot fill the memory.
        self._partial = rest[:BUFFER_BYTES]
        messages = []
        for coded in filter(None, packets):
            try:
                decoded = cobs.decode(coded)
            except cobs.DecodeError:
                decoded = b""
            message, crc = decoded[:-CRC_BYTES], int.from_bytes(decoded[-CRC_BYTES:], "little")
            if len(message) >= REQUEST.size and zlib.crc32(message) == crc:
                messages.append(message)
            else:
                self.dropped += 1
        return messages
