"""Rotate and resize: each window pixel takes the nearest mask pixel, or 0 outside the mask."""

from amaranth import Signal
from amaranth.lib import fifo

from gspped.model.descriptor.axes import CENTRE
from gspped.model.descriptor.pose import POSE, STEP
from gspped.model.descriptor.resample import POSITION
from gspped.model.formats import SIDE

from ..config import Config
from ..parts.pipeline import Job, Pipeline
from ..parts.sampler import Sampler
from ..parts.streams import Counter, Stage, connect, fire, shape, sink, source

BUFFER = 32
"""Words between the pipeline, which cannot stop, and the output."""


class Resample(Stage):
    """`mask`: words of masks, of which SLOTS are kept. `i`: the POSE of each.
    `o`: the words of its window, one a cycle and without a gap between shapes.

    `latency` counts from the pose.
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
        word, column = Counter(m, config.words, step), Counter(m, config.row_words, step)
        sampler = Sampler(m, self.mask, fire(start), step & word.last)
        m.d.comb += [
            step.eq(running & room),
            start.ready.eq(sampler.stored & (~running | room & word.last)),
        ]
        m.d.sync += running.eq(fire(start) | running & ~(room & word.last))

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
            places.append(place)
            strides.append(stride)
        pixels = sampler.line(pipe, config.pixels, places, strides, shape(POSITION), STEP.fraction)
        m.d.comb += [buffer.w_data.eq(pixels), buffer.w_en.eq(pipe.valid)]
        m.d.sync += room.eq(buffer.level < BUFFER - pipe.depth - 2)
        self.latency = job.depth + config.words + pipe.depth + 2
        self.interval = config.words
