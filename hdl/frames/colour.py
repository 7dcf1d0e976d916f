"""How far a YCbCr pixel is from the background."""

from typing import Any

from amaranth import Cat, Const, Mux, Value

from gspped.model.formats import BYTE, Format
from gspped.model.frames.colour import SLOPE

from ..parts.arithmetic import saturate
from ..parts.pipeline import Pipeline

_HALF = Format.unsigned(BYTE.bits - 1)
"""A difference in chroma counts twice, so half of the range is enough."""


def distance(pipe: Pipeline, pixel: Any, backdrop: Any, lenient: bool = False) -> Value:
    """Takes two multipliers."""
    y, usual, vivid = (pipe.mark(each) for each in (pixel.y, backdrop.y, backdrop.vivid))
    chromas = [pipe.mark(Cat(c[:-1], ~c[-1]).as_signed()) for c in (pixel.cb, pixel.cr)]
    slopes = [pipe.mark(slope) for slope in (backdrop.cb, backdrop.cr)]
    brighter, darker = pipe.stage(y - usual, Mux(vivid, usual[1:], usual) - y)
    vivid = pipe.keep(vivid)
    lit, off_level = pipe.stage(
        Mux(brighter[-1] | lenient, pipe.keep(y), pipe.keep(usual)),
        Mux(brighter[-1], saturate(darker, BYTE), Mux(vivid, brighter[1:-1], brighter[:-1])),
    )
    expected = pipe.products(*((pipe.keep(slope), lit) for slope in slopes))
    # The extra low bit brings in the borrow that rounds the product.
    errors = pipe.stage(
        [
            (
                Cat(Const(0, 1), pipe.keep(chroma)).as_signed()
                - each.shift_right(SLOPE.fraction - 1)
            ).shift_right(1)
            for chroma, each in zip(chromas, expected, strict=True)
        ]
    )
    # A size is the inverse of a negative number, and one more.
    signs = [error[-1] for error in errors]
    sizes, signs = pipe.stage(
        [saturate(error[:-1] ^ error[-1].replicate(len(error) - 1), _HALF) for error in errors],
        signs,
    )
    off_colour, sign = pipe.stage((Cat(signs[0], sizes[0]) + Cat(1, sizes[1]))[1:], signs[1])
    level = pipe.keep(off_level)
    total = pipe.stage(Cat(level[0], (Cat(sign, off_colour) + Cat(1, level[1:]))[1:]))
    return pipe.stage(saturate(total, BYTE))
