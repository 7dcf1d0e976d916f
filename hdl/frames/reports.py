"""The front end beside a core that it may have to share."""

from amaranth import Cat, Const, Mux
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from gspped.model.descriptor.method import UNKNOWN, Method
from gspped.model.frames.formats import OFFSET, PLACE, detail_record, object_record
from gspped.model.verdict import Verdict

from ..admission import admit
from ..config import Config
from ..parts.pipeline import delayed
from ..parts.streams import Stage, fire, forward, queue, registered, regroup, shape, sink, source
from .finder import Finder
from .formats import video_ports

FINDINGS = 17
"""Findings that may wait for their results. There is as much room for results and centroids."""


def report(method: Method) -> data.StructLayout:
    """An `object_record` or a SUMMARY, and the `detail_record` that goes beside it."""
    records = {"record": object_record(method), "details": detail_record(method)}
    return data.StructLayout({name: 8 * each.size for name, each in records.items()})


class Reports(Stage):
    """See `video_ports`. `o`: a `report` for each object, and then one for the frame.
    `masks`, `results`: to the core and back. `results` never stalls.

    While `hold` is high no mask is begun. `held` follows when the core is empty, and another user
    may have it until `hold` falls.
    """

    def __init__(self, config: Config) -> None:
        method = config.method
        super().__init__(
            **video_ports(config),
            o=source(report(method)),
            masks=source(config.pixels),
            results=sink(method.result),
            hold=In(1),
            held=Out(1),
        )
        m = self.m
        m.submodules.finder = self.finder = finder = Finder(config)
        self.blanking = finder.blanking
        forward(m, video_ports(config), self, finder)

        words = registered(m, regroup(m, finder.masks, config.pixels))
        drained = admit(m, config.words, words, self.masks, fire(self.results), self.hold, FINDINGS)
        m.d.comb += self.held.eq(drained)

        findings, centres, results = (
            queue(m, each, FINDINGS) for each in (finder.o, finder.centres, self.results)
        )
        m.d.comb += self.results.ready.eq(1)
        place, none = findings.payload.place, method.distance.high
        unsearched = delayed(m, place.summary | place.cut)
        # What the core would answer to an empty mask.
        rejection = shape(method.result).const(
            {"label": UNKNOWN, "verdict": Verdict.EMPTY, "distance": none, "rival": none}
        )
        result = Mux(place.cut, rejection, results.payload)
        finding, in_record = findings.payload.as_value(), object_record(method).bits - PLACE.bits
        middle = Cat(
            ((size - 1)[:-1] * (OFFSET.one // 2) | Const(0, OFFSET.bits))[: OFFSET.bits]
            for size in (place.width, place.height)
        )
        record = Mux(place.summary, finding[PLACE.bits :], result[:in_record])
        details = Cat(Mux(place.cut, middle, centres.payload), result[in_record:])
        with m.FSM():
            with m.State("wait"):
                with m.If(findings.valid):
                    m.next = "join"
            with m.State("join"):
                m.d.sync += self.o.payload.record.eq(Cat(finding[: PLACE.bits], record))
                m.d.sync += self.o.payload.details.eq(Mux(place.summary, 0, details))
                with m.If(unsearched | results.valid & centres.valid):
                    m.next = "take"
            with m.State("take"):
                m.d.comb += [findings.ready.eq(1), results.ready.eq(~unsearched)]
                m.d.comb += centres.ready.eq(~unsearched)
                m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready):
                    m.next = "wait"
