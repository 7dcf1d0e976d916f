"""From the bytes of a frame to the beats that the front end takes."""

from amaranth import Signal
from amaranth.lib.wiring import In

from gspped.model.frames.formats import COLOUR, SETTINGS

from ..config import Config
from ..frames.formats import POSITION, beat, pulses
from ..parts.streams import Stage, assign, shape


class Gather(Stage):
    """`restart`: a frame with these `settings` follows. `i`: its bytes, three to a pixel if it is
    in colour. `o`: its beats.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(
            restart=In(1), settings=In(shape(SETTINGS)), i=pulses(8).flip(), o=pulses(beat(config))
        )
        m, width = self.m, self.settings.width
        # One bit of each is set: that for the next byte.
        lane, channel = Signal(config.frame_pixels, init=1), Signal(COLOUR.size, init=1)
        left, last, first = Signal(POSITION, reset_less=True), Signal(reset_less=True), Signal()
        gathered = Signal(beat(config), reset_less=True)
        m.d.comb += self.o.payload.eq(gathered)
        for pixel, own_lane in zip(gathered.pixels, lane, strict=True):
            for name, own_channel in zip(COLOUR.fields, channel, strict=True):
                with m.If(own_lane & own_channel):
                    m.d.sync += pixel[name].eq(self.i.payload)

        whole = self.i.valid & (channel[-1] | ~self.settings.colour)
        full = whole & (lane[-1] | last)
        m.d.sync += [self.o.valid.eq(full), *assign(gathered, first=first, last=last)]
        m.d.sync += first.eq(self.restart | first & ~full)
        with m.If(self.restart | whole):
            m.d.sync += channel.eq(1)
        with m.Elif(self.i.valid):
            m.d.sync += channel.eq(channel << 1)
        with m.If(self.restart | whole & last):
            m.d.sync += [lane.eq(1), left.eq(width), last.eq(width == 1)]
        with m.Elif(whole):
            m.d.sync += [lane.eq(lane.rotate_left(1)), left.eq(left - 1), last.eq(left == 2)]
