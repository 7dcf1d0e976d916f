"""The camera's own requests to its core. They are those that a host would send."""

from typing import Any

from amaranth import Cat, Signal, Value
from amaranth.lib import data

from gspped.model import protocol
from gspped.model.check.records import LABELS, WORD
from gspped.model.descriptor.method import INDEX, ROBUST
from gspped.model.descriptor.stance import STANCE
from gspped.model.formats import Record
from gspped.model.protocol import IDENTITY, POKE, REPLY, Command, ProbeCommand, Status

from ..parts.pipeline import resized
from ..parts.routine import Routine
from ..parts.streams import Stream, shape

MEASURED = Record(
    **ROBUST.descriptor.fields, **{f"stance_{n}": f for n, f in STANCE.fields.items()}
)
"""The longest reply."""


class Client:
    """Each method adds steps to the routine. `message` holds a request's payload, and then its
    reply's. `count`, `checksum`, `loaded` and `settings` are the model's after `identify`."""

    def __init__(self, r: Routine, asked: Stream, told: Stream) -> None:
        self._r, self._asked, self._told = r, asked, told
        self.message = message = Signal(8 * MEASURED.size, reset_less=True)
        self._command, self._length, self._index = Signal(8), Signal(8), Signal(8)
        self._status, self._shifting, self._byte = Signal(8), Signal(), Signal(8)
        self.ok = self._status == Status.OK
        self.count, self.checksum = Signal(shape(INDEX)), Signal(shape(protocol.WORD))
        self.loaded, self.settings = Signal(), Signal(shape(ROBUST.settings))
        with r.m.If(self._shifting):
            r.m.d.sync += message.eq(Cat(message[8:], self._byte))

    def reply(self, record: Record) -> data.View:
        return shape(record)(self.message[: record.bits])

    def shifted(self, byte: Any = 0) -> list[Any]:
        """For a step's `comb`: the lowest byte of the message goes, and this enters at the top."""
        return [self._shifting.eq(1), self._byte.eq(byte)]

    def newest(self, record: Record) -> Value:
        """A record whose bytes have just been `shifted` in."""
        return self.message[-8 * record.size :][: record.bits]

    def identify(self) -> None:
        self._r.call(self._identify)

    def fetch(self, index: Value) -> None:
        self._ask(Command.FETCH, protocol.FETCH, index)

    def store(self, index: Value, template: Any) -> None:
        self._ask(
            Command.STORE, protocol.store_record(ROBUST), resized(index, INDEX.bits), template
        )

    def peek(self, number: Value) -> None:
        """The words are numbered from the directory's first."""
        self._ask(ProbeCommand.PEEK, protocol.FETCH, number)

    def poke(self, number: Value, word: Value) -> None:
        self._ask(Command.POKE, POKE, resized(number - LABELS, POKE.bits - WORD.bits), word)

    def commit(self, command: int = Command.COMMIT) -> None:
        """SEAL takes the memories as they are, and COMMIT holds them to the `checksum`."""
        record = protocol.commit_record(ROBUST)
        self._ask(command, record, self.count, self.checksum, self.settings)

    def begin(self, command: int) -> None:
        """For a payload that is too long for the `message`. `send` it, and then call `hear`."""
        self._r.call(self._header, self._command.eq(command), self._length.eq(1))

    def send(self, byte: Any, last: Any = 0) -> None:
        self._r.give(self._asked, Cat(resized(byte, 8), last))

    def hear(self) -> None:
        self._r.call(self._hear)

    def _identify(self) -> None:
        found = self.reply(IDENTITY)
        self._ask(Command.IDENTIFY, Record())
        self._r.do(
            *(getattr(self, name).eq(found[name]) for name in ("count", "checksum", "loaded"))
        )
        self._ask(ProbeCommand.SETTINGS, Record())
        self._r.do(self.settings.eq(self.reply(ROBUST.settings)))

    def _ask(self, command: int, record: Record, *fields: Any) -> None:
        given = self._command.eq(command), self._length.eq(record.size)
        self._r.call(self._exchange, *given, self.message.eq(Cat(fields)))

    def _exchange(self) -> None:
        r, index = self._r, self._index
        r.call(self._header)
        with r.count(index, self._length):
            self.send(self.message[:8], index + 1 == self._length)
            r.do(comb=self.shifted())
        self.hear()

    def _header(self) -> None:
        self.send(self._command)
        self.send(protocol.BOOT_SEQUENCE)
        self.send(protocol.BOOT_SEQUENCE, self._length == 0)

    def _hear(self) -> None:
        r, told, ended = self._r, self._told, Signal()
        with r.count(self._index, REPLY.size):
            r.take(told, self._status.eq(told.payload.data), ended.eq(told.payload.last))
        with r.count(self._index, MEASURED.size):
            r.until(ended | told.valid)
            taken = told.ready.eq(~ended), *self.shifted(told.payload.data)
            r.do(ended.eq(ended | told.payload.last), comb=taken)
