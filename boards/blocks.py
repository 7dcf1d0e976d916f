"""Moves the registers behind the widest block memories into them, in a netlist from Yosys.

A block has output registers of its own, which Yosys does not use. Its word is ready after 5.8 ns
without them and after 1 ns with them, and that leaves time to cross a good part of the chip.
"""

from gspped.hdl.templates import BLOCK_WIDTH

from .netlist import Cell, Module, readers


def absorb(module: Module) -> None:
    """Change the module in place. It computes the same with fewer flip-flops."""
    cells, reading = module["cells"], readers(module)
    for block in [cell for cell in cells.values() if cell["type"] == "DP16KD"]:
        pins = block["connections"]
        if int(block["parameters"]["DATA_WIDTH_B"], 2) != BLOCK_WIDTH or pins["CEB"] != ["1"]:
            continue
        outputs = {pin: reading[net] for pin, (net,) in pins.items() if pin.startswith("DO")}
        used = {pin: names for pin, names in outputs.items() if names}
        if all(
            len(names) == 1 and _only_delays(cells.get(names[0]), block) for names in used.values()
        ):
            for pin, (name,) in used.items():
                pins[pin] = cells.pop(name)["connections"]["Q"]
            # At this width, the word is read through the outputs of both ports.
            block["parameters"] |= {"REGMODE_A": "OUTREG", "REGMODE_B": "OUTREG"}
            pins |= {"OCEA": ["1"], "OCEB": ["1"]}


def _only_delays(cell: Cell | None, block: Cell) -> bool:
    """Whether this is a flip-flop on the block's clock, with no enable and no reset."""
    if cell is None or cell["type"] != "TRELLIS_FF":
        return False
    given, pins = cell["parameters"], cell["connections"]
    return (
        (given["CEMUX"].strip(), given["CLKMUX"], given["REGSET"]) == ("1", "CLK", "RESET")
        and pins["LSR"] == ["0"]
        and pins["CLK"] == block["connections"]["CLKA"] == block["connections"]["CLKB"]
    )
