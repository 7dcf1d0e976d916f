"""A board, real or simulated, at the other end of a link."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from gspped.model import protocol
from gspped.model.bank import Bank
from gspped.model.camera.roster import Holding
from gspped.model.check.check import Check
from gspped.model.check.records import LABELS, SPOKES, WORD, unpacked_words
from gspped.model.descriptor.chain import fingerprint
from gspped.model.errors import GsppedError
from gspped.model.formats import Array, Record
from gspped.model.frames.formats import Settings
from gspped.model.frames.reports import Reports
from gspped.model.protocol import Command, ProbeCommand, Status
from gspped.model.trained import Model

from . import frame_link
from .camera import Camera, State
from .link import Link, LinkError, Reply, Transport, advise_build

LOADS = 10
"""How often in a row a model may be loaded and lost again, through resets of the board."""


class Board:
    """Gives the answers of one bank, and loads it whenever the board turns out not to have it."""

    def __init__(
        self,
        transport: Transport,
        bank: Bank,
        model_file: str = "MODEL",
        model: Model | None = None,
        *,
        loading: bool = True,
    ) -> None:
        self.link, self.bank, self.model = Link(transport), bank, model
        self._model_file = model_file
        if loading:
            self.load(bank)

    @cached_property
    def camera(self) -> Camera | None:
        return Camera.on(self.link)

    def needed_camera(self) -> Camera:
        if not self.camera:
            raise self._unsuited("has no camera", "--camera ov7670 ")
        return self.camera

    def close(self) -> None:
        self.link.transport.close()

    def identify(self) -> dict[str, int]:
        reply = self.link.ask(Command.IDENTIFY)
        if reply.payload[:1] != bytes([protocol.VERSION]):
            raise self._unsuited("speaks another version of the protocol")
        return _fields(protocol.IDENTITY, self._payload(reply, protocol.IDENTITY))

    def counters(self) -> dict[str, int]:
        reply = self.link.ask(Command.COUNTERS)
        return _fields(protocol.COUNTERS, self._payload(reply, protocol.COUNTERS))

    def load(self, bank: Bank, model: Model | None = None) -> None:
        """Send what the board lacks of a bank: nothing, the appended templates, or all. A camera
        also gets the names of the `model`."""
        self.bank, self.model = bank, model or self.model
        for _ in range(LOADS):
            found = self.check_suits()
            same = bool(found["loaded"]) and found["checksum"] == bank.checksum
            if same and not model:
                return
            done = self._load_camera(found, same) if self.camera else same or self._send(found)
            if done:
                return
        raise LinkError(f"{self.link.transport.name} does not keep the model: check its power")

    def _load_camera(self, found: dict[str, int], same: bool) -> bool:
        camera, roster = self.needed_camera(), self._roster()
        state = camera.idle()
        if self.check_suits() != found:
            return False
        if same and (roster is None or (state.named and (camera.roster() == roster).all())):
            return True
        if state.taught:
            raise LinkError(
                f"{self.link.transport.name} has classes that were taught by its buttons. Run "
                "`gspped fetch -o FILE` to save them, or "
                f"`gspped keep {shlex.quote(self._model_file)} --replace`"
            )
        return (same or self._send(found)) and (roster is None or camera.name(roster))

    def _send(self, found: dict[str, int]) -> bool:
        bank, count = self.bank, found["count"]
        common = replace(bank, templates=bank.templates[:count])
        if not found["loaded"] or found["checksum"] != common.checksum:
            self.link.exchange(Command.POKE, protocol.poke_payloads(bank))
            count = 0
        self.link.exchange(Command.STORE, protocol.store_payloads(bank)[count:])
        return self.link.ask(Command.COMMIT, protocol.commit_payload(bank)).status == Status.OK

    def _roster(self) -> Array | None:
        """A model that does not suit a camera can still use its core, and then shows as numbers."""
        with suppress(GsppedError):
            return Holding.of(self.model, self.bank).roster if self.model else None
        return None

    def holding(self) -> tuple[Holding, State]:
        """All that a camera holds, read back from its memories, and its state at that time."""
        camera, method = self.needed_camera(), self.bank.method
        for _ in range(LOADS):
            state, found = camera.idle(), self.check_suits()
            if not found["loaded"] or not state.named:
                raise LinkError(f"{self.link.transport.name} has no model with names to fetch")
            settings = self._records(ProbeCommand.SETTINGS, [b""], method.settings)
            count = LABELS + SPOKES * int(settings["references"][0])
            words = self._records(ProbeCommand.PEEK, _indices(count), WORD)
            bank = Bank(method, self.templates(), settings, Check(*unpacked_words(words)))
            roster = camera.roster()
            if bank.checksum == found["checksum"] and camera.idle().changes == state.changes:
                return Holding(bank, roster), state
        raise LinkError(f"the model on {self.link.transport.name} keeps changing")

    def templates(self) -> Array:
        """The templates in use, read back from the board's memory."""
        payloads = _indices(self.identify()["count"])
        return self._records(Command.FETCH, payloads, self.bank.method.template)

    def describe(self, masks: Array) -> Array:
        payloads = [protocol.mask_payload(mask) for mask in masks]
        return self._records(Command.DESCRIBE, payloads, self.bank.method.descriptor)

    def classify(self, masks: Array) -> Array:
        record = protocol.answer_record(self.bank.method)
        checksum = self.bank.checksum.to_bytes(protocol.CRC_BYTES, "little")

        def other_model(reply: Reply) -> bool:
            return reply.status == Status.NO_MODEL or (
                reply.status == Status.OK and not reply.payload.startswith(checksum)
            )

        payloads = [protocol.mask_payload(mask) for mask in masks]
        answers: dict[int, bytes] = {}
        fruitless = 0
        while missing := [k for k in range(len(masks)) if k not in answers]:
            if fruitless == LOADS:
                raise self._keeps_resetting()
            replies = self.link.exchange(
                Command.CLASSIFY, [payloads[k] for k in missing], other_model
            )
            good = {k: reply for k, reply in replies.items() if not other_model(reply)}
            answers |= {missing[k]: self._payload(reply, record) for k, reply in good.items()}
            fruitless = 0 if good else fruitless + 1
            if len(good) < len(missing):
                self.load(self.bank)
        found = record.unpack(b"".join(answers[k] for k in range(len(masks))))
        result = self.bank.method.result
        return result(**{name: found[name] for name in result.fields})

    def reports(self, pixels: Array, settings: Settings, grid: Array | None = None) -> Reports:
        if settings.endless:
            raise GsppedError("the link carries single frames, and no endless picture")
        for _ in range(LOADS):
            try:
                reports = frame_link.send(self.link, self.bank, pixels, settings, grid)
            except frame_link.NoFrontEnd:
                raise self._unsuited("does not take whole frames", "--frames ") from None
            if reports is not None:
                return reports
            self.load(self.bank)
        raise self._keeps_resetting()

    def _keeps_resetting(self) -> LinkError:
        return LinkError(f"{self.link.transport.name} keeps resetting: check its power")

    def _records(self, command: int, payloads: Sequence[bytes], record: Record) -> Array:
        replies = self.link.exchange(command, payloads)
        return record.unpack(b"".join(self._payload(replies[k], record) for k in sorted(replies)))

    def _payload(self, reply: Reply, record: Record) -> bytes:
        if reply.status != Status.OK or len(reply.payload) != record.size:
            raise LinkError(
                f"{self.link.transport.name} refused a request with status {reply.status}"
            )
        return reply.payload

    def check_suits(self) -> dict[str, int]:
        """Raises unless the bitstream can take the bank. Gives its identity."""
        method, found = self.bank.method, self.identify()
        self.link.credit = found["buffer"]
        if found["method"] != protocol.METHOD_CODES[method.name]:
            raise self._unsuited(f"was not built for the {method.name} method")
        if found["fingerprint"] != fingerprint(method):
            raise self._unsuited("was built by a release with another descriptor")
        for what, room, count in (
            ("templates", found["capacity"], len(self.bank.templates)),
            ("references", found["references"], len(self.bank.check.references)),
        ):
            if room < count:
                raise self._unsuited(f"holds {room} {what}, but the model has {count}")
        return found

    def _unsuited(self, reason: str, options: str = "") -> LinkError:
        advice = advise_build(f"{options}--model {shlex.quote(self._model_file)} ")
        return LinkError(f"the bitstream on {self.link.transport.name} {reason}. {advice}")


def _indices(count: int) -> list[bytes]:
    return list(map(bytes, protocol.FETCH.pack(protocol.FETCH(index=np.arange(count)))))


def _fields(record: Record, payload: bytes) -> dict[str, int]:
    return dict(zip(record.fields, record.unpack(payload)[0].item(), strict=True))
