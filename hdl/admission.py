"""Emptying the core, so that its model can change or another user can have it."""

from amaranth import Module, Signal, Value

from .parts.streams import Counter, Stream, connect, fire


def admit(
    m: Module, length: int, words: Stream, core: Stream, answered: Value, hold: Value, most: int
) -> Signal:
    """Pass `words` on to the `core`, but begin no mask of that `length` while `hold` is high.

    `answered` pulses for each result, and at `most` that many shapes wait for theirs. The level
    that this returns rises once none does, and falls a cycle after `hold`.
    """
    word = Counter(m, length, fire(words))
    admitting, begun, drained = Signal(), Signal(), Signal()
    with m.If(admitting | ~word.first):
        connect(m, words, core)
    m.d.comb += core.payload.eq(words.payload)
    shapes = Signal(range(most + 1))
    m.d.sync += [
        begun.eq(fire(words) & word.first),
        shapes.eq(shapes + begun - answered),
        admitting.eq(~hold),
        drained.eq(hold & ~admitting & word.first & (shapes == 0)),
    ]
    return drained
