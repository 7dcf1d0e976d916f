"""Puts a model into the block memories of a design that is already routed."""

import random
import re
from pathlib import Path

from gspped.hdl.bank.templates import BLOCK_DEPTH, memory_contents
from gspped.hdl.config import Config
from gspped.hdl.link.endpoint import Contents
from gspped.model.errors import GsppedError

from . import tools


def placeholder(config: Config) -> Contents:
    """Random contents, by which ecpbram finds each column of each memory again."""
    source = random.Random(0)
    words = sum(map(len, memory_contents(config, ())))
    templates = tuple(source.getrandbits(config.method.template.bits) for _ in range(words))
    return Contents(templates, source.randbytes(BLOCK_DEPTH))


def patch(config: Config, contents: Contents, folder: Path, routed: str, patched: str) -> None:
    """Write the file `patched`: `routed` with `contents` in place of the placeholder."""
    digits = -(-config.method.template.bits // 4)
    before, after = (_tables(config, each) for each in (placeholder(config), contents))
    source = routed
    for width, old, new in zip((digits, 2), before, after, strict=True):
        # ecpbram wants every column to be unique, even those that only round up the width.
        spare = -config.method.template.bits % 4 if width == digits else 0
        filler = random.Random(1)
        old = [word | filler.getrandbits(spare) << 4 * width - spare for word in old]
        for name, words in ("from.hex", old), ("to.hex", new):
            (folder / name).write_text("".join(f"{word:0{width}x}\n" for word in words))
        tools.run(
            "ecpbram", "-i", source, "-o", patched, "-f", "from.hex", "-t", "to.hex", folder=folder
        )
        source = patched

    # ecpbram does not say if it missed a column. A missed one would leave random bits behind, and
    # every other memory is empty. At power-up the board checks the checksum as well.
    found = sum(word.bit_count() for block in blocks(folder / patched) for word in block)
    if found != sum(word.bit_count() for table in after for word in table):
        raise GsppedError("the model did not reach the memories of the routed design intact")


def blocks(configuration: Path) -> list[list[int]]:
    """The 9-bit words of each block memory in a Trellis configuration."""
    sections = re.findall(r"^\.bram_init \d+\n([^.]*)", configuration.read_text(), re.MULTILINE)
    return [[int(word, 16) for word in section.split()] for section in sections]


def _tables(config: Config, contents: Contents) -> tuple[list[int], list[int]]:
    memories = memory_contents(config, contents.templates)
    return [word for memory in memories for word in memory], contents.boot_memory
