"""A module of a JSON netlist from Yosys."""

from collections import defaultdict
from typing import Any

Module = dict[str, Any]
Cell = dict[str, Any]
Net = int | str
"""A number, or the constant "0" or "1"."""


def of_type(module: Module, kind: str) -> list[Cell]:
    return [cell for cell in module["cells"].values() if cell["type"] == kind]


def readers(module: Module) -> dict[Net, list[str]]:
    """The name of a cell for each pin that reads a net. A port of the module has no name."""
    found = defaultdict(list)
    for port in module["ports"].values():
        for net in port["bits"]:
            found[net].append("")
    for name, cell in module["cells"].items():
        for pin, nets in cell["connections"].items():
            for net in nets if cell["port_directions"][pin] != "output" else ():
                found[net].append(name)
    return found
