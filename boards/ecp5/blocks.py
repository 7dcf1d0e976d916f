"""Moves registers into the block memories and multipliers beside them, in a netlist from Yosys.

These blocks have registers of their own, which Yosys does not use. With them, a memory's word is
ready after 1 ns instead of 5.8, and a product's 3.9 ns are spent inside the multiplier. The blocks
sit in fixed places, and this leaves time to cross a good part of the chip to reach them.
"""

import re
from collections.abc import Iterable

from gspped.hdl.bank.templates import BLOCK_WIDTH

from .netlist import Cell, Module, Net, of_type, readers

Cells = dict[str, Cell]


def absorb(module: Module) -> None:
    """Change the module in place. It computes the same with fewer flip-flops."""
    cells, reading = module["cells"], readers(module)
    for block in of_type(module, "DP16KD"):
        pins, behind = block["connections"], _behind(block, reading)
        clock, ports = _clock(cells, behind.values()), {pin[len("DO")] for pin in behind}
        enables = ports
        if int(block["parameters"]["DATA_WIDTH_B"], 2) == BLOCK_WIDTH:
            ports, enables = {"A", "B"}, {"B"}  # B reads, through the outputs of both
        if (
            clock
            and all(pins[f"CLK{port}"] == clock for port in ports)
            and all(pins[f"CE{port}"] == ["1"] for port in enables)
        ):
            _take(cells, block, behind)
            block["parameters"] |= {f"REGMODE_{port}": "OUTREG" for port in sorted(ports)}
            pins |= {f"OCE{port}": ["1"] for port in sorted(ports)}

    for block in of_type(module, "MULT18X18D"):
        behind = _behind(block, reading)
        if clock := _clock(cells, behind.values()):
            _take(cells, block, behind)
            _switch_on(block, clock, "OUTPUT")
    _absorb_factors(module)


def _absorb_factors(module: Module) -> None:
    """A register before a multiplier may have other readers, and then it stays for them."""
    cells = module["cells"]
    copied: set[str] = set()
    sources = {
        cell["connections"]["Q"][0]: name
        for name, cell in cells.items()
        if cell["type"] == "TRELLIS_FF"
    }
    for block in of_type(module, "MULT18X18D"):
        pins = block["connections"]
        before = {
            pin: sources.get(net, "")
            for pin, (net,) in pins.items()
            if re.fullmatch(r"[AB]\d+", pin) and isinstance(net, int)
        }
        clock = _clock(cells, before.values())
        if clock and pins.get("CLK0", clock) == clock:
            pins |= {pin: cells[name]["connections"]["DI"] for pin, name in before.items()}
            _switch_on(block, clock, "INPUTA", "INPUTB")
            copied.update(before.values())
    reading = readers(module)
    for name in copied:
        if not reading[cells[name]["connections"]["Q"][0]]:
            del cells[name]


def _switch_on(multiplier: Cell, clock: list[Net], *registers: str) -> None:
    controls = {"CLK0": clock, "CE0": ["1"], "RST0": ["0"]}
    multiplier["connections"] |= controls
    multiplier["port_directions"] |= dict.fromkeys(controls, "input")
    multiplier["parameters"] |= {f"REG_{register}_CLK": "CLK0" for register in registers}


def _behind(block: Cell, reading: dict[Net, list[str]]) -> dict[str, str]:
    """The name of the cell that reads each output in use, or no name if several do."""
    return {
        pin: reading[net][0] if len(reading[net]) == 1 else ""
        for pin, (net,) in block["connections"].items()
        if block["port_directions"][pin] == "output" and reading[net]
    }


def _take(cells: Cells, block: Cell, behind: dict[str, str]) -> None:
    for pin, name in behind.items():
        block["connections"][pin] = cells.pop(name)["connections"]["Q"]


def _clock(cells: Cells, names: Iterable[str]) -> list[Net] | None:
    """The clock of these cells, if all are flip-flops on the same one that only delay."""
    clocks = set()
    for name in names:
        if name not in cells or cells[name]["type"] != "TRELLIS_FF":
            return None
        given, pins = cells[name]["parameters"], cells[name]["connections"]
        plain = (given["CEMUX"].strip(), given["CLKMUX"], given["REGSET"]) == ("1", "CLK", "RESET")
        if not plain or pins["LSR"] != ["0"]:
            return None
        clocks.update(pins["CLK"])
    return list(clocks) if len(clocks) == 1 else None
