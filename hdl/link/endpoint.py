"""The core behind the protocol: bytes in, bytes out."""

from dataclasses import dataclass

from amaranth import Signal, Value
from amaranth.lib import memory, stream
from amaranth.lib.wiring import In, Out

from gspped.model import protocol
from gspped.model.bank import Bank

from ..bank.templates import BLOCK_DEPTH
from ..config import Config
from ..core import Core, Packed
from ..loader import Loader
from ..parts.streams import Stage, Stream, assign, connect, forward, registered, sink, source
from .arbiter import camera_ports
from .bytes import MESSAGE
from .commands import Commands
from .frames import FrameCommands
from .packets import Receiver, Transmitter
from .replies import EVENTS, Replies


@dataclass(frozen=True)
class Contents:
    """What the memories hold at power-up: a model, and the request that commits it."""

    packed: Packed
    boot: bytes
    roster: bytes = b""
    """Of a camera."""

    @classmethod
    def of(cls, bank: Bank, roster: bytes = b"") -> Contents:
        boot = protocol.request(
            protocol.Command.COMMIT, protocol.BOOT_SEQUENCE, protocol.commit_payload(bank)
        )
        return cls(Packed.of(bank), boot, roster)

    @property
    def boot_memory(self) -> list[int]:
        return list(self.boot.ljust(BLOCK_DEPTH, b"\0"))


class _Passage(Stage):
    """Stands where packets would be unpacked or packed."""

    def __init__(self) -> None:
        super().__init__(i=sink(MESSAGE), o=source(MESSAGE))
        connect(self.m, registered(self.m, self.i), self.o)


class Endpoint(Stage):
    """`i`: bytes from the host; always ready. `o`: bytes to the host.
    `loaded`: a checked model is in use. `events`: see EVENTS. `busy`: a request is in hand.

    After a reset it carries out the boot request. That checks the memories against the checksum,
    so what a host has since written there is never taken for the built-in model.

    With a camera it has the `camera_ports` too, `i` and `o` carry whole messages, and it is told of
    `dropped` packets.
    """

    def __init__(self, config: Config, contents: Contents | None = None) -> None:
        ports = {"i": sink(8), "o": source(8)}
        if config.camera:
            ports = {"i": sink(MESSAGE), "o": source(MESSAGE), "dropped": In(1)} | camera_ports()
        super().__init__(**ports, loaded=Out(1), events=Out(EVENTS), busy=Out(1))
        m = self.m
        receiver: Stage = _Passage() if config.camera else Receiver()
        m.submodules.receiver = receiver
        m.submodules.loader = loader = Loader(config)
        m.submodules.commands = commands = Commands(config, loader)
        m.submodules.core = self.core = core = Core(config, contents.packed if contents else None)
        m.submodules.replies = replies = Replies(config)
        frames = FrameCommands(config) if config.frames else None
        # Of the other replies, none is longer than the one with a template.
        longest = max(config.method.template.size, frames.longest if frames else 0)
        transmitter = _Passage() if config.camera else Transmitter(protocol.REPLY.size + longest)
        m.submodules.transmitter = transmitter

        connect(m, self.i, receiver.i)
        requests = self._after_boot(config, contents, receiver.o) if contents else receiver.o
        answers, busy = replies.o, ~commands.idle | replies.replying
        if frames:
            answers, busy = self._share(frames, commands, replies, requests, busy)
        else:
            connect(m, requests, commands.i)
            connect(m, commands.masks, core.i)
            connect(m, core.o, replies.results)
        connect(m, commands.o, replies.i)
        connect(m, registered(m, commands.template_bytes), replies.template_bytes)
        connect(m, registered(m, answers), transmitter.i)
        connect(m, transmitter.o, self.o)
        loader.drive(m, core)
        connect(m, commands.fetch, core.fetch)
        connect(m, core.fetched, commands.fetched)
        if config.method.checked:
            connect(m, commands.peek, core.peek)
            connect(m, core.peeked, commands.peeked)
        if frames and frames.arbiter:
            forward(m, camera_ports(), self, frames.arbiter)
            probed = {"word": commands.word, "settings": loader.settings, "stance": core.stance}
            m.d.comb += assign(replies.probed, **probed)
        m.d.comb += [
            commands.replying.eq(replies.replying),
            replies.model.eq(commands.model),
            replies.query.eq(core.query),
            replies.dropped.eq((self if config.camera else receiver).dropped),
            self.loaded.eq(commands.model.loaded),
            self.events.eq(replies.events),
            self.busy.eq(busy | self.o.valid),
        ]

    def _share(
        self,
        frames: FrameCommands,
        commands: Commands,
        replies: Replies,
        requests: Stream,
        busy: Value,
    ) -> tuple[Stream, Value]:
        """Share the requests and the core with the front end. Returns the replies of both, and
        whether either is busy."""
        m, core = self.m, self.core
        m.submodules.frames = frames
        connect(m, registered(m, requests), frames.i)
        connect(m, others := registered(m, frames.others), commands.i)
        reply = registered(m, replies.o)
        m.d.sync += frames.others_busy.eq(busy | others.valid | reply.valid)
        m.d.comb += frames.model.eq(commands.model)
        masks = stream.Signature(len(core.i.payload)).create()
        connect(m, registered(m, masks), core.i)
        with m.If(frames.lent):
            connect(m, commands.masks, masks)
            connect(m, core.o, replies.results)
        with m.Else():
            connect(m, frames.masks, masks)
            connect(m, core.o, frames.results)
        m.d.comb += [port.payload.eq(core.o.payload) for port in (replies.results, frames.results)]
        answers = stream.Signature(MESSAGE).create()
        with m.If(frames.others_busy):
            connect(m, reply, answers)
        with m.Else():
            connect(m, frames.o, answers)
        return answers, frames.others_busy | ~frames.idle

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
