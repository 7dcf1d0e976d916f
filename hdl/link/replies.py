"""Turns tickets into replies."""

from typing import Any

from amaranth import Cat, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out

from gspped.model import protocol
from gspped.model.check.records import WORD
from gspped.model.descriptor.chain import fingerprint
from gspped.model.descriptor.method import LABEL, ROBUST
from gspped.model.descriptor.stance import STANCE
from gspped.model.protocol import COUNTERS, IDENTITY, Command, ProbeCommand, Status
from gspped.model.verdict import Verdict

from ..config import Config
from ..parts.pipeline import delayed
from ..parts.streams import Stage, assign, fire, handshake, held, queue, shape, sink, source
from .bytes import MESSAGE, serialise
from .commands import MODEL, TICKET

TICKETS = 8
EVENTS = data.StructLayout({"result": 1, "accepted": 1, "label": shape(LABEL), "error": 1})
"""`result` pulses when `accepted` and `label` are new; `error` for a refused or lost request.
An unknown command is no error, since that is how a host finds out what the board can do."""
PROBED = data.StructLayout(
    {"word": shape(WORD), "settings": shape(ROBUST.settings), "stance": shape(STANCE)}
)


class Replies(Stage):
    """`i`: tickets. `results`: from the core. `o`: reply messages.
    `replying`: high from the cycle after a ticket until the last reply has been sent.
    """

    def __init__(self, config: Config) -> None:
        method = config.method
        super().__init__(
            i=sink(TICKET),
            results=sink(method.result),
            template_bytes=sink(MESSAGE),
            model=In(MODEL),
            query=In(shape(method.descriptor)),
            dropped=In(1),
            o=source(MESSAGE),
            replying=Out(1),
            events=Out(EVENTS),
            **{"probed": In(PROBED)} if config.camera else {},
        )
        m = self.m
        # The commands' logic may lie far from here.
        tickets = queue(m, held(m, self.i, 1), TICKETS)
        ticket = Signal(TICKET, reset_less=True)
        result = Signal(shape(method.result), reset_less=True)
        open_tickets, finished = Signal(range(TICKETS + 4)), Signal()
        m.d.sync += [
            open_tickets.eq(open_tickets + fire(self.i) - finished),
            self.replying.eq(fire(self.i) | (open_tickets != 0)),
            finished.eq(0),
        ]

        identity = Signal(shape(IDENTITY))
        m.d.comb += assign(
            identity,
            version=protocol.VERSION,
            method=protocol.METHOD_CODES[method.name],
            fingerprint=fingerprint(method),
            pixels=config.pixels,
            lanes=config.lanes,
            capacity=config.capacity,
            buffer=protocol.BUFFER_BYTES,
            loaded=self.model.loaded,
            count=self.model.count,
            checksum=self.model.checksum,
            references=config.references * method.checked,
        )
        counters, dropped = Signal(shape(COUNTERS)), Signal(shape(protocol.WORD))
        records: dict[Command | ProbeCommand, Any] = {
            Command.IDENTIFY: identity,
            Command.CLASSIFY: Cat(self.model.checksum, result),
            Command.DESCRIBE: self.query,
            Command.COUNTERS: counters,
        }
        if config.camera:
            records |= {
                ProbeCommand.PEEK: self.probed.word,
                ProbeCommand.SETTINGS: self.probed.settings,
                ProbeCommand.MEASURE: Cat(self.query, self.probed.stance),
            }
        ok, start_header, start_payload = Signal(), Signal(), Signal()
        chosen = {command: Signal(name=command.name) for command in [*records, Command.FETCH]}
        m.d.sync += ok.eq(ticket.reply.status == Status.OK)
        m.d.sync += [flag.eq(ok & (ticket.reply.command == c)) for c, flag in chosen.items()]
        m.d.sync += [start_header.eq(0), start_payload.eq(0)]
        has_payload, fetching = delayed(m, Cat(chosen.values()).any()), Signal()

        # Only one source is started at a time, so no state stands between them and `o.ready`.
        header = serialise(m, ticket.reply, start_header)
        payloads = [
            serialise(m, record, start_payload & chosen[c]) for c, record in records.items()
        ]
        template = stream.Signature(MESSAGE).create()
        with m.If(fetching):
            handshake(m, self.template_bytes, template)
        m.d.comb += template.payload.eq(self.template_bytes.payload)
        merged, parts = 0, [header, template, *payloads]
        for part in parts:
            m.d.comb += part.ready.eq(self.o.ready)
            merged |= part.payload.as_value() & part.valid.replicate(MESSAGE.size)
        merged = MESSAGE(merged)
        m.d.comb += [
            self.o.valid.eq(Cat(part.valid for part in parts).any()),
            self.o.payload.data.eq(merged.data),
            self.o.payload.last.eq(merged.last & ~(header.valid & has_payload)),
        ]
        sent = delayed(m, self.o.ready & merged.last)

        events = self.events
        refused = delayed(m, ~ticket.reply.status.matches(Status.OK, Status.UNKNOWN_COMMAND))
        m.d.sync += [events.result.eq(0), events.error.eq(self.dropped)]
        for counter, event in (
            (counters.requests, finished),
            (counters.shapes, events.result),
            (counters.accepted, events.result & events.accepted),
            (dropped, self.dropped),
        ):
            with m.If(event):
                m.d.sync += counter.eq(counter + 1)

        with m.FSM():
            with m.State("idle"):
                m.d.comb += tickets.ready.eq(1)
                # Packets may be dropped while a reply is sent, so it shows a copy of their count.
                m.d.sync += [ticket.eq(tickets.payload), counters.dropped.eq(dropped)]
                with m.If(tickets.valid):
                    m.next = "result"
            with m.State("result"):
                m.d.comb += self.results.ready.eq(ticket.masked)
                m.d.sync += result.eq(self.results.payload)
                with m.If(self.results.valid | ~ticket.masked):
                    m.next = "decide"
            with m.State("decide"):
                m.d.sync += start_header.eq(1)
                m.next = "announce"
            with m.State("announce"):
                m.d.sync += events.error.eq(self.dropped | refused)
                with m.If(chosen[Command.CLASSIFY]):
                    accepted = result.verdict == Verdict.ACCEPTED
                    m.d.sync += assign(events, result=1, accepted=accepted, label=result.label)
                m.next = "header"
            with m.State("header"), m.If(sent):
                m.d.sync += [start_payload.eq(1), fetching.eq(chosen[Command.FETCH])]
                with m.If(has_payload):
                    m.next = "payload"
                with m.Else():
                    m.next = "done"
            with m.State("payload"), m.If(sent):
                m.next = "done"
            with m.State("done"):
                m.d.sync += [finished.eq(1), fetching.eq(0)]
                m.next = "idle"
