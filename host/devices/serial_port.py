"""A serial port as the link's transport."""

import errno
from contextlib import closing, suppress

import serial
from serial.tools import list_ports

from gspped.boards.catalogue import BOARDS
from gspped.model.errors import GsppedError
from gspped.model.protocol import BAUD, Command

from .link import Link, LinkError

FT231X = 0x0403, 0x6015
NAMELESS = None, "FT231X USB UART"
"""Windows gives no product name, and some boards keep the one that the chip comes with."""
ASKING = 3
"""Timeouts after which a port is taken to be no board."""
TIMEOUT = 0.25
"""Seconds. The board answers within milliseconds, and the FT231X may hold bytes back for 16."""
CAUSES = {
    errno.ENOENT: "there is no such port. Is the board plugged in? Try --device auto",
    errno.EACCES: "permission denied. Join the port's group (often dialout) and log in again",
    errno.EBUSY: "another program is using it",
    errno.EAGAIN: "another program is using it",
}


def find_board() -> str:
    """The port of the one board that is plugged in.

    Where no port has a board's name, each FT231X without a name of its own is asked. Other devices
    are never written to.
    """
    bridges = [port for port in list_ports.comports() if (port.vid, port.pid) == FT231X]
    names = [board.usb_product for board in BOARDS.values() if board.usb_product]
    boards = [port.device for port in bridges if any(n in (port.product or "") for n in names)]
    failures = []
    if not boards:
        for port in (port for port in bridges if port.product in NAMELESS):
            try:
                with closing(SerialPort(port.device)) as transport:
                    Link(transport, ASKING).ask(Command.IDENTIFY)
                boards.append(port.device)
            except GsppedError as error:
                failures.append(str(error))
    if len(boards) > 1:
        raise GsppedError(
            f"several boards are plugged in: name one of {', '.join(boards)} with --device"
        )
    if not boards:
        cause = "; ".join(failures) or "is it plugged in, with a cable that carries data?"
        raise GsppedError(f"found no board: {cause}")
    return boards[0]


def open_port(device: str) -> SerialPort:
    return SerialPort(find_board() if device == "auto" else device)


class SerialPort:
    def __init__(self, name: str) -> None:
        self.name = name
        try:
            self._port = serial.Serial(name, BAUD, timeout=TIMEOUT, write_timeout=2, exclusive=True)
        except (OSError, ValueError) as error:
            cause = CAUSES.get(
                getattr(error, "errno", None) or 0, f"it is not a usable serial port ({error})"
            )
            raise GsppedError(f"cannot open {name}: {cause}") from error
        # This shortens the FT231X's latency timer to 1 ms. Only some ports on Linux have it.
        with suppress(AttributeError, NotImplementedError, ValueError):
            self._port.set_low_latency_mode(True)

    def write(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except OSError as error:
            raise self._unplugged() from error

    def read(self) -> bytes:
        try:
            return self._port.read(max(1, self._port.in_waiting))
        except OSError as error:
            raise self._unplugged() from error

    def close(self) -> None:
        self._port.close()

    def _unplugged(self) -> LinkError:
        return LinkError(f"lost {self.name}: the cable was unplugged, or the board has no power")
