"""Masks as they travel: packed bits or run lengths."""

from amaranth import Cat, Mux, Signal

from gspped.model.mask import MASK_BYTES
from gspped.model.protocol import LONG_RUN, Coding

from ..parts.streams import Stage, fire, sink, source
from .bytes import MESSAGE


class MaskDecoder(Stage):
    """`i`: a coding byte and the mask, as one message. `o`: always exactly MASK_BYTES of pixels.
    `bad`: afterwards, whether the message was no valid mask.
    """

    def __init__(self) -> None:
        super().__init__(i=sink(MESSAGE), o=source(8), bad=source(1))
        m = self.m
        byte, bad = self.i.payload.data, self.bad.payload
        sent = Signal(range(MASK_BYTES + 1))
        complete = sent[-1]
        ended, colour, flip = Signal(), Signal(), Signal()
        # The byte that is being filled, and the pixel, counted from its start, where the run ends.
        pixels, start, stop = Signal(8), Signal(3), Signal(9)
        painted = Cat(Mux(start > bit, pixels[bit], colour) for bit in range(8))
        with m.If(fire(self.o)):
            m.d.sync += sent.eq(sent + 1)
        with m.If(fire(self.i)):
            m.d.sync += ended.eq(self.i.payload.last)

        with m.FSM():
            with m.State("coding"):
                m.d.comb += self.i.ready.eq(1)
                m.d.sync += [signal.eq(0) for signal in (sent, colour, start, stop)]
                m.d.sync += bad.eq((byte != Coding.BITS) & (byte != Coding.RUNS))
                with m.If(self.i.valid & (byte == Coding.BITS)):
                    m.next = "bits"
                with m.Elif(self.i.valid):
                    m.next = "next run"
            with m.State("bits"):
                with m.If(ended | complete):
                    m.d.sync += bad.eq(ended != complete)
                    m.next = "pad"
                with m.Else():
                    m.d.comb += [self.o.valid.eq(self.i.valid), self.i.ready.eq(self.o.ready)]
                    m.d.comb += self.o.payload.eq(byte)
            with m.State("next run"):
                m.d.comb += self.i.ready.eq(~ended)
                m.d.sync += [stop.eq(start + byte), flip.eq(byte != LONG_RUN)]
                with m.If(ended):
                    m.d.sync += colour.eq(0)
                    m.next = "pad"
                with m.Elif(self.i.valid):
                    m.next = "run"
            with m.State("run"):
                m.d.comb += self.o.payload.eq(painted)
                with m.If(complete):
                    m.d.sync += bad.eq(bad | (stop != 0))
                    m.next = "next run"
                with m.Elif(stop[3:] == 0):
                    m.d.sync += [pixels.eq(painted), start.eq(stop), colour.eq(colour ^ flip)]
                    m.next = "next run"
                with m.Else():
                    m.d.comb += self.o.valid.eq(1)
                    with m.If(self.o.ready):
                        m.d.sync += [start.eq(0), stop.eq(stop - 8)]
            with m.State("pad"):
                m.d.comb += [self.o.valid.eq(~complete), self.o.payload.eq(painted)]
                m.d.comb += self.i.ready.eq(~ended)
                with m.If(self.o.ready):
                    m.d.sync += start.eq(0)
                with m.If(complete & ended):
                    m.next = "report"
            with m.State("report"):
                m.d.comb += self.bad.valid.eq(1)
                with m.If(self.bad.ready):
                    m.next = "coding"
