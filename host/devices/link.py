"""Requests and replies over a wire that may damage, lose or invent bytes."""

import random
import time
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Sequence
from threading import Lock
from typing import NamedTuple, Protocol

from gspped.model import protocol
from gspped.model.errors import GsppedError
from gspped.model.protocol import REPLY, REQUEST, SEQUENCE

ATTEMPTS = 12
"""How often one request is sent before the link counts as broken."""
SILENCES = 16
"""The same for timeouts in a row. Requests are repeated after 1, 2, 4 and 8 of them, so that a
slow board is not buried under repeats."""
NOISE_SECONDS = 0.5
"""Bytes that hold no reply for this long count as a timeout."""


class Transport(Protocol):
    name: str

    def write(self, data: bytes) -> None: ...

    def read(self) -> bytes:
        """Wait for some bytes. An empty result means a timeout."""

    def close(self) -> None: ...


class LinkError(GsppedError):
    """The board does not answer, or not reliably, or does not suit the job."""


class Reply(NamedTuple):
    status: int
    payload: bytes


class _Sent(NamedTuple):
    position: int
    size: int


class Link:
    """Pipelines requests as far as the board's buffer allows, and repeats those that are lost.

    The board answers in order, so a reply shows that every older request without one is lost.
    Each attempt has a sequence number of its own, so a late reply is never taken for another's.
    """

    def __init__(self, transport: Transport, patience: int = SILENCES) -> None:
        self.transport, self.patience = transport, patience
        self.credit = protocol.BUFFER_BYTES
        self.repeats = 0
        self._reader = protocol.PacketReader()
        self._heard = self._answered = False
        self._lock = Lock()
        # Replies to an earlier program may still be on their way.
        self._sequence = random.randrange(SEQUENCE.high)

    def ask(self, command: int, payload: bytes = b"") -> Reply:
        return self.exchange(command, [payload])[0]

    def exchange(
        self,
        command: int,
        payloads: Sequence[bytes],
        give_up: Callable[[Reply], bool] = lambda reply: False,
    ) -> dict[int, Reply]:
        """The reply to each payload, by position. Stops sending at a reply that `give_up` likes."""
        # Two threads would take each other's replies.
        with self._lock:
            return self._exchange(command, payloads, give_up)

    def _exchange(
        self, command: int, payloads: Sequence[bytes], give_up: Callable[[Reply], bool]
    ) -> dict[int, Reply]:
        waiting = deque(range(len(payloads)))
        flying: OrderedDict[bytes, _Sent] = OrderedDict()
        replies: dict[int, Reply] = {}
        losses: Counter[int] = Counter()
        credit, silences, stopped = self.credit, 0, False
        # A zero ends whatever part of a packet the board may have in hand.
        outgoing = bytearray(1)

        def lose(sent: _Sent) -> None:
            self.repeats += 1
            losses[sent.position] += 1
            if losses[sent.position] == ATTEMPTS:
                raise self.too_lossy()
            waiting.append(sent.position)

        progress = time.monotonic()
        while flying or (waiting and not stopped):
            while waiting and not stopped:
                message = protocol.request(command, self._sequence + 1, payloads[waiting[0]])
                packet = protocol.packet(message)
                if len(packet) > credit and flying:
                    break
                self._sequence = (self._sequence + 1) % SEQUENCE.high
                flying[message[: REQUEST.size]] = _Sent(waiting.popleft(), len(packet))
                credit -= len(packet)
                outgoing += packet
            if outgoing:
                self.transport.write(bytes(outgoing))
                outgoing.clear()

            data = self.transport.read()
            self._heard |= bool(data)
            for message in self._reader.feed(data):
                header = message[: REQUEST.size]
                if header not in flying or len(message) < REPLY.size:
                    continue
                while (oldest := flying.popitem(last=False))[0] != header:
                    credit += oldest[1].size
                    lose(oldest[1])
                credit += oldest[1].size
                reply = Reply(message[REQUEST.size], message[REPLY.size :])
                replies[oldest[1].position] = reply
                stopped |= give_up(reply)
                silences, progress, self._answered = 0, time.monotonic(), True

            if not data or time.monotonic() - progress > NOISE_SECONDS:
                silences += 1
                if silences == self.patience:
                    raise LinkError(self._silence())
                progress = time.monotonic()
                if silences.bit_count() == 1:
                    while flying:
                        lose(flying.popitem(last=False)[1])
                    credit = self.credit
                    outgoing.append(0)
        return replies

    def too_lossy(self) -> LinkError:
        return LinkError(f"too much is lost on the way to {self.transport.name}: check the cable")

    def _silence(self) -> str:
        name = self.transport.name
        if self._answered:
            return f"{name} has stopped answering: check its cable and its power"
        what = "answers, but not in gspped's protocol" if self._heard else "does not answer"
        return f"{name} {what}: it runs another bitstream or none. {advise_build()}"


def advise_build(options: str = "") -> str:
    return f"Run `gspped build --board ulx3s {options}--program`, or the same for your board"
