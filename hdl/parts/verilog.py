"""A component as Verilog text."""

import re

from amaranth.back import verilog
from amaranth.lib import wiring

UNINITIALISED = "gspped_uninitialised"
"""Marks a memory in which nothing is read before it is written."""
_ZEROS = re.compile(
    rf"^ *\(\* {UNINITIALISED} .*\n((?: *\(\*.*\n)* *reg .*\n)"
    r" *initial begin\n(?:.* = .*\n)* *end\n",
    re.MULTILINE,
)


def convert(component: wiring.Component, name: str = "top") -> str:
    """Amaranth sets every word of every memory in a line of its own. Those of the marked
    memories are left out, since a quarter of a million lines slow every tool that reads them."""
    return _ZEROS.sub(r"\1", verilog.convert(component, name=name, emit_src=False))
