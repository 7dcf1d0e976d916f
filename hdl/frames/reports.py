"""The front end beside a core that it may have to share."""

from amaranth import Cat, Mux
from amaranth.lib.wiring import In, Out

from gspped.model.descriptor.method import UNKNOWN
from gspped.model.frames.formats import PLACE, object_record
from gspped.model.verdict import Verdict

from ..admission import admit
from ..config import Config
from ..parts.streams import Stage, fire, forward, queue, registered, regroup, shape, sink, source
from .finder import Finder
from .runs import video_ports

FINDINGS = 8
"""Findings that may wait for their results. There is room for twice as many results."""


class Reports(Stage):
    """See `video_ports`. `o`: an `object_record` for each object, and then the frame's SUMMARY.
    `masks`, `results`: to the core and back. `results` never stalls.

    While `hold` is high no mask is begun. `held` follows when the core is empty, and another user
    may have it until `hold` falls.
    """

    def __init__(self, config: Config) -> None:
        method = config.method
        super().__init__(
            **video_ports(),
            o=source(object_record(method)),
            masks=source(config.pixels),
            results=sink(method.result),
            hold=In(1),
            held=Out(1),
        )
        m = self.m
        m.submodules.finder = finder = Finder()
        self.blanking = finder.blanking
        forward(m, video_ports(), self, finder)

        words = registered(m, regroup(m, finder.masks, config.pixels))
        drained = admit(
            m, config.words, words, self.masks, fire(self.results), self.hold, 2 * FINDINGS
        )
        m.d.comb += self.held.eq(drained)

        findings, results = queue(m, finder.o, FINDINGS), queue(m, self.results, 2 * FINDINGS)
        m.d.comb += self.results.ready.eq(1)
        place, none = findings.payload.place, method.distance.high
        unsearched = place.summary | place.cut
        # What the core would answer to an empty mask.
        rejection = shape(method.result).const(
            {"label": UNKNOWN, "verdict": Verdict.EMPTY, "distance": none, "rival": none}
        )
        result = Mux(place.cut, rejection, results.payload)
        finding = findings.payload.as_value()
        report = Cat(finding[: PLACE.bits], Mux(place.summary, finding[PLACE.bits :], result))
        with m.FSM():
            with m.State("wait"):
                m.d.sync += self.o.payload.eq(report)
                with m.If(findings.valid & (unsearched | results.valid)):
                    m.next = "take"
            with m.State("take"):
                m.d.comb += [findings.ready.eq(1), results.ready.eq(~unsearched)]
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "wait"
