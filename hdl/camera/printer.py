"""Prints words, numbers and the names of classes, on the screen or into a stream of bytes."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Signal, Value
from amaranth.lib import enum, memory

from gspped.model.camera.roster import CLASSES, ENTRY, NAMELESS
from gspped.model.descriptor.method import LABEL

from ..parts.pipeline import lookup
from ..parts.routine import Routine
from ..parts.streams import Stream, assign
from ..screen.layers import CURSOR, Ink
from . import roster

DIGITS = 7
LARGEST = 10**DIGITS - 1
WORDS_BYTES = 2048


class Paper(enum.Enum, shape=2):  # type: ignore[call-arg]
    SCREEN = 0
    SERIAL = 1
    NONE = 2
    """Only the cursor moves, which measures a text."""


class Printer:
    """Each method adds steps to the routine, which print on the `paper`, at the `cursor`.
    Call `finish` when the routine has been built."""

    def __init__(
        self, r: Routine, letters: Stream, serial: Stream, port: Any, named: Value
    ) -> None:
        self._r, self._letters, self._serial = r, letters, serial
        self._port, self._named = port, named
        self.paper, self.cursor, self.ink = Signal(Paper), Signal(CURSOR), Signal(Ink)
        self._words = b""
        self._at, self._code = Signal(range(WORDS_BYTES)), Signal(8)
        self._value, self._label = Signal(range(LARGEST + 1)), Signal(LABEL.bits)
        self._stored = Signal(8)

    def say(self, words: str) -> None:
        self._r.call(self._say, self._at.eq(self._address(words)))

    def choose(self, choices: Mapping[Any, str], key: Value) -> None:
        """The choices are numbered from 0."""
        addresses = [self._address(choices[each]) for each in sorted(choices)]
        self._r.call(self._say, self._at.eq(lookup(addresses, key)))

    def number(self, value: Any) -> None:
        self._r.call(self._number, self._value.eq(value))

    def name(self, label: Value) -> None:
        self._r.call(self._name, self._label.eq(label))

    def finish(self) -> None:
        m = self._r.m
        m.submodules.words = rom = memory.Memory(shape=8, depth=WORDS_BYTES, init=list(self._words))
        read = rom.read_port()
        m.d.comb += [read.addr.eq(self._at), self._stored.eq(read.data)]

    def _address(self, words: str) -> int:
        ended = words.encode("ascii") + b"\0"
        self._words += ended * (ended not in self._words)
        return self._words.index(ended)

    def _say(self) -> None:
        r = self._r
        r.pause(1)
        with r.loop(self._stored):
            r.call(self._put, self._code.eq(self._stored), self._at.eq(self._at + 1))

    def _number(self) -> None:
        r, value = self._r, self._value
        place, digit, begun = Signal(range(DIGITS + 1)), Signal(4), Signal()
        power = lookup((10**k for k in reversed(range(DIGITS))), place)
        r.do(begun.eq(0))
        with r.count(place, DIGITS):
            r.do(digit.eq(0))
            with r.loop(value >= power):
                r.do(value.eq(value - power), digit.eq(digit + 1), begun.eq(1))
            with r.when(begun | (place == DIGITS - 1)):
                r.call(self._put, self._code.eq(ord("0") + digit))

    def _name(self) -> None:
        r, label, index = self._r, self._label, Signal(5)
        r.do(index.eq(0))
        with r.when(self._named & (label < CLASSES)), r.block() as end:
            roster.read(r, self._port, roster.place(label, "live"), self._code)
            r.jump(end, self._code == 0)
            with r.count(index, ENTRY["shown"].itemsize):
                roster.read(r, self._port, roster.place(label, "shown") + index, self._code)
                r.jump(end, self._code == 0)
                r.call(self._put)
        r.leave(index != 0)
        self.say(NAMELESS)
        self.number(label)

    def _put(self) -> None:
        column, letters = self.cursor.column, self._letters
        self._r.do(
            column.eq(column + ~column.all()),
            comb=[
                letters.valid.eq(self.paper == Paper.SCREEN),
                *assign(letters.payload, at=self.cursor, code=self._code, ink=self.ink),
                Cat(self._serial.payload, self._serial.valid).eq(
                    Cat(self._code, self.paper == Paper.SERIAL)
                ),
            ],
        )
