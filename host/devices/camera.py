"""What a host can ask of a board with a camera."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gspped.model.camera.roster import CARD, CLASSES, ENTRY, PAGE
from gspped.model.camera.states import Condition, Storage
from gspped.model.descriptor.method import ROBUST
from gspped.model.formats import Array
from gspped.model.frames.reports import Reports, report_size
from gspped.model.protocol import CAMERA, WORD, CameraCommand, Status, word

from .link import Link, LinkError, Reply

PAGES = ENTRY.itemsize // PAGE
POLL_SECONDS, POLLS = 0.005, 6000
"""A save takes a few seconds at most, but a lesson lasts as long as its button is held."""


class State(NamedTuple):
    """See the protocol's CAMERA."""

    changes: int
    sighted: int
    condition: int
    storage: int
    busy: int
    taught: int
    named: int


class Camera:
    def __init__(self, link: Link) -> None:
        self.link = link

    @classmethod
    def on(cls, link: Link) -> Camera | None:
        known = link.ask(CameraCommand.STATE, word(0)).status != Status.UNKNOWN_COMMAND
        return cls(link) if known else None

    def state(self) -> State:
        return _state(self._ask(CameraCommand.STATE))

    def idle(self) -> State:
        """Wait until it has done with its buttons and its flash."""
        for _ in range(POLLS):
            if not (state := self.state()).busy:
                return state
            time.sleep(POLL_SECONDS)
        raise LinkError(f"{self.link.transport.name} is being taught: try again after the lesson")

    def roster(self) -> Array:
        """Of a class that is not live, only its CARD."""
        pages = np.zeros((CLASSES, PAGES, PAGE), np.uint8)
        pages[:, 0] = self._read(range(0, CLASSES * PAGES, PAGES))
        live = pages[:, 0, 0] != 0
        pages[live, 1:] = self._read(_pages(live)[:, 1:].ravel()).reshape(-1, PAGES - 1, PAGE)
        pages[~live, 0, CARD:] = 0
        return pages.reshape(CLASSES, -1).view(ENTRY)[:, 0]

    def name(self, roster: Array) -> bool:
        """Give it the roster of the model that it has just been given. False if it refuses."""
        pages = np.frombuffer(roster.tobytes(), np.uint8).reshape(-1, PAGE)
        numbers = np.union1d(range(0, len(pages), PAGES), _pages(roster["live"])).tolist()
        payloads = [word(number) + pages[number].tobytes() for number in numbers]
        replies = self.link.exchange(CameraCommand.WRITE, payloads).values()
        whole = all(reply.status == Status.OK for reply in replies)
        return whole and self._ask(CameraCommand.ADOPT).status == Status.OK

    def release(self, state: State) -> bool:
        """Let a host replace the taught classes, unless the model has changed since that state."""
        return self._ask(CameraCommand.RELEASE, state.changes).status == Status.OK

    def keep(self) -> Storage:
        """Save the model in use in the flash."""
        self._ask(CameraCommand.KEEP)
        return Storage(self.idle().storage)

    def watch(self) -> Iterator[Reports | Condition | None]:
        """Each whole frame from now on, for as long as the model stays the same. In between comes
        the condition whenever there is nothing to report, and None where frames were lost."""
        first, size = self.state(), report_size(ROBUST)
        cursor, frame, whole = first.sighted, bytearray(), False
        while True:
            reply = self._ask(CameraCommand.SIGHTINGS, cursor)
            state, data = _state(reply), reply.payload[CAMERA.size :]
            if state.changes != first.changes:
                raise LinkError(
                    f"the model on {self.link.transport.name} has been changed, by its buttons or "
                    "by a power cut. Run `gspped fetch` to get the one that it has now"
                )
            if reply.status != Status.OK:
                cursor, whole = state.sighted, False
                yield None
            elif not data:
                whole &= state.condition == Condition.WATCHING
                yield Condition(state.condition)
                time.sleep(POLL_SECONDS)
            cursor = cursor + len(data) & WORD.high
            for start in range(0, len(data), size):
                frame += data[start : start + size]
                if data[start] & 1:
                    if whole:
                        yield Reports.unpack(ROBUST, bytes(frame))
                    frame, whole = bytearray(), True

    def _read(self, numbers: Sequence[int] | Array) -> Array:
        replies = self.link.exchange(CameraCommand.READ, [word(int(each)) for each in numbers])
        data = b"".join(replies[k].payload[CAMERA.size :] for k in range(len(numbers)))
        return np.frombuffer(data, np.uint8).reshape(len(numbers), PAGE)

    def _ask(self, command: CameraCommand, number: int = 0) -> Reply:
        return self.link.ask(command, word(number))


def _pages(live: Array) -> Array:
    """The numbers of the pages of those classes, one row for each."""
    return np.flatnonzero(live)[:, None] * PAGES + np.arange(PAGES)


def _state(reply: Reply) -> State:
    return State(*CAMERA.unpack(reply.payload[: CAMERA.size])[0].item())
