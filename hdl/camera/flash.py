"""A serial flash chip, on one lane and with the commands that all makers share."""

import enum
from typing import Any

from amaranth import Cat, Signal, Value
from amaranth.lib import data

from gspped.model.camera.slots import PAGE, SECTOR

from ..parts.routine import Routine

PINS = data.StructLayout({"select": 1, "clock": 1, "data": 1})
WAKE_CYCLES = 1 << 12
"""Some chips need 30 microseconds after WAKE."""
BUSY_MS = 2000
"""Several times as long as the erasure of a sector may take."""


class Opcode(enum.IntEnum):
    PROGRAM = 0x02
    READ = 0x03
    STATUS = 0x05
    ENABLE = 0x06
    ERASE = 0x20
    IDENTIFY = 0x9F
    WAKE = 0xAB


class Flash:
    """Each method adds steps to the routine. The chip is clocked at half its rate, in mode 0.
    `byte` is the last one that came in. `read` and `write` go on from `address`."""

    def __init__(self, r: Routine, pins: Any, heard: Value, millisecond: int) -> None:
        self._r, self._pins, self._patience = r, pins, BUSY_MS * millisecond
        self.byte, self.address = Signal(8), Signal(24)
        self._opcode, self._pending = Signal(8), Signal(8)
        self._edges, self._timer = Signal(range(17)), Signal(range(self._patience + WAKE_CYCLES))
        m = r.m
        m.d.comb += pins.data.eq(self.byte[-1])
        with m.If(self._edges != 0):
            m.d.sync += [self._edges.eq(self._edges - 1), pins.clock.eq(~pins.clock)]
            # The chip changes its output after the clock falls, so this is the safest moment.
            with m.If(pins.clock):
                m.d.sync += self.byte.eq(Cat(heard, self.byte))
        with m.If(self._timer != 0):
            m.d.sync += self._timer.eq(self._timer - 1)

    def identify(self) -> None:
        """Leaves the code of the chip's size in `byte`."""
        r = self._r
        # The FPGA may swallow the first edges of this clock.
        self._exchange(0)
        self._command(Opcode.WAKE)
        self.release()
        r.do(self._timer.eq(WAKE_CYCLES))
        r.until(self._timer == 0)
        self._command(Opcode.IDENTIFY)
        for _ in range(3):
            self._exchange(0)
        self.release()

    def seek(self, address: Any) -> None:
        """Before `read`."""
        self._r.call(self._addressed, self._opcode.eq(Opcode.READ), self.address.eq(address))

    def read(self) -> None:
        self._exchange(0)

    def write(self, byte: Any) -> None:
        """It begins a page, and erases the next sector, where it has to. End with `flush`."""
        self._r.call(self._write, self._pending.eq(byte))

    def erase(self) -> None:
        """The sector at `address`."""
        self._r.call(self._erase)

    def flush(self) -> None:
        self._r.call(self._flush)

    def release(self) -> None:
        self._r.do(self._pins.select.eq(0))

    def _write(self) -> None:
        r, address = self._r, self.address
        with r.when(~self._pins.select):
            self._command(Opcode.ENABLE)
            r.call(self._addressed, self._opcode.eq(Opcode.PROGRAM))
        self._exchange(self._pending)
        r.do(address.eq(address + 1))
        with r.when(address % PAGE == 0):
            self.flush()
        with r.when(address % SECTOR == 0):
            self.erase()

    def _erase(self) -> None:
        self._command(Opcode.ENABLE)
        self._r.call(self._addressed, self._opcode.eq(Opcode.ERASE))
        self.flush()

    def _flush(self) -> None:
        """A chip that stays busy is given up on, and reading back then shows the failure."""
        r = self._r
        r.do(self._timer.eq(self._patience))
        self._command(Opcode.STATUS)
        self._exchange(0)
        with r.loop(self.byte[0] & (self._timer != 0)):
            self._exchange(0)
        self.release()

    def _addressed(self) -> None:
        self._command(self._opcode)
        for index in reversed(range(3)):
            self._exchange(self.address.word_select(index, 8))

    def _command(self, opcode: Any) -> None:
        """It ends whatever command was under way."""
        self._r.call(self._begin, self.byte.eq(opcode), self._pins.select.eq(0))

    def _begin(self) -> None:
        self._r.pause(2)
        self._r.do(self._pins.select.eq(1))
        self._exchange(self.byte)

    def _exchange(self, byte: Any) -> None:
        self._r.do(self.byte.eq(byte), self._edges.eq(16))
        self._r.until(self._edges == 0)
