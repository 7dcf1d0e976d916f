"""The core behind the protocol: bytes in, bytes out."""

from dataclasses import dataclass

from amaranth import Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import Out

from gspped.model import protocol
from gspped.model.bank import Bank

from ..config import Config
from ..core import Core
from ..streams import Stage, Stream, assign, connect, registered, sink, source
from ..templates import BLOCK_DEPTH
from .bytes import MESSAGE
from .commands import Commands
from .framing import Receiver, Transmitter
from .replies import EVENTS, Replies


@dataclass(frozen=True)
class Contents:
    """What the memories hold at power-up: packed templates, and the request that commits them."""

    templates: tuple[int, ...] = ()
    boot: bytes = b""

    @classmethod
    def of(cls, bank: Bank) -> "Contents":
        boot = protocol.request(
            protocol.Command.COMMIT, protocol.BOOT_SEQUENCE, protocol.commit_payload(bank)
        )
        return cls(tuple(bank.method.template.integers(bank.templates)), boot)

    @property
    def boot_memory(self) -> list[int]:
        return list(self.boot.ljust(BLOCK_DEPTH, b"\0"))


class Endpoint(Stage):
    """`i`: bytes from the host; always ready. `o`: bytes to the host.
    `loaded`: a checked model is in use. `events`: see EVENTS. `busy`: a request is in hand.

    After a reset it carries out the boot request. That checks the template memory against the
    checksum, so templates that a host has since overwritten are never taken for the built-in model.
    """

    def __init__(self, config: Config, contents: Contents | None = None) -> None:
        super().__init__(i=sink(8), o=source(8), loaded=Out(1), events=Out(EVENTS), busy=Out(1))
        m = self.m
        m.submodules.receiver = receiver = Receiver()
        m.submodules.commands = commands = Commands(config)
        m.submodules.core = self.core = core = Core(config, contents.templates if contents else ())
        m.submodules.replies = replies = Replies(config)
        # No reply is longer than the one with a template.
        m.submodules.transmitter = transmitter = Transmitter(
            protocol.REPLY.size + config.method.template.size
        )

        connect(m, self.i, receiver.i)
        connect(
            m,
            self._after_boot(config, contents, receiver.o) if contents else receiver.o,
            commands.i,
        )
        connect(m, commands.masks, core.i)
        connect(m, core.o, replies.results)
        connect(m, commands.o, replies.i)
        connect(m, registered(m, commands.template_bytes), replies.template_bytes)
        connect(m, registered(m, replies.o), transmitter.i)
        connect(m, transmitter.o, self.o)
        for port in "store", "fetch", "fetched":
            wiring.connect(m, getattr(commands, port), getattr(core, port))
        m.d.comb += [
            core.settings.eq(commands.settings),
            core.count.eq(commands.count),
            commands.replying.eq(replies.replying),
            replies.model.eq(commands.model),
            replies.query.eq(core.query),
            replies.dropped.eq(receiver.dropped),
            self.loaded.eq(commands.model.loaded),
            self.events.eq(replies.events),
            self.busy.eq(~commands.idle | replies.replying | self.o.valid),
        ]

    def _after_boot(self, config: Config, contents: Contents, requests: Stream) -> Stream:
        """The boot request, and then the host's."""
        m = self.m
        length = protocol.REQUEST.size + protocol.commit_record(config.method).size
        # A block memory, so that another model can be patched into the routed design.
        m.submodules.boot = rom = memory.Memory(
            shape=8, depth=BLOCK_DEPTH, init=contents.boot_memory, attrs={"rom_style": "block"}
        )
        read, byte, last = rom.read_port(), Signal(8), Signal()
        joined = stream.Signature(MESSAGE).create()
        m.d.sync += [byte.eq(read.data), last.eq(read.addr == length - 1)]
        with m.FSM():
            with m.State("address"):
                m.next = "read"
            with m.State("read"):
                m.next = "send"
            with m.State("send"):
                m.d.comb += [joined.valid.eq(1), *assign(joined.payload, data=byte, last=last)]
                with m.If(joined.ready & last):
                    m.next = "host"
                with m.Elif(joined.ready):
                    m.d.sync += read.addr.eq(read.addr + 1)
                    m.next = "address"
            with m.State("host"):
                connect(m, requests, joined)
        return registered(m, joined)
