"""The one way by which a model gets into the core, whoever brings it."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, enum
from amaranth.lib.wiring import Out

from gspped.model.bank import Bank
from gspped.model.check.records import ADDRESS, SPOKES, WORD
from gspped.model.descriptor.method import INDEX
from gspped.model.protocol import POKE, poke_payloads

from .bank.templates import access_ports
from .check.references import word_ports
from .config import Config
from .core import Core
from .parts.pipeline import delayed
from .parts.streams import Stage, Stream, assign, connect, fire, shape, sink


class Order(enum.Enum, shape=3):  # type: ignore[call-arg]
    WITHDRAW = 0
    """Take the model out of use."""
    TEMPLATE = 1
    """The last bytes are a template, to be stored at the index `number`."""
    SETTINGS = 2
    """The last bytes are the settings of a new model, which is to have `number` templates."""
    COMMIT = 3
    """Put the settings and the first `number` templates into use."""
    WORD = 4
    """The last bytes are a POKE: a word of the check, behind its address."""


ORDER = data.StructLayout({"kind": Order, "number": shape(INDEX)})


class Loader(Stage):
    """`record`: bytes; always ready. `order`: says what they are, from two cycles after the last.
    It is taken once it has been carried out or, if it reaches beyond the capacity, `refused`.
    `loaded`: a whole model is in use. `count`: the number in the last order but a TEMPLATE or WORD.
    `drive` joins the other ports to a core, which must be empty during an order.

    Whatever changes the model in use withdraws it first, and the core then rejects everything until
    the next COMMIT. With a `built_in` bank, which the core's memories must start with, that bank is
    in use from power-up and the model outlasts a reset. Without one, a reset withdraws the model.
    """

    def __init__(self, config: Config, built_in: Bank | None = None) -> None:
        method = config.method
        super().__init__(
            record=sink(8),
            order=sink(ORDER),
            refused=Out(1),
            loaded=Out(1),
            count=Out(shape(INDEX)),
            store=access_ports(method)["store"].flip(),
            poke=word_ports()["poke"].flip(),
            settings=Out(shape(method.settings)),
            in_use=Out(shape(INDEX)),
        )
        m, kind, number = self.m, self.order.payload.kind, self.order.payload.number
        self._checked, lasting = method.checked, built_in is not None
        templates = len(built_in.templates) if built_in else 0
        packed = method.settings.integers(built_in.settings)[0] if built_in else 0
        settings = Signal(method.settings.bits, init=packed, reset_less=True)
        loaded = Signal(init=lasting, reset_less=lasting)
        count, in_use = (Signal(shape(INDEX), init=templates, reset_less=lasting) for _ in range(2))
        m.d.comb += [self.settings.eq(settings), self.loaded.eq(loaded)]
        m.d.comb += [self.count.eq(count), self.in_use.eq(in_use)]
        m.d.sync += in_use.eq(Mux(loaded, count, 0))

        # Bytes enter at the top, a cycle late, so that this wide register's enable is a register.
        record = Signal(8 * method.template.size, reset_less=True)
        shifting, byte = delayed(m, self.record.valid, self.record.payload)
        m.d.comb += self.record.ready.eq(1)
        with m.If(shifting):
            m.d.sync += record.eq(Cat(record[8:], byte))
        m.d.comb += assign(self.store.payload, index=number, template=record)
        poke = shape(POKE)(record[-8 * POKE.size :][: POKE.bits])
        m.d.comb += assign(
            self.poke.payload, address=poke.address, word=poke.as_value()[-WORD.bits :]
        )
        row = poke.address.shift_right(SPOKES.bit_length() - 1)
        placed = Cat(delayed(m, row >= ADDRESS.low // SPOKES, row < config.references)).all()

        full, beyond, overwrites, is_template, is_word = delayed(
            m,
            number == config.capacity,
            number > config.capacity,
            number < count,
            kind == Order.TEMPLATE,
            (kind == Order.WORD) & method.checked,
        )
        with m.FSM():
            with m.State("idle"), m.If(self.order.valid):
                m.next = "judge"
            with m.State("judge"):
                m.d.sync += self.refused.eq(
                    refused := Mux(is_word, ~placed, beyond | full & is_template)
                )
                with m.If(refused):
                    m.next = "done"
                with m.Elif(is_template):
                    m.d.sync += loaded.eq(loaded & ~overwrites)
                    m.next = "store"
                with m.Elif(is_word):
                    m.d.sync += loaded.eq(0)
                    m.next = "poke"
                with m.Else():
                    m.next = "change"
            with m.State("poke"):
                m.d.comb += self.poke.valid.eq(1)
                m.next = "done"
            with m.State("store"):
                m.d.comb += self.store.valid.eq(1)
                with m.If(self.store.ready):
                    m.next = "done"
            with m.State("change"):
                m.d.sync += [loaded.eq(kind == Order.COMMIT), count.eq(number)]
                with m.If(kind == Order.SETTINGS):
                    m.d.sync += settings.eq(record[-8 * method.settings.size :])
                m.next = "done"
            with m.State("done"):
                m.d.comb += self.order.ready.eq(1)
                m.next = "idle"

    def drive(self, m: Module, core: Core) -> None:
        connect(m, self.store, core.store)
        if self._checked:
            connect(m, self.poke, core.poke)
        m.d.comb += [core.settings.eq(self.settings), core.count.eq(self.in_use)]


def model_packet(bank: Bank) -> bytes:
    """The settings record, a POKE for each word of the check, and then each template record."""
    method = bank.method
    return (
        method.settings.pack(bank.settings).tobytes()
        + b"".join(poke_payloads(bank))
        + method.template.pack(bank.templates).tobytes()
    )


def load_packets(
    m: Module, config: Config, loader: Loader, packet: Stream, drained: Value
) -> Value:
    """Give the loader each `model_packet` once the core is `drained`. The bytes come with a mark
    for the last one on top. Returns a level that is high while a packet waits or is being taken.

    A packet that ends inside a record or among the words, is too long or is interrupted by a reset
    is never committed.
    """
    method, order = config.method, loader.order
    left, ended = Signal(range(method.template.size)), Signal()
    m.d.comb += loader.record.payload.eq(packet.payload[:8])
    with m.If(fire(packet)):
        m.d.sync += ended.eq(packet.payload[8])
    kind, end = (
        order.payload.kind,
        delayed(m, loader.settings.references * SPOKES - 1) if method.checked else 0,
    )
    last_word = delayed(m, loader.poke.payload.address == end)
    words_follow = ((kind == Order.SETTINGS) | (kind == Order.WORD) & ~last_word) & method.checked
    with m.FSM() as fsm:
        with m.State("idle"), m.If(packet.valid):
            m.d.sync += assign(order.payload, kind=Order.WITHDRAW, number=0)
            m.next = "withdraw"
        with m.State("withdraw"):
            m.d.comb += order.valid.eq(drained)
            with m.If(order.ready):
                m.d.sync += [
                    order.payload.kind.eq(Order.SETTINGS),
                    left.eq(method.settings.size - 1),
                ]
                m.next = "collect"
        with m.State("collect"):
            m.d.comb += [packet.ready.eq(1), loader.record.valid.eq(packet.valid)]
            with m.If(packet.valid):
                m.d.sync += left.eq(left - 1)
                with m.If(left == 0):
                    m.next = "settle"
                with m.Elif(packet.payload[8]):
                    m.next = "idle"
        with m.State("settle"):
            m.next = "use"
        with m.State("use"):
            m.d.comb += order.valid.eq(1)
            with m.If(order.ready):
                m.d.sync += left.eq(Mux(words_follow, POKE.size, method.template.size) - 1)
                m.d.sync += assign(
                    order.payload,
                    kind=Mux(words_follow, Order.WORD, Mux(ended, Order.COMMIT, Order.TEMPLATE)),
                    number=order.payload.number + (kind == Order.TEMPLATE),
                )
                with m.If(loader.refused | words_follow & ended):
                    m.next = "discard"
                with m.Elif(ended):
                    m.next = "commit"
                with m.Else():
                    m.next = "collect"
        with m.State("discard"):
            m.d.comb += packet.ready.eq(~ended)
            with m.If(ended):
                m.next = "idle"
        with m.State("commit"):
            m.d.comb += order.valid.eq(1)
            with m.If(order.ready):
                m.next = "idle"
    return ~fsm.ongoing("idle")
