"""The boards that `--board` names."""

from .icepi_zero import ICEPI_ZERO
from .ulx3s import ULX3S

BOARDS = {board.name: board for board in (ULX3S, ICEPI_ZERO)}
