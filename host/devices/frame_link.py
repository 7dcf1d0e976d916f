"""Sends one frame to a board, and fetches its reports."""

from itertools import count

import numpy as np

from gspped.model.bank import Bank
from gspped.model.formats import Array
from gspped.model.frames.colour import BACKDROP, cells
from gspped.model.frames.formats import SETTINGS, Settings
from gspped.model.frames.reports import Reports, report_size
from gspped.model.protocol import FrameCommand, FrameStatus, Status, word

from .link import ATTEMPTS, Link

PIECE = 384
"""Bytes in a request. Ten fit the board's buffer, so their replies keep the USB chip flushing."""


class NoFrontEnd(Exception):
    """The bitstream was built without one."""


def send(
    link: Link, bank: Bank, frame: Array, settings: Settings, grid: Array | None
) -> Reports | None:
    """A colour frame comes with the `grid` of its background.

    None if the board has lost the model or the frame, as it does in a reset.
    """
    begin = word(bank.checksum) + SETTINGS.pack(settings.record).tobytes()
    status = link.ask(FrameCommand.FRAME, begin).status
    if status == Status.UNKNOWN_COMMAND:
        raise NoFrontEnd
    if status != Status.OK:
        return None

    if grid is not None:
        indices = np.ravel_multi_index(np.indices(cells(*frame.shape[:2])), grid.shape).ravel()
        backdrops = zip(indices.tolist(), BACKDROP.pack(grid.ravel()[indices]), strict=True)
        requests = [word(index) + backdrop.tobytes() for index, backdrop in backdrops]
        replies = link.exchange(FrameCommand.BACKGROUND, requests)
        if any(reply.status != Status.OK for reply in replies.values()):
            return None

    pixels, sent, fruitless = frame.tobytes(), 0, 0
    while sent < len(pixels):
        # After a loss the board refuses what follows, and the next round goes on from there.
        offsets = range(sent, len(pixels), PIECE)
        replies = link.exchange(
            FrameCommand.PIXELS,
            [word(offset) + pixels[offset : offset + PIECE] for offset in offsets],
            give_up=lambda reply: reply.status != Status.OK,
        )
        if any(reply.status == FrameStatus.NO_FRAME for reply in replies.values()):
            return None
        taken = [offsets[k] + PIECE for k, reply in replies.items() if reply.status == Status.OK]
        sent, fruitless = max(taken, default=sent), 0 if taken else fruitless + 1
        if fruitless == ATTEMPTS:
            raise link.too_lossy()

    data, size = bytearray(), report_size(bank.method)
    pages = count(1)
    while not data or not data[-size] & 1:
        reply = link.ask(FrameCommand.DETAILS, word(next(pages)))
        if reply.status != Status.OK:
            return None
        data += reply.payload
    return Reports.unpack(bank.method, bytes(data))
