"""Raw moments of a mask or a window."""

from amaranth import Cat, Mux, Signal, Value

from gspped.model.descriptor import moments as model
from gspped.model.descriptor.moments import COORDINATES

from ..config import Config
from ..parts.pipeline import Pipeline, lookup, ones
from ..parts.streams import Counter, Stage, fire, sink, source

LOOKUP_INPUTS = 5


class Moments(Stage):
    """`i`: `config.words` words a shape, one a cycle, the leftmost pixel in bit 0.
    `o`: one record a shape.

    The last word of a shape waits until the record of the shape before has been taken.
    """

    def __init__(self, config: Config, moments: model.Moments) -> None:
        super().__init__(i=sink(config.pixels), o=source(moments.record))
        m = self.m
        word = Counter(m, config.words, fire(self.i))
        split = config.row_words.bit_length() - 1
        occupied = Signal()
        m.d.comb += self.i.ready.eq(~(word.last & occupied))
        with m.If(fire(self.i) & word.last):
            m.d.sync += occupied.eq(1)

        pipe = Pipeline(m, fire(self.i))
        pixels, column, row = pipe.stage(self.i.payload, word.value[:split], word.value[split:])
        powers = sorted({p for p, _ in moments.powers.values()})
        terms = pipe.stage([_terms(config, pixels, column, p) for p in powers])
        across = dict(zip(powers, pipe.sums(*terms), strict=True))

        row = pipe.keep(row)
        weighted = {name: (p, q) for name, (p, q) in moments.powers.items() if q}
        factors = [(across[p], lookup(COORDINATES**q, row)) for p, q in weighted.values()]
        addends = dict(zip(weighted, pipe.products(*factors), strict=True))
        addends = {
            name: pipe.keep(addends[name] if q else across[p])
            for name, (p, q) in moments.powers.items()
        }
        addends = dict(zip(addends, pipe.stage(list(addends.values())), strict=True))

        totals, held = (Signal(self.o.payload.shape(), reset_less=True) for _ in range(2))
        first = pipe.keep_input(word.first)
        with m.If(pipe.valid):
            m.d.sync += [
                totals[name].eq(Mux(first, 0, totals[name]) + addend)
                for name, addend in addends.items()
            ]
        pipe.stage()
        m.d.comb += self.o.payload.eq(held)
        with m.If(pipe.valid & pipe.keep_input(word.last)):
            m.d.sync += [held.eq(totals), self.o.valid.eq(1)]
        with m.If(fire(self.o)):
            m.d.sync += [self.o.valid.eq(0), occupied.eq(0)]
        self.latency, self.interval = pipe.depth + 1, config.words


def _terms(config: Config, pixels: Value, column: Value, power: int) -> list[Value]:
    """Parts of the word's sum of x**power, each one table of a few pixels and the word's place."""
    if power == 0:
        return [ones(pixels[start : start + 4]) for start in range(0, config.pixels, 4)]
    size = 1 << (LOOKUP_INPUTS - len(column)).bit_length() - 1
    weights = (COORDINATES**power).reshape(config.row_words, -1, size)
    return [
        lookup(
            (
                sum(int(weight) for bit, weight in enumerate(place) if pattern >> bit & 1)
                for place in weights[:, group]
                for pattern in range(1 << size)
            ),
            Cat(pixels.word_select(group, size), column),
        )
        for group in range(config.pixels // size)
    ]
