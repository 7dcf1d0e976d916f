"""Carries out requests, in order, and leaves a ticket for each reply."""

from itertools import pairwise

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model import protocol
from gspped.model.check.records import ADDRESS, LABELS, SPOKES
from gspped.model.descriptor.method import INDEX
from gspped.model.protocol import REPLY, REQUEST, WORD, Command, ProbeCommand, Status

from ..bank.templates import access_ports
from ..check.references import word_ports
from ..config import Config
from ..loader import Loader, Order
from ..parts.pipeline import delayed, first_that_applies
from ..parts.streams import (
    Stage,
    assign,
    connect,
    fire,
    held,
    registered,
    regroup,
    shape,
    sink,
    source,
)
from .bytes import MESSAGE, crc32, serialise
from .masks import MaskDecoder

TICKET = data.StructLayout({"reply": shape(REPLY), "masked": 1})
"""`masked`: a mask went into the core for this request, so a result will come out."""
_HEAD = data.StructLayout({"number": shape(INDEX), "checksum": shape(WORD)})
MODEL = data.StructLayout({"loaded": 1, "count": shape(INDEX), "checksum": shape(WORD)})
_LIKE = {Command.DESCRIBE: ProbeCommand.MEASURE, Command.COMMIT: ProbeCommand.SEAL}


class Commands(Stage):
    """`i`: requests. `masks`: words for the core. `o`: a TICKET for each request.
    `replying`: high while a ticket has not been answered in full. STORE, POKE and COMMIT go to the
    `loader`, and `fetch`, `fetched`, `peek` and `peeked` to the core.

    CLASSIFY requests overlap. Every other request waits until all before it are answered, and
    holds back those after it, so its reply may read `model`, `template` and the core at leisure.
    With a camera, `word` is what the last PEEK found.
    """

    def __init__(self, config: Config, loader: Loader) -> None:
        method = config.method
        ports = access_ports(method) | word_ports()
        access = {name: ports[name].flip() for name in ("fetch", "fetched", "peek", "peeked")}
        super().__init__(
            i=sink(MESSAGE),
            masks=source(config.pixels),
            o=source(TICKET),
            replying=In(1),
            model=Out(MODEL),
            idle=Out(1),
            template_bytes=source(MESSAGE),
            **access,
        )
        m, order = self.m, loader.order
        m.submodules.decoder = decoder = MaskDecoder()
        connect(m, regroup(m, registered(m, decoder.o), config.pixels), self.masks)
        payloads = sink(MESSAGE).signature.flip().create()
        # The decoder's `ready` comes late, and this way it goes to one register alone.
        connect(m, held(m, payloads, 1), decoder.i)

        records = {
            Command.STORE: protocol.store_record(method),
            Command.COMMIT: protocol.commit_record(method),
            Command.FETCH: protocol.FETCH,
            Command.POKE: protocol.POKE,
        }
        sizes: dict[int, int] = {Command.IDENTIFY: 0, Command.COUNTERS: 0}
        sizes |= {command: record.size for command, record in records.items()}
        # The first three payloads begin with an index or a count, and COMMIT's goes on with its
        # checksum. The record at their end stays in the loader.
        head, checksum = Signal(_HEAD, reset_less=True), Signal(shape(WORD))
        length = Signal(range(protocol.BUFFER_BYTES + 1))
        header = Signal(shape(REQUEST), reset_less=True)
        ticket, ended = self.o.payload, Signal()
        status = ticket.reply.status
        m.d.comb += assign(ticket.reply, command=header.command, sequence=header.sequence)

        is_: dict[int, Value] = {
            command: delayed(m, header.command == command) for command in Command
        }
        if not method.checked:
            is_[Command.POKE] = Const(0)
        if config.camera:
            is_ |= {command: delayed(m, header.command == command) for command in ProbeCommand}
            sizes |= {ProbeCommand.PEEK: protocol.FETCH.size, ProbeCommand.SETTINGS: 0}
            # These differ from the usual ones only at their end.
            for usual, other in _LIKE.items():
                is_[usual] = delayed(m, header.command.matches(usual, other))
        known = delayed(m, Cat(is_.values()).any())
        right_length = delayed(m, Cat(is_[c] & (length == n) for c, n in sizes.items()).any())
        beyond = delayed(m, is_[Command.FETCH] & delayed(m, head.number >= config.capacity))
        if config.camera:
            words = LABELS + config.references * SPOKES
            beyond |= delayed(m, is_[ProbeCommand.PEEK] & delayed(m, head.number >= words))
        refusals = {
            Status.UNKNOWN_COMMAND: ~known,
            Status.NO_MODEL: is_[Command.CLASSIFY] & ~self.model.loaded,
            Status.BAD_LENGTH: ~right_length,
            Status.BAD_INDEX: beyond,
        }
        refused = delayed(m, Cat(refusals.values()).any())

        m.d.comb += assign(self.model, loaded=loader.loaded, count=loader.count, checksum=checksum)
        m.d.comb += order.payload.number.eq(head.number)
        index = self.fetch.payload
        scanned = delayed(m, index == self.model.count)
        address = self.peek.payload
        if method.checked:
            peeked_all = delayed(
                m, address[SPOKES.bit_length() - 1 :] == loader.settings.references
            )

        # COMMIT checks the settings, the words and the templates as they really are in the core.
        start_settings, fetching = Signal(), Signal()
        settings_bytes = serialise(m, loader.settings, start_settings)
        template_bytes = serialise(m, self.fetched.payload, self.fetched.valid & fetching)
        with m.If(self.fetched.valid):
            m.d.sync += fetching.eq(0)
        peeking = Signal()
        word_bytes = serialise(m, self.peeked.payload, self.peeked.valid & peeking)
        with m.If(self.peeked.valid):
            m.d.sync += peeking.eq(0)
        check = crc32(m, start_settings)
        scanning = is_[Command.COMMIT]
        m.d.comb += [
            settings_bytes.ready.eq(1),
            word_bytes.ready.eq(1),
            template_bytes.ready.eq(scanning | self.template_bytes.ready),
            self.template_bytes.valid.eq(template_bytes.valid & ~scanning),
            self.template_bytes.payload.eq(template_bytes.payload),
        ]
        m.d.sync += [
            check.valid.eq(
                settings_bytes.valid | word_bytes.valid | template_bytes.valid & scanning
            ),
            check.data.eq(
                Mux(
                    settings_bytes.valid,
                    settings_bytes.payload.data,
                    Mux(word_bytes.valid, word_bytes.payload.data, template_bytes.payload.data),
                )
            ),
            self.fetched.ready.eq(fire(template_bytes) & template_bytes.payload.last),
            self.peeked.ready.eq(word_bytes.valid & word_bytes.payload.last),
            start_settings.eq(0),
        ]
        with m.If(fire(self.fetch)):
            m.d.sync += [self.fetch.valid.eq(0), index.eq(index + 1)]
        matches = delayed(m, check.crc == self.model.checksum)
        if config.camera:
            # Until the commit, the model is not in use and its checksum means nothing.
            with m.If(delayed(m, is_[ProbeCommand.SEAL] & ~loader.loaded)):
                m.d.sync += checksum.eq(check.crc)
            matches |= is_[ProbeCommand.SEAL]

        def pause(name: str, cycles: int, then: str) -> None:
            """States that let the registered flags catch up."""
            names = [name, *(f"{name} {k}" for k in range(1, cycles)), then]
            for this, following in pairwise(names):
                with m.State(this):
                    m.next = following

        # The replies may lie far from here, so each of their signals goes to one register alone.
        may_go_on = is_[Command.CLASSIFY] | ~delayed(m, self.replying)
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(fire(self.i)):
            m.d.sync += ended.eq(self.i.payload.last)
        with m.FSM() as fsm:
            for position in range(REQUEST.size):
                with m.State(f"header {position}"):
                    m.d.comb += self.i.ready.eq(1)
                    m.d.sync += header.as_value().word_select(position, 8).eq(self.i.payload.data)
                    m.d.sync += [status.eq(Status.OK), ticket.masked.eq(0)]
                    with m.If(self.i.valid):
                        m.next = (
                            f"header {position + 1}" if position < REQUEST.size - 1 else "queue"
                        )
            with m.State("queue"):
                with m.If(may_go_on):
                    with m.If(
                        ~ended & (is_[Command.DESCRIBE] | is_[Command.CLASSIFY] & self.model.loaded)
                    ):
                        m.next = "mask"
                    with m.Else():
                        m.next = "argument"

            with m.State("mask"):
                connect(m, self.i, payloads)
                with m.If(fire(self.i) & self.i.payload.last):
                    m.next = "decode"
            with m.State("decode"):
                m.d.comb += decoder.bad.ready.eq(1)
                m.d.sync += ticket.masked.eq(1)
                m.d.sync += status.eq(Mux(decoder.bad.payload, Status.BAD_MASK, Status.OK))
                with m.If(decoder.bad.valid):
                    m.next = "reply"

            with m.State("argument"):
                m.d.comb += self.i.ready.eq(~ended)
                with m.If(ended):
                    m.next = "check"
            pause("check", 2, "judge")
            with m.State("judge"):
                m.d.sync += status.eq(first_that_applies(refusals, Status.OK))
                m.next = "execute"
            with m.State("execute"):
                orders = {Order.SETTINGS: scanning, Order.WORD: is_[Command.POKE]}
                m.d.sync += order.payload.kind.eq(first_that_applies(orders, Order.TEMPLATE))
                with m.If(refused):
                    m.next = "reply"
                with m.Elif(is_[Command.STORE] | is_[Command.POKE] | is_[Command.COMMIT]):
                    m.next = "load"
                with m.Elif(is_[Command.FETCH]):
                    m.next = "fetch"
                if config.camera:
                    with m.Elif(is_[ProbeCommand.PEEK]):
                        m.d.sync += address.eq(head.number + ADDRESS.low)
                        m.next = "peek"
                with m.Else():
                    m.next = "reply"
            with m.State("load"):
                m.d.comb += order.valid.eq(1)
                with m.If(order.ready):
                    m.next = "loaded"
            with m.State("loaded"):
                m.d.sync += status.eq(Mux(loader.refused, Status.BAD_INDEX, Status.OK))
                with m.If(scanning & ~loader.refused):
                    m.next = "begin scan"
                with m.Else():
                    m.next = "reply"
            with m.State("fetch"):
                m.d.sync += [index.eq(head.number), self.fetch.valid.eq(1), fetching.eq(1)]
                m.next = "reply"
            if config.camera:
                self.word = Signal.like(self.peeked.payload, reset_less=True)
                with m.State("peek"):
                    m.d.comb += self.peek.valid.eq(1)
                    m.d.sync += peeking.eq(1)
                    m.next = "peeked"
                with m.State("peeked"):
                    m.d.sync += self.word.eq(self.peeked.payload)
                    with m.If(self.peeked.ready):
                        m.next = "reply"

            with m.State("begin scan"):
                m.d.sync += [checksum.eq(head.checksum), order.payload.kind.eq(Order.COMMIT)]
                m.d.sync += [index.eq(0), address.eq(ADDRESS.low), start_settings.eq(1)]
                m.next = "scan settings"
            with m.State("scan settings"), m.If(settings_bytes.valid & settings_bytes.payload.last):
                m.next = "scan words" if method.checked else "settle"
            if method.checked:
                with m.State("scan words"):
                    with m.If(peeked_all):
                        m.next = "settle"
                    with m.Else():
                        m.d.comb += self.peek.valid.eq(1)
                        m.d.sync += [address.eq(address + 1), peeking.eq(1)]
                        m.next = "scan word"
                with m.State("scan word"), m.If(self.peeked.ready):
                    m.next = "scan words"
            pause("settle", 2, "scan")
            with m.State("scan"):
                with m.If(scanned & matches):
                    m.next = "commit"
                with m.Elif(scanned):
                    m.d.sync += status.eq(Status.BAD_CHECKSUM)
                    m.next = "reply"
                with m.Else():
                    m.d.sync += [self.fetch.valid.eq(1), fetching.eq(1)]
                    m.next = "scan template"
            with m.State("scan template"), m.If(~self.fetch.valid):
                m.next = "settle"
            with m.State("commit"):
                m.d.comb += order.valid.eq(1)
                with m.If(order.ready):
                    m.next = "reply"

            with m.State("reply"):
                m.d.sync += self.o.valid.eq(1)
                m.next = "replied"
            with m.State("replied"), m.If(~self.o.valid):
                m.next = "hold"
            with m.State("hold"), m.If(may_go_on):
                m.next = "header 0"

        taken, byte = delayed(m, fsm.ongoing("argument") & fire(self.i), self.i.payload.data)
        m.d.comb += [loader.record.valid.eq(taken), loader.record.payload.eq(byte)]
        # The place in `head` of the next byte, one-hot, and none once it is full.
        place = Signal(_HEAD.size // 8, reset_less=True)
        with m.If(fsm.ongoing("queue")):
            m.d.sync += [place.eq(1), length.eq(0)]
        with m.Elif(taken):
            m.d.sync += [place.eq(place << 1), length.eq(length + 1)]
        for position, chosen in enumerate(place):
            with m.If(chosen):
                m.d.sync += head.as_value().word_select(position, 8).eq(byte)
        m.d.comb += self.idle.eq(fsm.ongoing("header 0"))
