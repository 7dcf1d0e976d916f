"""Max-select soft threshold: equation 12, made continuous, with the tolerance b = 2."""

from amaranth import Cat, Mux, Value

from gspped.model.edges import RESPONSE
from gspped.model.threshold import STRENGTH

from .config import Config
from .edges import edge_word
from .pipeline import Pipeline, lookup
from .streams import Stage, sink, source

_LEVELS = range(1, RESPONSE.high + 1)


class Threshold(Stage):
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
    """The largest is the number of levels that any response reaches."""
    codes = range(1 << RESPONSE.bits)
    reached = Cat(
        Cat(lookup((code >= level for code in codes), response) for response in responses).any()
        for level in _LEVELS
    )
    return lookup((code.bit_length() for code in range(1 << len(reached))), reached)


def _soften(response: Value, strongest: Value) -> Value:
    codes = range(1 << RESPONSE.bits)
    close = lookup((top - own <= 1 for top in codes for own in codes), Cat(response, strongest))
    # Of two numbers that differ by at most one, the lowest bits tell whether they are equal.
    return Mux(close, Mux(response[0] == strongest[0], strongest.shift_left(1), strongest), 0)
