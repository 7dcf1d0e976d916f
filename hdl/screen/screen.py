"""640x480 pixels, 60 times a second."""

from amaranth import Cat, Const, Mux, Signal
from amaranth.lib import data
from amaranth.lib.wiring import In

from gspped.model.camera import view
from gspped.model.camera.view import HEIGHT, WIDTH

from ..frames.formats import pulses
from ..link.arbiter import PAIR, SEEN
from ..parts.pipeline import Pipeline, lookup
from ..parts.streams import Stage
from . import layers, tmds
from .layers import BOX, LETTER, RGB, Ink

COLUMNS, ROWS = 800, 525
HSYNC, VSYNC = range(WIDTH + 16, WIDTH + 112), range(HEIGHT + 10, HEIGHT + 12)
"""Both are active low."""
COLOURS = {Ink.NONE: 0, Ink.PLAIN: 0xFFFFFF, Ink.LABELLED: 0x40FF40, Ink.REJECTED: 0x4060FF}
GUIDES, NO_PICTURE = 0x00D0FF, 0x602000
"""Red is the lowest byte."""
_BEAM = data.StructLayout({"x": range(COLUMNS), "y": range(ROWS), "next": range(ROWS)})


class Screen(Stage):
    """`o`: a pixel's symbols in every cycle. The picture is there while it is `live`, with the
    line and the marked area. `letters` and `boxes` appear together at the next `turn`."""

    def __init__(self) -> None:
        inputs = {"pairs": PAIR, "seen": SEEN, "letters": LETTER, "boxes": BOX}
        super().__init__(
            **{name: pulses(payload).flip() for name, payload in inputs.items()},
            **dict.fromkeys(("turn", "live", "two_tone"), In(1)),
            o=pulses(tmds.SYMBOLS),
        )
        m, beam, page = self.m, Signal(_BEAM, init={"next": 1}), Signal()
        m.d.sync += [beam.x.eq(beam.x + 1), page.eq(page ^ self.turn)]
        with m.If(beam.x == COLUMNS - 1):
            m.d.sync += [beam.x.eq(0), beam.y.eq(beam.next)]
            m.d.sync += beam.next.eq(Mux(beam.next == ROWS - 1, 0, beam.next + 1))

        picture = layers.picture(m, beam, self.pairs, self.seen, self.two_tone)
        cell, dot = layers.text(m, beam, self.letters, page)
        box = layers.boxes(m, beam, self.boxes, page, self.turn)
        pipe = Pipeline(m, Const(1))
        pipe.reach(layers.LATENCY)
        x, y = pipe.keep_input(beam.x), pipe.keep_input(beam.y)
        columns, rows = (view.LEFT - 1, view.RIGHT), (view.TOP - 1, view.BOTTOM)
        area = x.matches(*columns) & (y >= rows[0]) & (y <= rows[1]) & y[2]
        area |= y.matches(*rows) & (x >= columns[0]) & (x <= columns[1]) & x[2]
        behind = Mux(self.live, picture, NO_PICTURE)
        colour = RGB(Signal(RGB.size))
        with m.If(cell):
            shaded = Cat(Cat(each[2:], Const(0, 2)) for each in RGB(behind))
            m.d.sync += colour.eq(Mux(dot, lookup(COLOURS.values(), cell), shaded))
        with m.Elif(box):
            m.d.sync += colour.eq(lookup(COLOURS.values(), box))
        with m.Else():
            m.d.sync += colour.eq(Mux(self.live & (area | (x == view.LINE) & y[1]), GUIDES, behind))

        syncs = Cat((at < span.start) | (at >= span.stop) for at, span in ((x, HSYNC), (y, VSYNC)))
        syncs, active = pipe.stage(syncs, (x < WIDTH) & (y < HEIGHT))
        red, green, blue = colour
        for index, byte in enumerate((blue, green, red)):
            symbol = tmds.encoded(m, byte, Const(0, 2) if index else syncs, active)
            m.d.comb += self.o.payload[index].eq(symbol)
        m.d.comb += self.o.valid.eq(1)
