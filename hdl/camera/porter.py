"""Stands between a host and the core: answers for the camera, and guards what it was taught."""

from typing import Any

from amaranth import Cat, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from gspped.model import protocol
from gspped.model.camera.roster import PAGE, SIZE
from gspped.model.protocol import (
    CAMERA,
    REPLY,
    REQUEST,
    CameraCommand,
    CameraStatus,
    Command,
    FrameCommand,
    ProbeCommand,
    Status,
)

from ..link.bytes import MESSAGE
from ..parts.pipeline import first_that_applies
from ..parts.routine import Routine
from ..parts.streams import Stage, Stream, connect, fire, shape, sink, source
from . import roster

CHANGING = (
    *(Command.STORE, Command.POKE, Command.COMMIT, ProbeCommand.SEAL),
    *(CameraCommand.WRITE, CameraCommand.ADOPT),
)
LENT_MS = 1000
"""The link keeps the front end for this long after its last request for it."""


class Porter(Stage):
    """`i`, `o`: a host's requests and their replies. `asked`, `told`: the same for the desk.
    `requests`, `replies`: to the core and back, for one of the two at a time.

    `state` is what a reply reports. `changing`, `adopted`, `keep` and `released` pulse as the host
    changes the model, has finished doing so, wants it saved, and gives up the taught classes.
    `sighting` is the byte at `cursor`, a cycle later. `lent`: the link has the front end.
    """

    def __init__(self, millisecond: int) -> None:
        messages = dict.fromkeys(("i", "asked", "replies"), sink(MESSAGE))
        messages |= dict.fromkeys(("o", "told", "requests"), source(MESSAGE))
        super().__init__(
            **messages,
            **dict.fromkeys(("changing", "adopted", "keep", "released", "lent"), Out(1)),
            state=In(shape(CAMERA)),
            cursor=Out(shape(protocol.WORD)),
            sighting=In(8),
            roster=Out(roster.PORT),
        )
        m, self._r = self.m, Routine(self.m)
        # The core begins by answering its own boot request.
        self._unanswered = unanswered = Signal(range(protocol.BUFFER_BYTES), init=1)
        sent, answered = (fire(each) & each.payload.last for each in (self.requests, self.replies))
        m.d.sync += unanswered.eq(unanswered + sent - answered)
        self._local = Signal()
        with m.If(self._local):
            connect(m, self.replies, self.told)
        with m.Else():
            connect(m, self.replies, self.o)

        self._lease, self._term = Signal(range(LENT_MS * millisecond + 1)), LENT_MS * millisecond
        m.d.comb += self.lent.eq(self._lease != 0)
        m.d.sync += self._lease.eq(self._lease - self.lent)
        self._command, self._status = Signal(8), Signal(8)
        self._r.run(self._serve)

    def _serve(self) -> None:
        r, state, command = self._r, self.state, self._command
        with r.when(self.asked.valid):
            r.until(self._unanswered == 0, self._local.eq(1))
            self._pass(self.asked)
            r.until(self._unanswered == 0, self._local.eq(0))
        with r.when(self.i.valid), r.block() as end:
            r.do(command.eq(self.i.payload.data))
            changing = command.matches(*CHANGING)
            refusals = {
                CameraStatus.BUSY: state.busy & (changing | (command == CameraCommand.RELEASE)),
                CameraStatus.TAUGHT: state.taught & changing,
            }
            status = first_that_applies(refusals, Status.OK)
            r.do(self._status.eq(status), comb=[self.changing.eq(changing & (status == Status.OK))])
            with r.when(command.matches(*CameraCommand) | (self._status != Status.OK)):
                self._answer()
                r.jump(end)
            with r.when(command.matches(*FrameCommand)):
                r.do(self._lease.eq(self._term))
            self._pass(self.i)

    def _pass(self, port: Stream) -> None:
        requests = self.requests
        joined = requests.valid.eq(port.valid), requests.payload.eq(port.payload)
        self._r.until(fire(port) & port.payload.last, comb=[*joined, port.ready.eq(requests.ready)])

    def _answer(self) -> None:
        """Each request of its own goes on with a number, and WRITE then with a page."""
        r, state, status, ok = self._r, self.state, self._status, self._status == Status.OK
        head, ended = Signal(8 * (REQUEST.size + protocol.WORD.bits // 8)), Signal()
        request, number = head[: REQUEST.bits], head[REQUEST.bits :]
        index, size, byte = Signal(range(256)), Signal(range(256)), Signal(8)
        taken = byte.eq(self.i.payload.data), ended.eq(self.i.payload.last)

        def is_(*commands: CameraCommand) -> Value:
            return ok & self._command.matches(*commands)

        def refuse(reason: Status, condition: Any) -> None:
            r.do(status.eq(Mux(ok & condition, reason, status)))

        r.do(ended.eq(0), size.eq(0))
        with r.count(index, len(head) // 8):
            refuse(Status.BAD_LENGTH, ended)
            with r.when(~ended):
                r.take(self.i, *taken)
            r.do(head.eq(Cat(head[8:], byte)))
        refuse(
            Status.BAD_INDEX,
            is_(CameraCommand.READ, CameraCommand.WRITE) & (number >= SIZE // PAGE),
        )
        with r.when(is_(CameraCommand.WRITE)), r.count(index, PAGE):
            refuse(Status.BAD_LENGTH, ended)
            with r.when(~ended):
                r.take(self.i, *taken)
                roster.write(r, self.roster, number * PAGE + index, byte)
        refuse(Status.BAD_LENGTH, ~ended)
        with r.loop(~ended):
            r.take(self.i, *taken)

        r.until(self._unanswered == 0)
        lag = (state.sighted - number)[: len(number)]
        refuse(Status.BAD_INDEX, is_(CameraCommand.SIGHTINGS) & (lag > protocol.SIGHTING_LAG))
        # The buttons may have changed the model since the host read it.
        refuse(
            Status.BAD_INDEX, is_(CameraCommand.RELEASE) & (state.busy | (number != state.changes))
        )
        events = {
            CameraCommand.ADOPT: self.adopted,
            CameraCommand.KEEP: self.keep,
            CameraCommand.RELEASE: self.released,
        }
        r.do(comb=[pulse.eq(is_(command)) for command, pulse in events.items()])
        with r.when(is_(CameraCommand.READ)):
            r.do(size.eq(PAGE))
        with r.when(is_(CameraCommand.SIGHTINGS)):
            r.do(size.eq(Mux(lag < protocol.SIGHTING_BYTES, lag, protocol.SIGHTING_BYTES)))

        reply = Signal(8 * (REPLY.size + CAMERA.size))
        r.do(reply.eq(Cat(request, status, state)), self.cursor.eq(number))
        with r.count(index, len(reply) // 8):
            last = (index == len(reply) // 8 - 1) & (size == 0)
            r.give(self.o, Cat(reply[:8], last), reply.eq(reply[8:]))
        with r.count(index, size):
            r.do(byte.eq(self.sighting), self.cursor.eq(self.cursor + 1))
            with r.when(is_(CameraCommand.READ)):
                roster.read(r, self.roster, number * PAGE + index, byte)
            r.give(self.o, Cat(byte, index + 1 == size))
