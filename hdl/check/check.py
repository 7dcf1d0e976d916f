"""The check as a whole: from the search's results to the final ones."""

from collections.abc import Sequence

from amaranth import Cat
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Member

from gspped.model.check.choice import CHOICE
from gspped.model.check.records import ENTRY
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.descriptor.pose import POSE
from gspped.model.descriptor.stance import STANCE
from gspped.model.formats import SIDE
from gspped.model.verdict import Verdict

from ..config import Config
from ..parts.memories import long_queue
from ..parts.pipeline import Job, delayed
from ..parts.sampler import SLOTS
from ..parts.streams import (
    Stage,
    Stream,
    assign,
    connect,
    fire,
    forward,
    handshake,
    held,
    registered,
    regroup,
    shape,
    sink,
    source,
)
from .choice import Choice
from .fan import REQUEST, Fan
from .overlay import JOB, PAGES, Overlay
from .references import References, word_ports

STANCES = 6
"""That may wait for their results."""


def check_ports(config: Config) -> dict[str, Member]:
    return {
        "mask": sink(config.pixels),
        "stance": sink(STANCE),
        "i": sink(config.method.result),
        "settings": In(shape(config.method.settings)),
        "o": source(config.method.result),
    } | word_ports()


class Check(Stage):
    """`mask`: `config.words` words a mask. `stance`: its STANCE. `i`: the result of its search.
    `o`: the final result. `settings`: held steady. Use the `word_ports` only while it is empty.

    Every shape takes its turn, even a rejected one. `latency` and `interval` are those with one
    reference, and each further one of a group adds at most `reference_interval` to both.
    """

    def __init__(self, config: Config, words: Sequence[int] = ()) -> None:
        result = config.method.result
        super().__init__(**check_ports(config))
        m = self.m
        m.submodules.references = references = References(config, words)
        m.submodules.fan = fan = Fan(config)
        m.submodules.overlay = overlay = Overlay(config, len(references.row), references.latency)
        m.submodules.choice = choice = Choice()
        forward(m, word_ports(), self, references)
        masks = registered(m, self.mask)
        if config.check.points > 1:
            # A fast check has more masks on their way through the core than its fan can keep.
            masks = long_queue(m, masks, SLOTS * SIDE * SIDE // config.pixels)
        connect(m, regroup(m, masks, config.mask_width), fan.mask)

        ticket = data.StructLayout({"result": shape(result), "due": 1, "small": 1})
        requests, jobs, tickets = (
            stream.Signature(each).create() for each in (REQUEST, JOB, ticket)
        )
        looked_up = self._look_up(references, requests, jobs, tickets)
        connect(m, held(m, requests, 1), fan.i)
        connect(m, held(m, jobs, PAGES - 1), overlay.i)
        m.d.comb += [
            overlay.fans.valid.eq(fan.o.valid),
            overlay.fans.payload.eq(fan.o.payload),
            references.row.eq(overlay.row),
            overlay.words.eq(references.words),
            choice.i.valid.eq(overlay.o.valid),
            choice.i.payload.eq(overlay.o.payload),
            choice.upright.eq(self.settings.upright),
        ]
        # No more shapes than there are tickets get past the look-up, so nothing else can overflow.
        self._merge(held(m, tickets, PAGES), held(m, choice.o, PAGES))
        self.reference_interval = overlay.interval
        self.interval = max(fan.interval, overlay.interval)
        self.latency = looked_up + fan.latency + overlay.latency + choice.latency + PAGES + 4

    def _look_up(self, references: References, request: Stream, job: Stream, ticket: Stream) -> int:
        """Join each result with its stance and its entry. Returns the cycles that this takes."""
        m, stances = self.m, held(self.m, self.stance, STANCES)
        layout = data.StructLayout({"result": self.i.payload.shape(), "stance": shape(STANCE)})
        both = stream.Signature(layout).create()
        m.d.comb += [
            both.payload.eq(Cat(self.i.payload, stances.payload)),
            both.valid.eq(self.i.valid & stances.valid),
        ]
        m.d.comb += [
            self.i.ready.eq(both.ready & stances.valid),
            stances.ready.eq(both.ready & self.i.valid),
        ]

        lookup = Job(m, both)
        result, stance = lookup.input.result, lookup.input.stance
        m.d.comb += references.label.eq(result.label)
        small, accepted = delayed(
            m,
            (stance.size < self.settings.least) & (result.verdict != Verdict.EMPTY),
            result.verdict == Verdict.ACCEPTED,
        )
        lookup.reach(lookup.depth + references.entry_latency)
        entry = lookup.stage(references.entry)
        found = stream.Signature(data.StructLayout({"entry": shape(ENTRY), "due": 1})).create()
        lookup.finish(found, entry=entry, due=accepted & ~small & (entry.scale != 0))

        entry, due = found.payload.entry, found.payload.due
        handshake(m, found, request, job, ticket)
        m.d.comb += assign(request.payload, pose=stance.as_value()[: POSE.bits], scale=entry.scale)
        m.d.comb += assign(
            job.payload,
            first=entry.first,
            due=due,
            angle=stance.angle,
            elongation=stance.elongation,
        )
        m.d.comb += assign(ticket.payload, result=result, due=due, small=small)
        return lookup.depth

    def _merge(self, tickets: Stream, choices: Stream) -> None:
        m, ticket = self.m, tickets.payload
        merged = stream.Signature(self.o.payload.shape()).create()
        m.d.comb += [
            merged.payload.eq(ticket.result),
            merged.valid.eq(tickets.valid & choices.valid),
        ]
        m.d.comb += [tickets.ready.eq(fire(merged)), choices.ready.eq(fire(merged))]
        with m.If(ticket.small):
            m.d.comb += assign(merged.payload, label=UNKNOWN, verdict=Verdict.TOO_SMALL)
        with m.Elif(ticket.due):
            m.d.comb += assign(
                merged.payload, **{name: choices.payload[name] for name in CHOICE.fields}
            )
        connect(m, held(m, merged, 1), self.o)
