"""Where the block memories and multipliers of a wide core go on the 85F.

The placer scatters them, and the logic that follows them then needs more wire than there is. The
templates take the middle of the chip, the descriptor takes the left, and a front end the right.
"""

import re
from collections import defaultdict

from gspped.hdl.bank.templates import BLOCK_DEPTH
from gspped.hdl.config import MOST_PIXELS, Config
from gspped.model.descriptor.method import ROBUST

from .netlist import Cell, Module

SITES = 52
"""In each row of block memories or multipliers, in groups of four."""
SLICES = [
    *((82, 17), (82, 27), (70, 27), (70, 17)),
    *((46, 14), (46, 22), (46, 30), (22, 30), (22, 22), (22, 14)),
]
"""The row and the first site for each 36 bits of a template, which all memories keep side by side.
Neighbours are added first, so they follow a winding path."""
COPY_ROWS = 70, 82
MULTIPLIERS = {"axes": (10, 0), "moments": (10, 12), "pose": (34, 0), "window_moments": (58, 0)}
"""The row and the first site for each stage of the descriptor."""
FRONT_END = {
    ("levels", "backlog", "nesting"): [(82, site) for site in range(35, SITES)],
    ("blobs", "sieve", "shrink"): [(70, site) for site in reversed(range(35, SITES))],
    ("store",): [(row, site) for row in (46, 22) for site in range(34, SITES)],
}
"""The sites of its stages. Its queues have no output registers, so each must be near its reader."""


def suits(fpga: str, config: Config) -> bool:
    return (
        (fpga, config.method) == ("85F", ROBUST)
        and config.pixels == MOST_PIXELS
        and config.capacity <= config.memories * BLOCK_DEPTH
    )


def pin(module: Module) -> None:
    """Give the cells their sites, in place."""
    templates, copies, multipliers, front = {}, {}, defaultdict(list), defaultdict(list)
    for path, cell in module["cells"].items():
        path = path.replace("\\", "")
        if (own := re.search(r"\.finder\.(\w+)", path)) and cell["type"] == "DP16KD":
            front[own[1]].append(cell)
        if ".check." in path or ".frames." in path:
            continue
        if cell["type"] == "MULT18X18D":
            multipliers[path.split(".")[-2]].append((path, cell))
        elif cell["type"] != "DP16KD":
            continue
        elif found := re.search(r"\.templates\.memory(\d+)_(\d+)\.0\.0$", path):
            templates[int(found[1]), int(found[2])] = cell
        elif found := re.search(r"\.resample\.copy(\d+)\.0\.0$", path):
            copies[int(found[1])] = cell
    if {part for _, part in templates} != set(range(len(SLICES))) or not copies:
        raise ValueError("the netlist does not have the memories that the floorplan knows")

    for (memory, part), cell in templates.items():
        row, first = SLICES[part]
        _put_memory(cell, row, first + memory)
    for copy, cell in copies.items():
        # Each copy's position is worked out from that of the copy without its highest bit.
        row, column = divmod(copy, 16)
        _put_memory(cell, COPY_ROWS[row], int(f"{column:04b}"[::-1], 2))
    for stages, sites in FRONT_END.items():
        # A larger store than there are sites for leaves the rest to the placer.
        wanting = [cell for stage in stages for cell in front[stage]]
        for cell, (row, site) in zip(wanting, sites, strict=False):
            _put_memory(cell, row, site)
    for stage, cells in multipliers.items():
        row, first = MULTIPLIERS[stage]
        for site, (_, cell) in enumerate(sorted(cells), first):
            offset = (0, 1, 4, 5)[site % 4]
            cell["attributes"]["BEL"] = f"X{_column(site) + offset}/Y{row}/MULT18_{offset}"


def _put_memory(cell: Cell, row: int, site: int) -> None:
    cell["attributes"]["BEL"] = f"X{_column(site) + site % 4 * 2}/Y{row}/EBR{site % 4}"


def _column(site: int) -> int:
    """That of a site's group. The clock's spine lies after the seventh."""
    return 4 + site // 4 * 9 + 2 * (site // 4 >= 7)
