"""A monitor: from the levels on the DVI pins to a picture, and to the text in it."""

import numpy as np

from gspped.hdl.screen import font
from gspped.model.camera.view import HEIGHT, WIDTH
from gspped.model.errors import GsppedError
from gspped.model.formats import Array

COLUMNS, ROWS = 800, 525
PIXELS = COLUMNS * ROWS
_CONTROLS = {0x354: 0, 0x0AB: 1, 0x154: 2, 0x2AB: 3}


def symbols(levels: Array) -> Array:
    """From a byte of LINES for each cycle, as [pixel, channel]. The clock marks their starts."""
    pairs = np.unpackbits(levels[:, None], axis=1, bitorder="little").reshape(-1, 4, 2)
    bits = pairs.swapaxes(0, 1).reshape(4, -1)
    start = 1 + np.flatnonzero(bits[3, 1:11] > bits[3, :10])[:1].sum()
    whole = bits[:, start : start + (bits.shape[1] - start) // 10 * 10].reshape(4, -1, 10)
    found = np.packbits(whole, axis=2, bitorder="little").view("<u2")[..., 0]
    if (found[3] != 0b11111).any():
        raise GsppedError("the DVI clock is not steady")
    return found[:3].T


def decoded(symbols: Array) -> Array:
    smooth = symbols ^ (symbols >> 9) * 0xFF
    return ((smooth ^ smooth << 1 ^ (~symbols >> 8 & 1) * 0xFE) & 0xFF).astype(np.uint8)


def picture(levels: Array) -> Array:
    """As RGB, with each pixel as it was last sent. It takes only the timing of 640x480 at 60 Hz."""
    found = symbols(levels)[-PIXELS:]
    controls = np.full(1 << 10, -1)
    controls[list(_CONTROLS)] = list(_CONTROLS.values())
    syncs = controls[found[:, 0]]

    row, column = np.divmod(np.arange(PIXELS), COLUMNS)
    hsync, vsync = (column - WIDTH - 16) // 96 == 0, (row - HEIGHT - 10) // 2 == 0
    expected = np.where((row < HEIGHT) & (column < WIDTH), -1, ~hsync + 2 * ~vsync)
    low = (syncs == 0) | (syncs == 1)
    turn = vsync.argmax() - (low & ~np.roll(low, 1)).argmax()
    if not np.array_equal(np.roll(syncs, turn), expected):
        raise GsppedError("the DVI signal does not have the timing of 640x480 at 60 Hz")
    return decoded(np.roll(found, turn, axis=0).reshape(ROWS, COLUMNS, 3)[:HEIGHT, :WIDTH, ::-1])


def text(screen: Array) -> list[str]:
    """The rows of letters in a picture. A cell without one gives a space."""
    cells = screen.reshape(-1, font.HEIGHT, WIDTH // font.WIDTH, font.WIDTH, 3).max(axis=-1) == 255
    letters = {
        glyph.tobytes(): chr(code) for code, glyph in enumerate(font.glyphs()) if glyph.any()
    }
    return [
        "".join(letters.get(cell.tobytes(), " ") for cell in row).rstrip()
        for row in cells.swapaxes(1, 2)
    ]
