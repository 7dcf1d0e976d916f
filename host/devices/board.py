"""A board, real or simulated, at the other end of a link."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gspped.model import protocol
from gspped.model.bank import Bank
from gspped.model.descriptor.chain import fingerprint
from gspped.model.errors import GsppedError
from gspped.model.formats import Array, Record
from gspped.model.frames.formats import Settings
from gspped.model.frames.reports import Reports
from gspped.model.protocol import Command, Status

from . import frame_link
from .link import Link, LinkError, Reply, Transport, advise_build

LOADS = 10
"""How often in a row a model may be loaded and lost again, through resets of the board."""


class Board:
    """Gives the answers of one bank, and loads it whenever the board turns out not to have it."""

    def __init__(self, transport: Transport, bank: Bank, model_file: str = "MODEL") -> None:
        self.link = Link(transport)
        self._model_file = model_file
        self.load(bank)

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

    def load(self, bank: Bank) -> None:
        """Send what the board lacks of a bank: nothing, the appended templates, or all."""
        self.bank = bank
        for _ in range(LOADS):
            found = self.identify()
            self._check_suits(found)
            self.link.credit = found["buffer"]
            common = replace(bank, templates=bank.templates[: found["count"]])
            if found["loaded"] and found["checksum"] == bank.checksum:
                return
            if not found["loaded"] or found["checksum"] != common.checksum:
                self.link.exchange(Command.POKE, protocol.poke_payloads(bank))
                found["count"] = 0
            self.link.exchange(Command.STORE, protocol.store_payloads(bank)[found["count"] :])
            if self.link.ask(Command.COMMIT, protocol.commit_payload(bank)).status == Status.OK:
                return
        raise LinkError(f"{self.link.transport.name} does not keep the model: check its power")

    def templates(self) -> Array:
        """The templates in use, read back from the board's memory."""
        indices = protocol.FETCH(index=np.arange(self.identify()["count"]))
        payloads = list(map(bytes, protocol.FETCH.pack(indices)))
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

    def _records(self, command: Command, payloads: Sequence[bytes], record: Record) -> Array:
        replies = self.link.exchange(command, payloads)
        return record.unpack(b"".join(self._payload(replies[k], record) for k in sorted(replies)))

    def _payload(self, reply: Reply, record: Record) -> bytes:
        if reply.status != Status.OK or len(reply.payload) != record.size:
            raise LinkError(
                f"{self.link.transport.name} refused a request with status {reply.status}"
            )
        return reply.payload

    def _check_suits(self, found: dict[str, int]) -> None:
        method = self.bank.method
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

    def _unsuited(self, reason: str, options: str = "") -> LinkError:
        advice = advise_build(f"{options}--model {shlex.quote(self._model_file)} ")
        return LinkError(f"the bitstream on {self.link.transport.name} {reason}. {advice}")


def _fields(record: Record, payload: bytes) -> dict[str, int]:
    return dict(zip(record.fields, record.unpack(payload)[0].item(), strict=True))
