"""The comparator bank: filter, distance, nearest template and its radius (AL-NN, section 5)."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import In, Member, Out

from gspped.model.bank import Verdict
from gspped.model.method import INDEX, MARGIN, UNKNOWN, Method

from . import lane
from .config import Config
from .pipeline import Pipeline, first_that_applies
from .streams import Stage, assign, connect, fire, forward, queue, shape, sink, source
from .templates import Templates, access_ports

RESULTS = 2
"""Searches that may be under way or waiting at the output."""


def control_ports(method: Method) -> dict[str, Member]:
    """How a model gets into the bank and out again. Use them only while no shape is in the core.

    `settings`, `count`: held steady; the first `count` templates are searched.
    `store`, `fetch`, `fetched`: see `access_ports`.
    `query`: the descriptor that was searched for last.
    """
    return {
        "settings": In(shape(method.settings)),
        "count": In(shape(INDEX)),
        **access_ports(method),
        "query": Out(shape(method.descriptor)),
    }


class Bank(Stage):
    """`i`: descriptors. `o`: results. See `control_ports` for the rest.

    A search takes `count` / `lanes` cycles, whatever the filter says, and the next follows
    without a gap. `latency` and `interval` are those of a full bank. `i.ready` waits for `i.valid`.
    """

    def __init__(self, config: Config, words: Sequence[int] = ()) -> None:
        method = config.method
        super().__init__(
            i=sink(method.descriptor), o=source(method.result), **control_ports(method)
        )
        m = self.m
        lane_bits = config.lanes.bit_length() - 1
        row = Signal(range(config.capacity // config.lanes), reset_less=True)
        left = Signal(range(config.capacity + 1), reset_less=True)
        running, first, last, start = Signal(), Signal(), Signal(), Signal()
        wanted, begun = Signal(), Signal()
        pending = Signal(range(RESULTS + 1))
        m.d.comb += start.eq(wanted & (~running | last))
        m.d.sync += [
            # `begun` keeps a query that has been started, but not yet taken, from starting again.
            begun.eq(start | begun & ~self.i.ready),
            wanted.eq(self.i.valid & ~begun & ~start & (pending != RESULTS)),
            pending.eq(pending + first - fire(self.o)),
            running.eq(start | running & ~last),
            first.eq(start),
        ]
        with m.If(running & ~last):
            m.d.sync += [row.eq(row + 1), left.eq(left - config.lanes)]
            m.d.sync += last.eq(left <= 2 * config.lanes)
        with m.Else():
            m.d.sync += [row.eq(0), left.eq(self.count), last.eq(self.count <= config.lanes)]

        pipe = Pipeline(m, running)
        m.submodules.templates = templates = Templates(config, words)
        m.d.comb += [templates.searching.eq(running), templates.row.eq(row)]
        forward(m, access_ports(method), self, templates)
        for _ in range(templates.latency - 1):
            pipe.stage()

        query = Signal(shape(method.descriptor), reset_less=True)
        m.d.comb += [self.i.ready.eq(pipe.valid & pipe.keep(first)), self.query.eq(query)]
        with m.If(self.i.ready):
            m.d.sync += query.eq(self.i.payload)
        pipe.stage()

        angle, empty = pipe.mark(query.angle), pipe.mark(query.empty)
        found = []
        for index, template in enumerate(templates.words):
            path = pipe.branch()
            carried = {name: path.mark(template[name]) for name in lane.CARRIED}
            present = path.keep(left > index) & ~empty
            distance = lane.measure(path, method, query, template, self.settings, present)
            carried = {name: path.keep(value) for name, value in carried.items()}
            number = Cat(Const(index, lane_bits), path.keep(row))
            found.append(
                lane.track(path, method, path.keep(first), distance, template=number, **carried)
            )
        nearest = lane.merge(path, method, found)

        results = stream.Signature(shape(method.result)).create()
        m.d.comb += assign(results.payload, **self._decide(path, method, nearest, angle, empty))
        m.d.comb += results.valid.eq(path.valid & path.keep(last))
        connect(m, queue(m, results, RESULTS + 1), self.o)
        rows = config.capacity // config.lanes
        self.latency = rows + path.depth + 3
        self.interval = max(rows, -(-(self.latency + 1) // RESULTS))

    def _decide(
        self, pipe: Pipeline, method: Method, nearest: Any, angle: Value, empty: Value
    ) -> dict[str, Value]:
        none = method.distance.high
        nearest = pipe.mark(nearest)
        lead, above = pipe.stage(nearest.rival - nearest.distance, nearest.distance + 1)
        (needed,) = pipe.sums(
            pipe.stage([Mux(bit, above, 0) << k for k, bit in enumerate(self.settings.margin)])
        )
        nearest = pipe.keep(nearest)
        reasons = {
            Verdict.EMPTY: pipe.keep(empty),
            Verdict.FILTERED: nearest.distance == none,
            Verdict.TOO_FAR: nearest.distance > nearest.radius,
            Verdict.UNWANTED: nearest.label == UNKNOWN,
            Verdict.AMBIGUOUS: (nearest.rival != none) & (pipe.keep(lead) * MARGIN.one < needed),
        }
        applies, turn = pipe.stage(list(reasons.values()), nearest.angle - pipe.keep(angle))
        verdict = first_that_applies(dict(zip(reasons, applies, strict=True)), Verdict.ACCEPTED)
        nearest, missing = pipe.keep(nearest), applies[1]
        fields = {
            "label": Mux(Cat(applies).any(), UNKNOWN, nearest.label),
            "verdict": verdict,
            "mirrored": nearest.mirrored & ~missing,
            "angle": Mux(missing, 0, turn),
            "template": Mux(missing, 0, nearest.template),
            "distance": nearest.distance,
            "radius": Mux(missing, 0, nearest.radius),
            "rival": nearest.rival,
        }
        return dict(zip(fields, pipe.stage(list(fields.values())), strict=True))
