"""Projections: each edge map is summed along its own direction into 16 bins."""

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory
from amaranth.utils import exact_log2

from gspped.model.descriptor.edges import DIRECTIONS
from gspped.model.descriptor.method import Method
from gspped.model.descriptor.projections import BINS, CELL, CELLS, ELEMENTS
from gspped.model.descriptor.threshold import STRENGTH
from gspped.model.formats import Array, Format

from ..config import Config
from ..parts.pipeline import Pipeline, lookup
from ..parts.streams import Counter, Stage, fire, shape, sink, source
from .cells import WHOLE, pieces
from .edges import edge_word

PAGES = 2


def sum_format(method: Method) -> Format:
    return Format(0, int(method.weights.sum(axis=(1, 2)).max()) * WHOLE.high)


class Projections(Stage):
    """`i`: edge words of STRENGTH, one a cycle. `o`: the ELEMENTS sums of a shape, one a cycle.

    A few `pieces` come in each cycle. A piece feeds one even and one odd bin in each direction, so
    it has eight small memories of running sums to itself, and the pieces' shares are added on the
    way out. Each memory has two pages: one fills while the other is read.
    `i.ready` comes from a register, and falls only between shapes.
    """

    def __init__(self, config: Config) -> None:
        total = sum_format(config.method)
        super().__init__(i=sink(edge_word(config, STRENGTH)), o=source(total))
        m = self.m
        word = Counter(m, config.words, fire(self.i))
        incoming = pieces(m, config, fire(self.i), self.i.payload)
        count = len(incoming.sums)
        step = Counter(m, config.words, incoming.valid)
        page = Counter(m, PAGES, incoming.valid & step.last)
        column_bits, row_bits = exact_log2(CELLS // count), exact_log2(CELL // incoming.rows)
        place = Cat(step.value[:column_bits], step.value[column_bits + row_bits :])
        top = ~step.value[column_bits:][:row_bits].any()
        pipe = Pipeline(m, incoming.valid)

        advance, reading = Signal(), Signal()
        element = Counter(m, ELEMENTS, advance & reading)
        read_page = Counter(m, PAGES, advance & reading & element.last)
        m.d.comb += advance.eq(self.o.ready | ~self.o.valid)
        parity, pair, direction = element.value[0], element.value[1:4], element.value[4:]
        out = Pipeline(m, reading, advance)
        # All shares but the chosen one are cleared in their registers, so an OR picks that out.
        address, others = out.stage(
            Cat(pair, read_page.value),
            [Cat(parity, direction) != index for index in range(2 * DIRECTIONS)],
        )

        shares: list[list[Value]] = [[] for _ in range(count)]
        for way, cell, odd in np.ndindex(DIRECTIONS, count, 2):
            weights = config.method.weights[way, :, cell::count, odd::2]
            if not weights.any():
                continue
            path = pipe.branch()
            sums = _accumulate(m, path, weights, incoming.sums[cell][way], place, top, page.value)
            read = sums.read_port(domain="comb")
            m.d.comb += read.addr.eq(address)
            shares[cell].append(Mux(others[2 * way + odd], 0, read.data))
        (found,) = out.sums(out.stage([_any_of(options) for options in out.stage(shares)]))
        m.d.comb += [self.o.payload.eq(found), self.o.valid.eq(out.valid)]

        # Pages that hold a whole shape or are about to, and those whose last sum is written.
        taken, complete = Signal(range(PAGES + 1)), Signal(range(PAGES + 1))
        done = advance & reading & element.last
        m.d.comb += [self.i.ready.eq(~taken[-1]), reading.eq(complete != 0)]
        m.d.sync += [
            taken.eq(
                taken + (fire(self.i) & word.last) - (fire(self.o) & out.keep_input(element.last))
            ),
            complete.eq(complete + (path.valid & path.keep_input(step.last)) - done),
        ]
        self.latency = incoming.latency + path.depth + ELEMENTS + out.depth
        self.interval = max(config.words, (config.words + self.latency + 1) // PAGES)


def _accumulate(
    m: Module,
    pipe: Pipeline,
    weights: Array,
    piece: Value,
    place: Value,
    top: Value,
    page: Value,
) -> memory.Memory:
    """Running sums for `weights`, given as [cell row, step along the row, bin].

    The first piece that a bin meets overwrites it, so nothing has to be cleared.
    """
    table = weights.reshape(-1, BINS // 2)
    assert len(table) <= CELLS**2 and (np.count_nonzero(table, axis=1) <= 1).all()
    bins, weight = table.argmax(axis=1), table.max(axis=1)
    opens = (table.cumsum(axis=0) == table)[np.arange(len(table)), bins]
    total = Format(0, int(table.sum(axis=0).max()) * WHOLE.high)

    piece, factor, address, opening, top = pipe.stage(
        piece,
        lookup(weight, place),
        Cat(lookup(bins, place) | Const(0, range(BINS // 2)), page),
        lookup(opens, place),
        top,
    )
    terms = [Mux(bit, piece, 0).shift_left(shift) for shift, bit in enumerate(factor)]
    addend, address, fresh, used = pipe.stage(
        # No weight has more than one of its upper bits set.
        _any_of(terms[:1]) + _any_of(terms[1:]),
        address,
        opening & top,
        factor != 0,
    )
    sums = memory.Memory(shape=shape(total), depth=BINS, init=[])
    m.submodules += sums
    read, write = sums.read_port(domain="comb"), sums.write_port()
    m.d.comb += [
        read.addr.eq(address),
        write.addr.eq(address),
        write.data.eq(Mux(fresh, 0, read.data) + addend),
        write.en.eq(pipe.valid & used),
    ]
    return sums


def _any_of(terms: list[Value]) -> Value:
    return terms[0] | _any_of(terms[1:]) if terms else Const(0)
