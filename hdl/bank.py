"""The comparator bank: filter, distance, nearest template and its radius (AL-NN, section 5)."""

from collections.abc import Sequence
from typing import Any

from amaranth import Array as Choice
from amaranth import Cat, Const, Mux, Signal, Value
from amaranth.lib import data, memory, stream
from amaranth.lib.wiring import In, Member, Out

from gspped.model.bank import Verdict
from gspped.model.method import INDEX, MARGIN, UNKNOWN, Method

from . import lane
from .config import Config
from .pipeline import Pipeline, first_that_applies
from .streams import Stage, assign, connect, fire, queue, shape, sink, source

RESULTS = 2
"""Searches that may be under way or waiting at the output."""
BLOCK_DEPTH = 512
"""No block memory is shallower, so a lane's memory is made at least this deep."""


def control_ports(method: Method) -> dict[str, Member]:
    """How a model gets into the bank and out again. Use them only while no shape is in the core.

    `settings`, `count`: held steady; the first `count` templates are searched.
    `store`: writes a template; always ready.
    `fetch`: an index, answered on `fetched`.
    `query`: the descriptor that was searched for last.
    """
    entry = data.StructLayout({"index": shape(INDEX), "template": shape(method.template)})
    return {
        "settings": In(shape(method.settings)),
        "count": In(shape(INDEX)),
        "store": sink(entry),
        "fetch": sink(INDEX),
        "fetched": source(method.template),
        "query": Out(shape(method.descriptor)),
    }


def lane_contents(config: Config, words: Sequence[int]) -> list[list[int]]:
    """The whole memory of each lane. Template k is in lane k % lanes."""
    depth = -(-config.capacity // config.lanes // BLOCK_DEPTH) * BLOCK_DEPTH
    padded = [*words, *[0] * (depth * config.lanes - len(words))]
    return [padded[index :: config.lanes] for index in range(config.lanes)]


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
        address = pipe.stage(Mux(running, row, self.fetch.payload[lane_bits:])[: len(row)])
        entry = Signal(self.store.payload.shape())
        m.d.comb += [entry.eq(self.store.payload), self.store.ready.eq(1)]
        reads = []
        for index, contents in enumerate(lane_contents(config, words)):
            ram = memory.Memory(shape=method.template.bits, depth=len(contents), init=contents)
            m.submodules[f"lane{index}"] = ram
            write, read = ram.write_port(), ram.read_port()
            m.d.comb += [
                write.addr.eq(entry.index[lane_bits:]),
                write.data.eq(entry.template),
                write.en.eq(self.store.valid & (entry.index[:lane_bits] == index)),
                read.addr.eq(address),
            ]
            reads.append(shape(method.template)(read.data))
        pipe.stage()

        query = Signal(shape(method.descriptor), reset_less=True)
        m.d.comb += [self.i.ready.eq(pipe.valid & pipe.keep(first)), self.query.eq(query)]
        with m.If(self.i.ready):
            m.d.sync += query.eq(self.i.payload)
        templates = pipe.stage(reads)
        self._read_back(templates, pipe.depth)

        angle, empty = pipe.mark(query.angle), pipe.mark(query.empty)
        found = []
        for index, template in enumerate(templates):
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

    def _read_back(self, templates: list[Any], delay: int) -> None:
        """While no search runs, the memories are addressed by `fetch`."""
        m = self.m
        asked = Signal()
        pipe = Pipeline(m, self.fetch.valid & ~asked)
        choice = pipe.stage(self.fetch.payload[: len(templates).bit_length() - 1])
        word = Signal(self.fetched.payload.shape(), reset_less=True)
        m.d.comb += [self.fetched.payload.eq(word), self.fetch.ready.eq(fire(self.fetched))]
        # The index stays on `fetch` until the answer is taken, so the word holds still.
        m.d.sync += word.eq(Choice(template.as_value() for template in templates)[choice])
        m.d.sync += asked.eq(self.fetch.valid & ~fire(self.fetched))
        m.d.sync += self.fetched.valid.eq(
            pipe.valid_after(delay - 1) | self.fetched.valid & ~self.fetched.ready
        )
