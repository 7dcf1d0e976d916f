"""How a camera keeps its model in the flash chip that also holds the bitstream.

There are two slots. A save writes the one that is not in use, and its header last. At power-up the
newer of those whose checksum is right is loaded.
"""

import zlib

import numpy as np

from ..check.records import LABELS, SPOKES
from ..check.records import WORD as CHECK_WORD
from ..descriptor.chain import fingerprint
from ..descriptor.method import INDEX, ROBUST
from ..formats import BYTE, Record
from ..protocol import WORD
from . import roster
from .roster import Holding

PAGE, SECTOR = 256, 4096
"""Bytes that are written, and erased, at once."""
BLOCK = 1 << 16
"""Bytes that a programmer erases at once."""
SLOT = 3 * BLOCK
SIZE_CODES = 22, 23, 24
"""The last byte of a chip's identity is the logarithm of its size."""
HEADER = Record(
    format=WORD,
    generation=WORD,
    built_in=WORD,
    length=WORD,
    taught=BYTE,
    count=INDEX,
    checksum=WORD,
    **ROBUST.settings.fields,
)
"""`built_in`: the checksum of the model in the bitstream that saved it. `length`: of the body,
which begins on the second page. `taught`: it has classes from the buttons that no host has fetched.
A CRC-32 of the body and the header follows."""


def format_code() -> int:
    """A slot of another layout or descriptor is passed over."""
    return zlib.crc32(b"gspped slot 1", fingerprint(ROBUST))


def first_slot(size: int) -> int:
    """At the top of the chip, below the block in which a bootloader may have its jump record."""
    return size - BLOCK - 2 * SLOT


BOOTLOADER = 2 << 20
LARGEST_BITSTREAM = first_slot(1 << min(SIZE_CODES)) - BOOTLOADER - PAGE
"""It ends a page before the slots even on the smallest chip, and behind a bootloader."""


def largest(capacity: int, references: int) -> int:
    """Bytes of a slot that a build may fill."""
    words = LABELS + references * SPOKES
    return PAGE + roster.SIZE + words * CHECK_WORD.size + capacity * ROBUST.template.size


def image(holding: Holding, generation: int, built_in: int, taught: bool) -> bytes:
    """A slot as the camera writes it."""
    bank = holding.bank
    entries = (
        entry.tobytes()[: None if entry["live"] else roster.CARD] for entry in holding.roster
    )
    records = CHECK_WORD.pack(bank.words), ROBUST.template.pack(bank.templates)
    body = b"".join([*entries, *map(np.ndarray.tobytes, records)])
    header = HEADER(
        format=[format_code()],
        generation=generation,
        built_in=built_in,
        length=len(body),
        taught=taught,
        count=len(bank.templates),
        checksum=bank.checksum,
        **{name: bank.settings[name] for name in ROBUST.settings.fields},
    )
    packed = HEADER.pack(header).tobytes()
    return (packed + zlib.crc32(body + packed).to_bytes(4, "little")).ljust(PAGE, b"\xff") + body
