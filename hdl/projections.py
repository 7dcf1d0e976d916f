"""Projections: each edge map is summed along its own direction into 16 bins."""

import numpy as np
from amaranth import Array as Choice
from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory

from gspped.model.edges import DIRECTIONS
from gspped.model.formats import Array, Format
from gspped.model.method import Method
from gspped.model.projections import BINS, CELL, CELLS, ELEMENTS
from gspped.model.threshold import STRENGTH

from .config import Config
from .edges import edge_word
from .pipeline import Pipeline, lookup, narrow
from .streams import Counter, Stage, fire, shape, sink, source

PAGES = 2
_STRIP = Format(0, CELL * STRENGTH.high)


def sum_format(method: Method) -> Format:
    return Format(0, int(method.weights.sum(axis=(1, 2)).max()) * CELL * _STRIP.high)


class Projections(Stage):
    """`i`: edge words of STRENGTH, one a cycle. `o`: the ELEMENTS sums of a shape, one a cycle.

    A word is cut into strips one cell wide. A strip feeds one even and one odd bin in each
    direction, so it has eight small memories of running sums to itself, and the strips' shares
    are added on the way out. Each memory has two pages: one fills while the other is read.
    `i.ready` comes from a register, and falls only between shapes.
    """

    def __init__(self, config: Config) -> None:
        total = sum_format(config.method)
        super().__init__(i=sink(edge_word(config, STRENGTH)), o=source(total))
        m, strips = self.m, config.pixels // CELL
        word = Counter(m, config.words, fire(self.i))
        page = Counter(m, PAGES, fire(self.i) & word.last)
        split = config.row_words.bit_length() - 1

        pipe = Pipeline(m, fire(self.i))
        pairs, place = pipe.stage(
            [
                [
                    self.i.payload[pixel][direction] + self.i.payload[pixel + 1][direction]
                    for pixel in range(strip * CELL, (strip + 1) * CELL, 2)
                ]
                for direction in range(DIRECTIONS)
                for strip in range(strips)
            ],
            Cat(word.value[:split], word.value[split + CELL.bit_length() - 1 :]),
        )
        top = pipe.keep(word.value[split:][: CELL.bit_length() - 1] == 0)
        write_page = pipe.keep(page.value)

        advance, reading = Signal(), Signal()
        element = Counter(m, ELEMENTS, advance & reading)
        read_page = Counter(m, PAGES, advance & reading & element.last)
        m.d.comb += advance.eq(self.o.ready | ~self.o.valid)
        parity, pair, direction = element.value[0], element.value[1:4], element.value[4:]
        out = Pipeline(m, reading, advance)
        address = out.stage(Cat(pair, read_page.value))

        shares: list[list[Value]] = [[] for _ in range(strips)]
        for index, halves in enumerate(pairs):
            way, strip = divmod(index, strips)
            for odd in range(2):
                weights = config.method.weights[way, :, strip::strips, odd::2]
                if not weights.any():
                    shares[strip].append(Const(0))
                    continue
                path = pipe.branch()
                sums = _accumulate(m, path, weights, halves, place, top, write_page)
                read = sums.read_port(domain="comb")
                m.d.comb += read.addr.eq(address)
                shares[strip].append(read.data)
        shares = out.stage(shares)
        choice = out.keep(Cat(parity, direction))
        (found,) = out.sums(out.stage([Choice(options)[choice] for options in shares]))
        m.d.comb += [self.o.payload.eq(found), self.o.valid.eq(out.valid)]

        # Pages that hold a whole shape or are about to, and those whose last sum is written.
        taken, complete = Signal(range(PAGES + 1)), Signal(range(PAGES + 1))
        done = advance & reading & element.last
        m.d.comb += [self.i.ready.eq(~taken[-1]), reading.eq(complete != 0)]
        m.d.sync += [
            taken.eq(taken + (fire(self.i) & word.last) - (fire(self.o) & out.keep(element.last))),
            complete.eq(complete + (path.valid & path.keep(word.last)) - done),
        ]
        self.latency = path.depth + ELEMENTS + out.depth
        self.interval = max(config.words, (config.words + self.latency + 1) // PAGES)


def _accumulate(
    m: Module,
    pipe: Pipeline,
    weights: Array,
    halves: list[Value],
    place: Value,
    top: Value,
    page: Value,
) -> memory.Memory:
    """Running sums for `weights`, given as [cell row, word of the row, bin].

    The first strip that a bin meets overwrites it, so nothing has to be cleared.
    """
    table = weights.reshape(-1, BINS // 2)
    assert len(table) <= CELLS**2 and (np.count_nonzero(table, axis=1) <= 1).all()
    bins, weight = table.argmax(axis=1), table.max(axis=1)
    opens = (table.cumsum(axis=0) == table)[np.arange(len(table)), bins]
    total = Format(0, int(table.sum(axis=0).max()) * CELL * _STRIP.high)

    strip, factor, address, opening, top = pipe.stage(
        narrow(halves[0] + halves[1], shape(_STRIP)),
        lookup(weight, place),
        Cat(lookup(bins, place) | Const(0, range(BINS // 2)), page),
        lookup(opens, place),
        top,
    )
    terms = [Mux(bit, strip, 0).shift_left(shift) for shift, bit in enumerate(factor)]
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
