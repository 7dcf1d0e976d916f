"""The link's bytes as beats. The simulated board takes only one pixel a beat."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from gspped.hdl.config import Config
from gspped.hdl.link.pixels import Gather
from gspped.model.frames.formats import SETTINGS, Settings
from gspped.model.synthetic import patterns


@pytest.mark.parametrize("colour", [False, True])
def test_sixteen_pixels_a_beat(random, colour):
    gather, channels = Gather(Config(frame_pixels=16, colour=True)), 1 + 2 * colour

    async def bench(ctx):
        for width in 2, 16, 17, 47:
            frame = random.integers(256, size=(3, width, channels), dtype=np.uint8)
            settings = Settings(width, len(frame), colour=colour).record
            ctx.set(gather.settings.as_value(), SETTINGS.integers(settings)[0])
            ctx.set(gather.restart, 1)
            await ctx.tick()
            ctx.set(gather.restart, 0)
            beats = []
            for byte in frame.tobytes():
                for valid in [0] * random.integers(2) + [1]:
                    ctx.set(gather.i.valid, valid)
                    ctx.set(gather.i.payload, byte if valid else 99)
                    await ctx.tick()
                    if ctx.get(gather.o.valid):
                        beats += ctx.get(gather.o.payload.as_value()).to_bytes(49, "little")
            ctx.set(gather.i.valid, 0)
            got = np.reshape(beats, (-1, 49))
            assert (got[:, -1] == patterns.beats(frame, 16)[:, -1]).all()
            assert (got[:, :-1].reshape(3, -1, 3)[:, :width, :channels] == frame).all()

    simulator = Simulator(gather)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
