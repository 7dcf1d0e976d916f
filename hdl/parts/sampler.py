"""Reads masks at any points, several a cycle."""

from amaranth import Cat, Module, Shape, Signal, Value
from amaranth.lib import memory

from gspped.model.formats import SIDE

from .pipeline import Pipeline, narrow
from .streams import Counter, Stream, fire
from .verilog import UNINITIALISED

SLOTS = 4
"""Masks that a sampler keeps."""


class Sampler:
    """Keeps the words of SLOTS masks, with a copy for each lane, and works through them in order.

    `begin` pulses when work on a mask begins, and `end` with its last points. `stored` says that a
    whole mask waits; it takes three cycles to notice a `begin`.
    """

    def __init__(self, m: Module, masks: Stream, begin: Value, end: Value) -> None:
        self.m, self._masks, self._end = m, masks, end
        self._words = SIDE * SIDE // len(masks.payload)
        written = Counter(m, self._words, fire(masks))
        finished = fire(masks) & written.last
        self._address = Cat(written.value, Counter(m, SLOTS, finished).value)
        self._slot = Counter(m, SLOTS, end).value
        # Masks that wait for their turn, and slots that are still in use.
        waiting, used = Signal(range(SLOTS + 1)), Signal(range(SLOTS + 1))
        self.stored, self._released, begun = Signal(), Signal(), Signal()
        m.d.comb += masks.ready.eq(~used[-1])
        m.d.sync += [
            begun.eq(begin),
            waiting.eq(waiting + finished - begun),
            self.stored.eq(waiting != 0),
            used.eq(used + finished - self._released),
        ]

    def line(
        self,
        pipe: Pipeline,
        lanes: int,
        first: list[Value],
        strides: list[Value],
        point: Shape,
        fraction: int,
    ) -> Value:
        """The pixels at `lanes` points that are two `strides` apart, or 0 outside the mask.

        `first` and `strides` are x and y. `end` belongs to the first stage of the `pipe`.
        """
        m, places = self.m, [[place] for place in first]
        # Each stage doubles the number of lanes that know their place.
        while (count := len(places[0])) < lanes:
            places, strides = pipe.stage(
                [
                    known + [narrow(place + 2 * count * stride, point) for place in known]
                    for known, stride in zip(places, strides, strict=True)
                ],
                strides,
            )

        writing = Pipeline(m, fire(self._masks))
        address, pixels = writing.stage(self._address, self._masks.payload)
        slot = pipe.keep_input(self._slot)
        # A slot is free once its last read is too close for a new write to overtake it.
        m.d.comb += self._released.eq(pipe.valid & pipe.keep_input(self._end))
        samples = []
        for lane, (x, y) in enumerate(zip(*places, strict=True)):
            copy = memory.Memory(
                shape=len(pixels), depth=SLOTS * self._words, init=[], attrs={UNINITIALISED: "yes"}
            )
            m.submodules[f"copy{lane}"] = copy
            write = copy.write_port()
            m.d.comb += [write.addr.eq(address), write.data.eq(pixels), write.en.eq(writing.valid)]
            path = pipe.branch()
            samples.append(self._pixel(path, copy, slot, x[fraction:], y[fraction:]))
        pipe.reach(path.depth)
        return Cat(samples)

    def _pixel(self, pipe: Pipeline, copy: memory.Memory, slot: Value, x: Value, y: Value) -> Value:
        bits, in_word = SIDE.bit_length() - 1, copy.shape.bit_length() - 1
        read = copy.read_port()
        self.m.d.comb += read.addr.eq(Cat(x[in_word:bits], y[:bits], slot))
        inside, column = pipe.stage(Cat(x[bits:], y[bits:]) == 0, x[:in_word])
        word, inside, column = pipe.stage(read.data, inside, column)
        return pipe.stage(word.bit_select(column, 1) & inside)
