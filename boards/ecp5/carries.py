"""Moves two-input gates into the adders that they feed, in a netlist from Yosys.

Each half of a CCU2C carry cell has a LUT of four inputs, of which Yosys gives each operand one.
There is room for x(A, B) + y(C, D). The LUT then holds x ^ y, and where that is 0, the carry out is
read from the LUT's entries for C = D = 0. Those must equal x, so y(0, 0) must be 0.
"""

from dataclasses import dataclass

from .netlist import Cell, Module, Net, of_type, readers

ADDER = "1001011010101010"
"""The LUT that Yosys gives a carry cell: A + (B ^ C), with D high."""


@dataclass(frozen=True)
class Gate:
    inputs: tuple[Net, ...]
    table: tuple[int, ...]
    """The output for each pattern of the inputs, the first of which is the lowest bit."""

    def __call__(self, pattern: int) -> int:
        return self.table[pattern % len(self.table)]

    def inverted(self, invert: bool) -> Gate:
        return Gate(self.inputs, tuple(bit ^ invert for bit in self.table))


def absorb(module: Module) -> None:
    """Change the module in place. It computes the same with fewer LUTs."""
    cells, reading = module["cells"], readers(module)
    small = {
        net: (name, gate)
        for name, cell in cells.items()
        if cell["type"] == "LUT4"
        and len(reading[net := cell["connections"]["Z"][0]]) == 1
        and len((gate := _gate(cell)).inputs) <= 2
    }

    for cell in of_type(module, "CCU2C"):
        for half in "01":
            a, b, c, d = (cell["connections"][pin + half][0] for pin in "ABCD")
            if cell["parameters"][f"INIT{half}"] != ADDER or c not in ("0", "1") or d != "1":
                continue
            for nets in {a, b}, {a}, {b}:
                taken = {net: small[net] for net in nets if net in small}
                x, y = (taken[net][1] if net in taken else _wire(net) for net in (a, b))
                y = y.inverted(c == "1")
                if taken and (_set(cell, half, x, y) or _set(cell, half, y, x)):
                    for name, _ in taken.values():
                        del cells[name]
                    break


def _wire(net: Net) -> Gate:
    return Gate((net,), (0, 1)) if isinstance(net, int) else Gate((), (int(net),))


def _gate(lut: Cell) -> Gate:
    """A LUT as a function of those of its inputs that are not constant."""
    nets = [lut["connections"][pin][0] for pin in "ABCD"]
    live = [place for place, net in enumerate(nets) if isinstance(net, int)]
    fixed = sum(1 << place for place, net in enumerate(nets) if net == "1")
    entries = (
        fixed + sum((pattern >> bit & 1) << place for bit, place in enumerate(live))
        for pattern in range(1 << len(live))
    )
    contents = int(lut["parameters"]["INIT"], 2)
    return Gate(tuple(nets[place] for place in live), tuple(contents >> at & 1 for at in entries))


def _set(cell: Cell, half: str, x: Gate, y: Gate) -> bool:
    """Make one half of a carry cell add x and y, if it can."""
    if len(y.inputs) == 2 and y(0):
        return False
    # A pin that is not needed is high, so the entries for C = D = 0 are then free to hold x.
    table = (x(at & 3) ^ (y(at >> 2) if at >> 2 else 0) for at in reversed(range(16)))
    cell["parameters"][f"INIT{half}"] = "".join(map(str, table))
    nets = (*x.inputs, "1", "1")[:2] + (*y.inputs, "1", "1")[:2]
    cell["connections"] |= {pin + half: [net] for pin, net in zip("ABCD", nets, strict=True)}
    return True
