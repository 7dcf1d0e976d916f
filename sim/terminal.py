"""The simulated board behind a pseudo-terminal, where any serial client can reach it."""

import os
import select
import tty
from contextlib import suppress

from gspped.model.protocol import BUFFER_BYTES

from .board import SimulatedBoard


class Terminal:
    def __init__(self, board: SimulatedBoard) -> None:
        self.board = board
        # The client's end stays open here too, so that clients may come and go.
        self._own, self._client = os.openpty()
        tty.setraw(self._client)
        os.set_blocking(self._own, False)
        self.path = os.ttyname(self._client)
        self._idle = True

    def serve(self) -> None:
        """Move some bytes each way, or wait a moment for some."""
        if select.select([self._own], [], [], 0.1 if self._idle else 0)[0]:
            self.board.write(os.read(self._own, BUFFER_BYTES))
        replies = self.board.read()
        self._idle = not replies
        # As on the real board, what nobody reads is lost.
        with suppress(BlockingIOError):
            os.write(self._own, replies)

    def close(self) -> None:
        os.close(self._own)
        os.close(self._client)
        self.board.close()
