"""Rotate and resize: each window pixel takes the nearest mask pixel, or 0 outside the mask."""

from amaranth import Cat, Signal, Value
from amaranth.lib import fifo, memory

from gspped.model.descriptor.axes import CENTRE
from gspped.model.descriptor.pose import POSE, STEP
from gspped.model.descriptor.resample import POSITION
from gspped.model.formats import SIDE

from ..config import Config
from ..parts.pipeline import Job, Pipeline, narrow
from ..parts.streams import Counter, Stage, connect, fire, shape, sink, source
from ..parts.verilog import UNINITIALISED
from .pose import SLOTS

BUFFER = 32
"""Words between the pipeline, which cannot stop, and the output."""


class Resample(Stage):
    """`mask`: words of masks, of which SLOTS are kept. `i`: the POSE of each.
    `o`: the words of its window, one a cycle and without a gap between shapes.

    Every pixel lane reads a copy of the masks of its own. `latency` counts from the pose.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(i=sink(POSE), mask=sink(config.pixels), o=source(config.pixels))
        m = self.m
        m.submodules.buffer = buffer = fifo.SyncFIFOBuffered(width=config.pixels, depth=BUFFER)
        connect(m, buffer.r_stream, self.o)

        # Where the first window pixel lies is worked out while the shape before is resampled.
        job = Job(m, self.i)
        pose = job.input
        across, down = [pose.across_x, pose.across_y], [pose.down_x, pose.down_y]
        diagonals = job.stage([a + d for a, d in zip(across, down, strict=True)])
        middles = [
            centre.shift_left(STEP.fraction - CENTRE.fraction) + SIDE // 2 * STEP.one
            for centre in (pose.x, pose.y)
        ]
        middles = job.stage(
            [middle + step for middle, step in zip(middles, diagonals, strict=True)]
        )
        corners = [middle - step * SIDE for middle, step in zip(middles, diagonals, strict=True)]
        start = source(POSITION.times(2)).signature.create()
        job.finish(start, {"corners": start.payload}, corners=corners)

        running, room, step = Signal(), Signal(), Signal()
        written = Counter(m, config.words, fire(self.mask))
        word, column = Counter(m, config.words, step), Counter(m, config.row_words, step)
        write_slot = Counter(m, SLOTS, fire(self.mask) & written.last)
        read_slot = Counter(m, SLOTS, step & word.last)
        # Masks that wait for their turn, and slots that are still in use.
        waiting, used = Signal(range(SLOTS + 1)), Signal(range(SLOTS + 1))
        stored, begun, released = Signal(), Signal(), Signal()
        m.d.comb += [
            self.mask.ready.eq(~used[-1]),
            step.eq(running & room),
            start.ready.eq(stored & (~running | room & word.last)),
        ]
        finished = fire(self.mask) & written.last
        m.d.sync += [
            begun.eq(fire(start)),
            waiting.eq(waiting + finished - begun),
            stored.eq(waiting != 0),
            used.eq(used + finished - released),
            running.eq(fire(start) | running & ~(room & word.last)),
        ]

        pipe = Pipeline(m, step)
        places, strides = [], []
        for axis in range(2):
            place, next_row = (Signal(shape(POSITION), reset_less=True) for _ in range(2))
            stride, row_stride = (Signal(shape(STEP), reset_less=True) for _ in range(2))
            corner = start.payload[axis]
            with m.If(start.ready):
                m.d.sync += [stride.eq(across[axis]), row_stride.eq(down[axis])]
                m.d.sync += [place.eq(corner), next_row.eq(corner + 2 * down[axis])]
            with m.Elif(step & column.last):
                m.d.sync += [place.eq(next_row), next_row.eq(next_row + 2 * row_stride)]
            with m.Elif(step):
                m.d.sync += place.eq(place + 2 * config.pixels * stride)
            places.append([place])
            strides.append(stride)
        # Each stage doubles the number of lanes that know their place.
        while (lanes := len(places[0])) < config.pixels:
            places, strides = pipe.stage(
                [
                    known + [narrow(place + 2 * lanes * stride, shape(POSITION)) for place in known]
                    for known, stride in zip(places, strides, strict=True)
                ],
                strides,
            )

        writing = Pipeline(m, fire(self.mask))
        address, pixels = writing.stage(Cat(written.value, write_slot.value), self.mask.payload)
        slot = pipe.keep_input(read_slot.value)
        # A slot is free once its last read is too close for a new write to overtake it.
        m.d.comb += released.eq(pipe.valid & pipe.keep_input(word.last))
        samples = []
        for lane, (x, y) in enumerate(zip(*places, strict=True)):
            copy = memory.Memory(
                shape=config.pixels,
                depth=SLOTS * config.words,
                init=[],
                attrs={UNINITIALISED: "yes"},
            )
            m.submodules[f"copy{lane}"] = copy
            write = copy.write_port()
            m.d.comb += [write.addr.eq(address), write.data.eq(pixels), write.en.eq(writing.valid)]
            path = pipe.branch()
            samples.append(self._sample(path, copy, slot, x[STEP.fraction :], y[STEP.fraction :]))
        m.d.comb += [buffer.w_data.eq(Cat(samples)), buffer.w_en.eq(path.valid)]
        m.d.sync += room.eq(buffer.level < BUFFER - path.depth - 2)
        self.latency = job.depth + config.words + path.depth + 2
        self.interval = config.words

    def _sample(
        self, pipe: Pipeline, copy: memory.Memory, slot: Value, x: Value, y: Value
    ) -> Value:
        bits, in_word = SIDE.bit_length() - 1, copy.shape.bit_length() - 1
        read = copy.read_port()
        self.m.d.comb += read.addr.eq(Cat(x[in_word:bits], y[:bits], slot))
        inside, column = pipe.stage(Cat(x[bits:], y[bits:]) == 0, x[:in_word])
        word, inside, column = pipe.stage(read.data, inside, column)
        return pipe.stage(word.bit_select(column, 1) & inside)
