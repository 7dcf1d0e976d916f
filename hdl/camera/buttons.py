"""The board's buttons, without their bounce."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data

from ..parts.crossing import synchronised
from ..parts.pipeline import delayed

BUTTONS = data.StructLayout(dict.fromkeys(("fire1", "fire2", "up", "down", "left", "right"), 1))
BOUNCE_MS = 8


def debounced(m: Module, pins: data.View, millisecond: int) -> tuple[data.View, data.View]:
    """Which buttons are held, and a pulse for each press. A level counts once two samples agree."""
    timer, now = Signal(range(BOUNCE_MS * millisecond)), synchronised(m, pins).as_value()
    before, held = Signal(BUTTONS.size), Signal(BUTTONS.size)
    m.d.sync += timer.eq(Mux(timer == 0, BOUNCE_MS * millisecond - 1, timer - 1))
    with m.If(timer == 0):
        m.d.sync += [before.eq(now), held.eq(now & before | held & (now | before))]
    return BUTTONS(held), BUTTONS(held & ~delayed(m, held))
