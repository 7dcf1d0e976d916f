"""Formal proofs about streams, by SymbiYosys with ABC's property-directed reachability.

They hold for every input, every stall and every reset, for any number of cycles.
"""

import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from amaranth import Array as Choice
from amaranth import Assert, Cat, Module, Mux, Signal, Value
from amaranth.back import rtlil
from amaranth.hdl import Assume
from amaranth.lib.wiring import In

from gspped.hdl.parts.pipeline import delayed
from gspped.hdl.parts.streams import Stage, Stream, fire, sink, source

from .conda import installed

YOSYS = "0.69"
"""For its ABC, which the YoWASP package does not offer as a program."""
WORD_BITS = 2
JOB = """\
[options]
mode prove
aigsmt none
[engines]
abc pdr
[script]
read_rtlil top.il
prep -top top
[files]
top.il
"""


class Proof(Stage):
    """Put the part between `i` and the `outputs`, and say what must hold. The solver chooses all
    that comes from outside: the words on `i`, each output's `ready`, and the bits of `free`."""

    def __init__(self, outputs: int = 1) -> None:
        super().__init__(i=sink(WORD_BITS), outputs=source(WORD_BITS).array(outputs), free=In(2))
        self.m.d.sync += Assume(_steady(self.m, self.i))

    def delivers(self, output: Stream, room: int, patience: int, open_: Value | int = 1) -> Value:
        """Each word of `i` comes out once and in order, and at most `room` are inside. While all
        outputs are ready and the way is `open_`, none waits more than `patience` cycles.

        Returns how many are inside.
        """
        m, taken, given = self.m, fire(self.i), fire(output)
        inside, waited = Signal(range(room + 2)), Signal(range(patience + 2))
        # The newest word is first.
        words = [self.i.payload, *(Signal(WORD_BITS) for _ in range(room))]
        with m.If(taken):
            m.d.sync += [older.eq(newer) for newer, older in pairwise(words)]
        m.d.sync += inside.eq(inside + taken - given)
        with m.If(given):
            m.d.sync += Assert((inside != 0) | taken, "a word was doubled or invented")
            m.d.sync += Assert(output.payload == Choice(words)[inside], "a word is out of order")
        m.d.sync += Assert(inside <= room, "a word was lost")
        willing = Cat(each.ready for each in self.outputs).all() & open_
        m.d.sync += waited.eq(Mux(willing & ~given & (self.i.valid | (inside != 0)), waited + 1, 0))
        m.d.sync += Assert(waited <= patience, "a word is stuck")
        return inside

    def keeps_offering(self, output: Stream) -> None:
        self.m.d.sync += Assert(_steady(self.m, output), "an offer was withdrawn")

    def holds(self, folder: Path) -> bool:
        """False if there is a counter-example. A tool that fails raises an error."""
        (folder / "top.il").write_text(rtlil.convert(self))
        (folder / "job.sby").write_text(JOB)
        programs = installed("yosys", YOSYS) / "bin"
        command: list[str | Path] = [Path(sys.executable).with_name("yowasp-sby"), "-f", "job.sby"]
        command += ["--yosys", programs / "yosys", "--abc", programs / "yosys-abc"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        # SymbiYosys ends with 2 for a counter-example.
        if done.returncode not in (0, 2):
            raise RuntimeError(done.stdout + done.stderr)
        return done.returncode == 0


def _steady(m: Module, port: Stream) -> Value:
    """The rule of a stream: a word that was offered and not taken is offered again."""
    stalled = Signal()
    m.d.sync += stalled.eq(port.valid & ~port.ready)
    return ~stalled | port.valid & (port.payload == delayed(m, port.payload))
