"""Carries out requests, in order, and leaves a ticket for each reply."""

from itertools import pairwise

from amaranth import Cat, Mux, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model import protocol
from gspped.model.descriptor.method import INDEX
from gspped.model.protocol import REPLY, REQUEST, WORD, Command, Status

from ..bank.bank import control_ports
from ..config import Config
from ..parts.pipeline import first_that_applies
from ..parts.streams import Stage, assign, connect, fire, registered, regroup, shape, sink, source
from .bytes import CRC, MESSAGE, serialise
from .masks import MaskDecoder

TICKET = data.StructLayout({"reply": shape(REPLY), "masked": 1})
"""`masked`: a mask went into the core for this request, so a result will come out."""
MODEL = data.StructLayout({"loaded": 1, "count": shape(INDEX), "checksum": shape(WORD)})


class Commands(Stage):
    """`i`: requests. `masks`: words for the core. `o`: a TICKET for each request.
    `replying`: high while a ticket has not been answered in full.

    CLASSIFY requests overlap. Every other request waits until all before it are answered, and
    holds back those after it, so its reply may read `model`, `template` and the core at leisure.
    """

    def __init__(self, config: Config) -> None:
        method = config.method
        controls = {name: port.flip() for name, port in control_ports(method).items()}
        del controls["query"]
        super().__init__(
            i=sink(MESSAGE),
            masks=source(config.pixels),
            o=source(TICKET),
            replying=In(1),
            model=Out(MODEL),
            idle=Out(1),
            template_bytes=source(MESSAGE),
            **controls,
        )
        m = self.m
        m.submodules.decoder = decoder = MaskDecoder()
        connect(m, regroup(m, registered(m, decoder.o), config.pixels), self.masks)
        payloads = sink(MESSAGE).signature.flip().create()
        connect(m, registered(m, payloads), decoder.i)

        records = {
            Command.STORE: protocol.store_record(method),
            Command.COMMIT: protocol.commit_record(method),
            Command.FETCH: protocol.FETCH,
        }
        sizes = {Command.IDENTIFY: 0, Command.COUNTERS: 0}
        sizes |= {command: record.size for command, record in records.items()}
        # Bytes enter at the top, so a short payload ends up there.
        argument = Signal(8 * max(sizes.values()), reset_less=True)
        store, commit, fetch = (
            shape(record)(argument[-8 * record.size :][: record.bits])
            for record in records.values()
        )
        length = Signal(range(protocol.BUFFER_BYTES + 1))
        header = Signal(shape(REQUEST), reset_less=True)
        ticket, ended = self.o.payload, Signal()
        status = ticket.reply.status
        m.d.comb += assign(ticket.reply, command=header.command, sequence=header.sequence)

        def registered_flag(condition: object) -> Signal:
            flag = Signal(reset_less=True)
            m.d.sync += flag.eq(condition)
            return flag

        is_ = {command: registered_flag(header.command == command) for command in Command}
        known = registered_flag(Cat(is_.values()).any())
        right_length = registered_flag(Cat(is_[c] & (length == n) for c, n in sizes.items()).any())
        beyond = registered_flag(
            is_[Command.STORE] & registered_flag(store.index >= config.capacity)
            | is_[Command.FETCH] & registered_flag(fetch.index >= config.capacity)
            | is_[Command.COMMIT] & registered_flag(commit.count > config.capacity)
        )
        refusals = {
            Status.UNKNOWN_COMMAND: ~known,
            Status.NO_MODEL: is_[Command.CLASSIFY] & ~self.model.loaded,
            Status.BAD_LENGTH: ~right_length,
            Status.BAD_INDEX: beyond,
        }
        refused = registered_flag(Cat(refusals.values()).any())
        in_use = registered_flag(store.index < self.model.count)

        m.d.comb += self.count.eq(self.model.count)
        m.d.comb += self.store.payload.eq(store.as_value())
        index = self.fetch.payload
        scanned = registered_flag(index == self.model.count)

        # COMMIT checks the settings and the templates as they really are in the core.
        start_settings, fetching = Signal(), Signal()
        settings_bytes = serialise(m, self.settings, start_settings)
        template_bytes = serialise(m, self.fetched.payload, self.fetched.valid & fetching)
        with m.If(self.fetched.valid):
            m.d.sync += fetching.eq(0)
        m.submodules.crc = check = CRC.create()
        scanning = is_[Command.COMMIT]
        m.d.comb += [
            settings_bytes.ready.eq(1),
            template_bytes.ready.eq(scanning | self.template_bytes.ready),
            self.template_bytes.valid.eq(template_bytes.valid & ~scanning),
            self.template_bytes.payload.eq(template_bytes.payload),
            check.start.eq(start_settings),
        ]
        m.d.sync += [
            check.valid.eq(settings_bytes.valid | template_bytes.valid & scanning),
            check.data.eq(
                Mux(settings_bytes.valid, settings_bytes.payload.data, template_bytes.payload.data)
            ),
            self.fetched.ready.eq(fire(template_bytes) & template_bytes.payload.last),
            start_settings.eq(0),
        ]
        with m.If(fire(self.fetch)):
            m.d.sync += [self.fetch.valid.eq(0), index.eq(index + 1)]
        matches = registered_flag(check.crc == self.model.checksum)

        def pause(name: str, cycles: int, then: str) -> None:
            """States that let the registered flags catch up."""
            names = [name, *(f"{name} {k}" for k in range(1, cycles)), then]
            for this, following in pairwise(names):
                with m.State(this):
                    m.next = following

        with m.If(fire(self.i)):
            m.d.sync += ended.eq(self.i.payload.last)
        with m.FSM() as fsm:
            for position in range(REQUEST.size):
                with m.State(f"header {position}"):
                    m.d.comb += self.i.ready.eq(1)
                    m.d.sync += header.as_value().word_select(position, 8).eq(self.i.payload.data)
                    m.d.sync += [length.eq(0), status.eq(Status.OK), ticket.masked.eq(0)]
                    with m.If(self.i.valid):
                        m.next = (
                            f"header {position + 1}" if position < REQUEST.size - 1 else "queue"
                        )
            with m.State("queue"):
                with m.If(is_[Command.CLASSIFY] | ~self.replying):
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
                with m.If(refused):
                    m.next = "reply"
                with m.Elif(is_[Command.STORE]):
                    m.next = "store"
                with m.Elif(is_[Command.FETCH]):
                    m.next = "fetch"
                with m.Elif(is_[Command.COMMIT]):
                    m.next = "commit"
                with m.Else():
                    m.next = "reply"
            with m.State("store"):
                m.d.comb += self.store.valid.eq(1)
                m.d.sync += self.model.loaded.eq(self.model.loaded & ~in_use)
                with m.If(self.store.ready):
                    m.next = "reply"
            with m.State("fetch"):
                m.d.sync += [index.eq(fetch.index), self.fetch.valid.eq(1), fetching.eq(1)]
                m.next = "reply"

            with m.State("commit"):
                m.d.sync += assign(
                    self.model, loaded=0, count=commit.count, checksum=commit.checksum
                )
                m.d.sync += assign(
                    self.settings, **{name: commit[name] for name in method.settings.fields}
                )
                m.d.sync += [index.eq(0), start_settings.eq(1)]
                m.next = "scan settings"
            with m.State("scan settings"), m.If(settings_bytes.valid & settings_bytes.payload.last):
                m.next = "settle"
            pause("settle", 2, "scan")
            with m.State("scan"):
                with m.If(scanned):
                    m.d.sync += self.model.loaded.eq(matches)
                    m.d.sync += status.eq(Mux(matches, Status.OK, Status.BAD_CHECKSUM))
                    m.next = "reply"
                with m.Else():
                    m.d.sync += [self.fetch.valid.eq(1), fetching.eq(1)]
                    m.next = "scan template"
            with m.State("scan template"), m.If(~self.fetch.valid):
                m.next = "settle"

            with m.State("reply"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "replied"
            pause("replied", 2, "hold")
            with m.State("hold"), m.If(is_[Command.CLASSIFY] | ~self.replying):
                m.next = "header 0"

        # One cycle behind the stream, so that this wide register's enable comes from a register.
        shifting = registered_flag(fsm.ongoing("argument") & fire(self.i))
        byte = Signal(8, reset_less=True)
        m.d.sync += byte.eq(self.i.payload.data)
        with m.If(shifting):
            m.d.sync += [argument.eq(Cat(argument[8:], byte)), length.eq(length + 1)]
        m.d.comb += self.idle.eq(fsm.ongoing("header 0"))
