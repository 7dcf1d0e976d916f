"""The comparator bank: filter, distance, nearest template and its radius (AL-NN, section 5)."""

from collections.abc import Sequence

from amaranth import Cat, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import In, Member, Out

from gspped.model.descriptor.method import INDEX, Method

from ..config import Config
from ..parts.pipeline import Pipeline
from ..parts.streams import Stage, connect, fire, forward, queue, shape, sink, source
from .search import Sweep, search
from .templates import Templates, access_ports

RESULTS = 2
"""Searches that may be under way or waiting at the output, for each of `config.searches`."""


def control_ports(method: Method) -> dict[str, Member]:
    """How a model gets into the bank and out again. Use them only while no shape is in the core.

    `settings`, `count`: held steady; the first `count` templates are searched.
    `store`, `fetch`, `fetched`: see `access_ports`.
    `query`: the descriptor of the last shape, if that shape had the core to itself.
    """
    return {
        "settings": In(shape(method.settings)),
        "count": In(shape(INDEX)),
        **access_ports(method),
        "query": Out(shape(method.descriptor)),
    }


class Bank(Stage):
    """`i`: descriptors. `o`: results. See `control_ports` for the rest.

    A search takes `count` / `config.memories` cycles, whatever the filter says, and the next
    follows without a gap. Up to `config.searches` share the templates as they are read: a search
    joins at the row that the others have reached, and goes once round.
    `latency` and `interval` are those of a full bank. `i.ready` waits for `i.valid`.
    """

    def __init__(self, config: Config, words: Sequence[int] = ()) -> None:
        method = config.method
        super().__init__(
            i=sink(method.descriptor), o=source(method.result), **control_ports(method)
        )
        m, most = self.m, RESULTS * config.searches
        # A bit for each search.
        running, first, start = (Signal(config.searches) for _ in range(3))
        last = Cat(Sweep(m, config, self.count, bit).last for bit in running)
        free = ~running | last
        wanted, begun = Signal(), Signal()
        pending = Signal(range(most + 1))
        for index in range(config.searches):
            m.d.comb += start[index].eq(wanted & free[index] & ~free[:index].any())
        m.d.sync += [
            # `begun` keeps a query that has been started, but not yet taken, from starting again.
            begun.eq(start.any() | begun & ~self.i.ready),
            wanted.eq(self.i.valid & ~begun & ~start.any() & (pending != most)),
            pending.eq(pending + first.any() - fire(self.o)),
            running.eq(start | running & ~last),
            first.eq(start),
        ]

        m.submodules.templates = templates = Templates(config, words)
        sweep = Sweep(m, config, self.count, running.any())
        m.d.comb += [templates.searching.eq(running.any()), templates.row.eq(sweep.row)]
        forward(m, access_ports(method), self, templates)

        queries = [Signal(shape(method.descriptor), reset_less=True) for _ in first]
        taking = Cat(Pipeline(m, bit).valid_after(templates.latency - 1) for bit in first)
        m.d.comb += [self.i.ready.eq(taking.any()), self.query.eq(queries[0])]
        results = stream.Signature(shape(method.result)).create()
        for index, query in enumerate(queries):
            with m.If(taking[index]):
                m.d.sync += query.eq(self.i.payload)
            pipe = Pipeline(m, running[index] & last[index])
            pipe.reach(templates.latency)
            result = search(
                pipe, config, sweep, first[index], templates.words, query, self.settings
            )
            # All searches take equally long, so they end in order, and never two at once.
            with m.If(pipe.valid):
                m.d.comb += results.valid.eq(1)
            with m.If(pipe.valid if index else 1):
                m.d.comb += results.payload.eq(result)
        connect(m, queue(m, results, most + 1), self.o)
        rows = config.capacity // config.memories
        self.latency = rows + pipe.depth + 3
        self.interval = max(-(-rows // config.searches), -(-(self.latency + 1) // most))
