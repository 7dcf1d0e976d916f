"""Where the block memories and multipliers of a wide core go on the 85F.

The placer scatters them, and the logic that follows them then needs more wire than there is. The
templates take the middle of the chip, and each descriptor takes a side, with its check.
"""

import re
from collections.abc import Iterable

from gspped.hdl.bank.templates import BLOCK_DEPTH
from gspped.hdl.config import MOST_PIXELS, Config
from gspped.model.descriptor.method import ROBUST

from .netlist import Cell, Module

MEMORY, MULTIPLIER = "DP16KD", "MULT18X18D"
SITES = 52
"""In each row of block memories or multipliers, in groups of four."""
SLICES = {
    1: [
        *((82, 17), (82, 27), (70, 27), (70, 17)),
        *((46, 14), (46, 22), (46, 30), (22, 30), (22, 22), (22, 14)),
    ],
    2: [
        *((82, 28), (82, 20), (70, 18), (70, 24), (70, 30)),
        *((46, 28), (46, 24), (46, 20), (22, 20), (22, 28)),
    ],
}
"""With one descriptor and with two: the row and the first site for each 36 bits of a template,
which all memories keep side by side. Neighbours are added first, so they follow a winding path."""
COPY_ROWS = 70, 82
RING = [(22, 25), (22, 26)]
"""The link's buffer has no output register, so it must be near its reader. Two descriptors leave
gaps in their rows, into which the placer would put it."""
MULTIPLIERS = {
    "axes": (10, 0),
    "moments": (10, 12),
    "pose": (34, 0),
    "fan": (34, 8),
    "window_moments": (58, 0),
}
"""The row and the first site, counted from the descriptor's side."""
FAN_ROW = 46
CHECK = {
    "": [(46, 16), (46, 17)],
    "overlay": [(22, site) for site in range(8, 12)],
    "references": [(46, 18), *((22, site) for site in (*range(8), *range(12, 20)))],
}
"""The sites of the stages of each of two checks, counted from its side. The first is its queue of
masks. A single check has room enough wherever the placer puts it."""
FRONT_END = {
    ("levels", "backlog", "nesting"): [(82, site) for site in range(35, SITES)],
    ("blobs", "sieve", "shrink"): [(70, site) for site in reversed(range(35, SITES))],
    ("store",): [(row, site) for row in (46, 22) for site in range(34, SITES)],
}
"""The sites of its stages, on the side that a second descriptor would take. Its queues have no
output registers, so each must be near its reader."""


def suits(fpga: str, config: Config) -> bool:
    return (
        (fpga, config.method) == ("85F", ROBUST)
        and config.pixels >= MOST_PIXELS
        and config.capacity <= config.memories * BLOCK_DEPTH
    )


def pin(module: Module) -> None:
    """Give the cells their sites, in place."""
    cells = {path.replace("\\", ""): cell for path, cell in module["cells"].items()}

    def found(kind: str, pattern: str) -> list[tuple[tuple[str, ...], Cell]]:
        """Each cell with the groups of the pattern, in the order of the numbers in their paths."""
        paths = [path for path, cell in cells.items() if cell["type"] == kind]
        paths.sort(key=lambda path: [*map(int, re.findall(r"\d+", path))])
        return [(hit.groups(), cells[path]) for path in paths if (hit := re.search(pattern, path))]

    def fill(pattern: str, sites: Iterable[tuple[int, int]], side: int = 0) -> None:
        # More memories than there are sites for leave the rest to the placer.
        for (_, cell), (row, site) in zip(found(MEMORY, pattern), sites, strict=False):
            _put_memory(cell, row, _from_side(side, site))

    def put_copies(pattern: str, rows: tuple[int, ...], side: int) -> None:
        # Each copy's position is worked out from that of the copy without its highest bit.
        for (copy,), cell in found(MEMORY, rf"{pattern}\.copy(\d+)\.0\.0$"):
            row, column = divmod(int(copy), 16)
            _put_memory(cell, rows[row], _from_side(side, int(f"{column:04b}"[::-1], 2)))

    ways = [r"\.way0", r"\.way1"] if found(MEMORY, r"\.way1\.") else [""]
    slices = SLICES[len(ways)]
    templates = found(MEMORY, r"\.templates\.memory(\d+)_(\d+)\.0\.0$")
    parts = {int(part) for (_, part), _ in templates}
    if parts != set(range(len(slices))) or not found(MEMORY, r"\.resample\.copy"):
        raise ValueError("the netlist does not have the memories that the floorplan knows")

    for (memory, part), cell in templates:
        row, first = slices[int(part)]
        _put_memory(cell, row, first + int(memory))
    for side, way in enumerate(ways):
        put_copies(rf"{way}\.resample", COPY_ROWS, side)
        owner = way or r"\.descriptor"
        for stage, (row, first) in MULTIPLIERS.items():
            for index, (_, cell) in enumerate(found(MULTIPLIER, rf"{owner}\.{stage}\.")):
                _put_multiplier(cell, row, _from_side(side, first + index))
        if way:
            put_copies(rf"{way}\.fan", (FAN_ROW,), side)
            for stage, sites in CHECK.items():
                fill(rf"\.check{way}\.{stage}\.?U\$", sites, side)
    if len(ways) > 1:
        fill(r"\.receiver\.ring\.", RING)
    for stages, sites in FRONT_END.items():
        left = iter(sites)
        for stage in stages:
            fill(rf"\.finder\.{stage}\.", left)


def _from_side(side: int, site: int) -> int:
    return SITES - 1 - site if side else site


def _put_memory(cell: Cell, row: int, site: int) -> None:
    cell["attributes"]["BEL"] = f"X{_column(site) + site % 4 * 2}/Y{row}/EBR{site % 4}"


def _put_multiplier(cell: Cell, row: int, site: int) -> None:
    offset = (0, 1, 4, 5)[site % 4]
    cell["attributes"]["BEL"] = f"X{_column(site) + offset}/Y{row}/MULT18_{offset}"


def _column(site: int) -> int:
    """That of a site's group. The clock's spine lies after the seventh."""
    return 4 + site // 4 * 9 + 2 * (site // 4 >= 7)
