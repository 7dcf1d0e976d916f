"""Max-select soft threshold: equation 12, made continuous, with the tolerance b = 2."""

from amaranth import Cat, Mux, Value

from gspped.model.descriptor.edges import RESPONSE
from gspped.model.descriptor.threshold import STRENGTH

from ..config import Config
from ..parts.pipeline import Pipeline, lookup
from ..parts.streams import Stage, sink, source
from .edges import edge_word


class SoftThreshold(Stage):
    """`i`: edge words of RESPONSE. `o`: edge words of STRENGTH. One word a cycle."""

    def __init__(self, config: Config) -> None:
        super().__init__(i=sink(edge_word(config, RESPONSE)), o=source(edge_word(config, STRENGTH)))
        pipe = Pipeline.between(self.m, self.i, self.o)
        responses = [list(pixel) for pixel in self.i.payload]
        strongest, responses = pipe.stage([_largest(pixel) for pixel in responses], responses)
        strengths = pipe.stage(
            [
                _soften(response, top)
                for pixel, top in zip(responses, strongest, strict=True)
                for response in pixel
            ]
        )
        self.m.d.comb += [self.o.payload.eq(Cat(strengths)), self.o.valid.eq(pipe.valid)]
        self.latency, self.interval = pipe.depth, config.words


def _largest(responses: list[Value]) -> Value:
    """Bit by bit from the top. No response is above 5, so none has both of its upper bits set."""
    ones, twos, fours = (
        Cat(response[bit] for response in responses) for bit in range(RESPONSE.bits)
    )
    odd = Mux(fours.any(), ones & fours, Mux(twos.any(), ones & twos, ones))
    return Cat(odd.any(), twos.any() & ~fours.any(), fours.any())


def _soften(response: Value, strongest: Value) -> Value:
    upper = Cat(response[1:], strongest[1:])
    codes = range(1 << RESPONSE.bits - 1)
    same, one_apart = (
        lookup((top - own == gap for top in codes for own in codes), upper) for gap in range(2)
    )
    close = same | one_apart & response[0] & ~strongest[0]
    # Of two numbers that differ by at most one, the lowest bits tell whether they are equal.
    return Mux(close, Mux(response[0] == strongest[0], strongest.shift_left(1), strongest), 0)
