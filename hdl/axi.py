"""The core with AXI4-Stream ports, for other people's designs. docs/integration.md describes it."""

from amaranth import Cat, ClockDomain, Module, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import Flow, In, Member, Out

from gspped.model.bank import Bank
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.formats import SIDE
from gspped.model.verdict import Verdict

from .admission import admit
from .config import Config
from .core import Core, Packed
from .loader import Loader, load_packets
from .parts.streams import Counter, Stage, Stream, assign, fire, queue, registered, regroup, shape

IN_FLIGHT = 32
"""Shapes between the two ports, at most. The core itself holds fewer."""


def mask_width(config: Config) -> int:
    """AXI4-Stream carries whole bytes."""
    return max(8, config.pixels)


def axis(name: str, width: int, flow: Flow) -> dict[str, Member]:
    forward = {"tdata": flow(width), "tlast": flow(1), "tvalid": flow(1), "tready": flow(1).flip()}
    return {f"{name}_{signal}": member for signal, member in forward.items()}


class AxiWrapper(Stage):
    """The clock, the reset, the core and `s_axis_model`: a `model_packet`, which replaces the
    built-in `bank` between two shapes and outlasts a reset.
    """

    def __init__(self, config: Config, bank: Bank, **ports: Member) -> None:
        super().__init__(aclk=In(1), aresetn=In(1), **axis("s_axis_model", 8, In), **ports)
        m = self.m
        m.domains.sync = domain = ClockDomain(local=True)
        m.d.comb += [domain.clk.eq(self.aclk), domain.rst.eq(~self.aresetn)]
        m.submodules.core = self.core = Core(config, Packed.of(bank))
        self.drained = Signal()
        """To be driven: the core is empty, and stays so while `loading`."""
        m.submodules.loader = loader = Loader(config, bank)
        loader.drive(m, self.core)
        self.loading = load_packets(m, config, loader, self._input("s_axis_model"), self.drained)

    def _input(self, name: str) -> Stream:
        """A port as a stream of its data with `tlast` on top."""
        data, last, valid, ready = (
            getattr(self, f"{name}_{signal}") for signal in ("tdata", "tlast", "tvalid", "tready")
        )
        port = stream.Signature(len(data) + 1).create()
        self.m.d.comb += [
            port.payload.eq(Cat(data, last)),
            port.valid.eq(valid),
            ready.eq(port.ready),
        ]
        return registered(self.m, port)


class AxiCore(AxiWrapper):
    """`s_axis_mask`: one packet a mask. `m_axis_result`: one beat for each, in order, with `tuser`
    set and a rejection if the packet had the wrong length.
    """

    def __init__(self, config: Config, bank: Bank) -> None:
        method = config.method
        super().__init__(
            config,
            bank,
            **axis("s_axis_mask", mask_width(config), In),
            **axis("m_axis_result", 8 * method.result.size, Out),
            m_axis_result_tuser=Out(1),
        )
        m, core = self.m, self.core
        beats, faults = _whole_masks(m, config, self._input("s_axis_mask"))
        words = regroup(m, beats, config.pixels)
        drained = admit(m, config.words, words, core.i, fire(core.o), self.loading, IN_FLIGHT)
        m.d.comb += self.drained.eq(drained)

        flags = queue(m, faults, IN_FLIGHT)
        result = Signal(shape(method.result))
        m.d.comb += result.eq(core.o.payload)
        with m.If(flags.payload):
            m.d.comb += assign(result, label=UNKNOWN, verdict=Verdict.EMPTY)
        m.d.comb += [
            self.m_axis_result_tdata.eq(result),
            self.m_axis_result_tuser.eq(flags.payload),
            self.m_axis_result_tlast.eq(1),
            self.m_axis_result_tvalid.eq(core.o.valid & flags.valid),
            core.o.ready.eq(self.m_axis_result_tready & flags.valid),
            flags.ready.eq(fire(core.o)),
        ]


def _whole_masks(m: Module, config: Config, beats: Stream) -> tuple[Stream, Stream]:
    """Pad or cut each packet to one mask, so that one bad packet cannot shift all that follow.

    Returns the words, and a fault flag for each packet.
    """
    width = mask_width(config)
    words, faults = stream.Signature(width).create(), stream.Signature(1).create()
    word = Counter(m, SIDE * SIDE // width, fire(words))
    ended = beats.payload[-1]
    m.d.comb += words.payload.eq(beats.payload[:-1])
    with m.FSM():
        with m.State("pass"):
            # Room for this packet's flag is secured before its first word.
            open_ = ~word.first | faults.ready
            m.d.comb += [words.valid.eq(beats.valid & open_), beats.ready.eq(words.ready & open_)]
            with m.If(fire(beats) & (ended | word.last)):
                m.d.comb += [faults.valid.eq(1), faults.payload.eq(ended != word.last)]
                with m.If(~word.last):
                    m.next = "pad"
                with m.Elif(~ended):
                    m.next = "cut"
        with m.State("pad"):
            m.d.comb += [words.valid.eq(1), words.payload.eq(0)]
            with m.If(words.ready & word.last):
                m.next = "pass"
        with m.State("cut"):
            m.d.comb += beats.ready.eq(1)
            with m.If(beats.valid & ended):
                m.next = "pass"
    return words, faults
