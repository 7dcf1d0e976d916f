"""Puts a model into the block memories of a design that is already routed."""

import random
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from gspped.hdl.bank.templates import BLOCK_DEPTH, memory_contents
from gspped.hdl.check.references import word_contents
from gspped.hdl.config import Config
from gspped.hdl.core import Packed
from gspped.hdl.link.endpoint import Contents
from gspped.model.camera import roster
from gspped.model.check.records import ENTRY, WORD
from gspped.model.errors import GsppedError

from . import tools


def placeholder(config: Config) -> Contents:
    """Random contents, by which ecpbram finds each column of each memory again."""
    source = random.Random(0)
    directory, references = word_contents(config, ())
    counts = sum(map(len, memory_contents(config, ()))), len(directory) + sum(map(len, references))
    templates, words = (
        [source.getrandbits(record.bits) for _ in range(count)]
        for record, count in zip((config.method.template, WORD), counts, strict=True)
    )
    boot, names = (source.randbytes(size) for size in (BLOCK_DEPTH, roster.SIZE * config.camera))
    return Contents(Packed(templates, words), boot, names)


def patch(config: Config, contents: Contents, folder: Path, routed: str, patched: str) -> None:
    """Write the file `patched`: `routed` with `contents` in place of the placeholder."""
    before, after = (_tables(config, each) for each in (placeholder(config), contents))
    source = routed
    for (bits, old), (_, new) in zip(before, after, strict=True):
        # ecpbram wants every column to be unique, even those that only round up the width.
        width, filler = -(-bits // 4), random.Random(1)
        old = [word | filler.getrandbits(-bits % 4) << bits for word in old]
        for name, words in ("from.hex", old), ("to.hex", new):
            (folder / name).write_text("".join(f"{word:0{width}x}\n" for word in words))
        tools.run(
            "ecpbram", "-i", source, "-o", patched, "-f", "from.hex", "-t", "to.hex", folder=folder
        )
        source = patched

    # ecpbram does not say if it missed a column. A missed one would leave random bits behind.
    # At power-up the board checks the checksum as well.
    def ones(tables: Iterable[list[int]]) -> int:
        return sum(word.bit_count() for table in tables for word in table)

    change = ones(table for _, table in after) - ones(table for _, table in before)
    if ones(blocks(folder / patched)) - ones(blocks(folder / routed)) != change:
        raise GsppedError("the model did not reach the memories of the routed design intact")


def blocks(configuration: Path) -> list[list[int]]:
    """The 9-bit words of each block memory in a Trellis configuration."""
    sections = re.findall(r"^\.bram_init \d+\n([^.]*)", configuration.read_text(), re.MULTILINE)
    return [[int(word, 16) for word in section.split()] for section in sections]


def _tables(config: Config, contents: Contents) -> list[tuple[int, list[int]]]:
    """The width and all the words of each kind of memory."""
    templates = memory_contents(config, contents.packed.templates)
    tables = [(config.method.template.bits, [*chain(*templates)]), (8, contents.boot_memory)]
    if config.method.checked:
        directory, references = word_contents(config, contents.packed.words)
        tables += [(ENTRY.bits, directory), (WORD.bits, [*chain(*references)])]
    return tables + [(8, list(contents.roster))] * config.camera
