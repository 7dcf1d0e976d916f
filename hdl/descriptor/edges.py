"""Directional convolution: the four 5x5 kernels of the paper's pseudocode."""

import numpy as np
from amaranth import Cat, Signal, Value
from amaranth.lib import data

from gspped.model.descriptor.edges import BORDER, DIRECTIONS, KERNELS, RESPONSE
from gspped.model.formats import SIDE, Format

from ..config import Config
from ..parts import packed
from ..parts.pipeline import Pipeline, lookup, ones
from ..parts.streams import Counter, Stage, shape, sink, source


def edge_word(config: Config, value: Format) -> data.ArrayLayout:
    """A word of edge maps, indexed [pixel][direction]."""
    return data.ArrayLayout(shape(value.times(DIRECTIONS)), config.pixels)


class Edges(Stage):
    """`i`: words of windows. `o`: an edge word of RESPONSE for each. One word a cycle.

    A word comes out two rows and a word after it went in. Between shapes the stage empties
    itself, but once the next shape has begun, it is that shape's words that push the rest out.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(i=sink(config.pixels), o=source(edge_word(config, RESPONSE)))
        m, pixels = self.m, config.pixels
        advance, shift = Signal(), Signal()
        entering = Counter(m, config.words, advance & self.i.valid)
        m.d.comb += [
            advance.eq(self.o.ready | ~self.o.valid),
            self.i.ready.eq(advance),
            shift.eq(self.i.valid | entering.first),
        ]

        # The rows end to end, the oldest pixel in bit 0, and which words on the way in are real.
        ahead = BORDER * config.row_words + 1
        centre = BORDER * SIDE + BORDER
        line = Signal(centre + (ahead + 1) * pixels, reset_less=True)
        real = Signal(ahead + 1)
        with m.If(advance & shift):
            m.d.sync += line.eq(Cat(line[pixels:], self.i.payload))
            m.d.sync += real.eq(Cat(real[1:], self.i.valid))
        # `fresh` marks the cycle in which a real word has just reached the centre.
        fresh = Signal()
        with m.If(advance):
            m.d.sync += fresh.eq(shift & real[1])

        # Which neighbouring rows and columns lie inside the window, for the word at the centre.
        arriving = advance & shift & real[1]
        column = Counter(m, config.row_words, arriving)
        row = Counter(m, SIDE, arriving & column.last)
        offsets = range(-BORDER, BORDER + 1)
        rows, left, right = Signal(len(offsets)), Signal(), Signal()
        with m.If(arriving):
            inside = (
                lookup((0 <= y + dy < SIDE for y in range(SIDE)), row.value) for dy in offsets
            )
            m.d.sync += [rows.eq(Cat(inside)), left.eq(~column.first), right.eq(~column.last)]

        def tap(x: int, dy: int) -> Value:
            side = left if x < 0 else right if x >= pixels else 1
            return line[centre + dy * SIDE + x] & rows[BORDER + dy] & side

        pipe = Pipeline(m, fresh, advance)
        patch = pipe.stage(
            [[tap(x, dy) for x in range(-BORDER, pixels + BORDER)] for dy in offsets]
        )

        def counts(pixel: int, sign: int) -> list[Value]:
            taps = (np.argwhere(kernel == sign) for kernel in KERNELS)
            return [_count([patch[y][pixel + x] for y, x in each]) for each in taps]

        plus, minus = pipe.stage([[counts(k, sign) for k in range(pixels)] for sign in (1, -1)])
        gaps = packed.subtract(plus, minus)
        responses = pipe.stage([[packed.magnitude(gap) for gap in pixel] for pixel in gaps])
        m.d.comb += [self.o.payload.eq(Cat(responses)), self.o.valid.eq(pipe.valid)]
        self.latency, self.interval = ahead + 1 + pipe.depth, config.words


def _count(taps: list[Value]) -> Value:
    """The set bits among five. Two small tables take half the LUTs of a large one."""
    three, (d, e) = ones(Cat(taps[:3])), taps[3:]
    return lookup(((code & 3) + (code >> 2).bit_count() for code in range(16)), Cat(three, d, e))
