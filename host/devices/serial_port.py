"""A serial port as the link's transport."""

import errno

import serial
from serial.tools import list_ports

from gspped.model.errors import GsppedError
from gspped.model.protocol import BAUD

from .link import LinkError

FT231X = 0x0403, 0x6015
TIMEOUT = 0.25
"""Seconds. The board answers within milliseconds, and the FT231X holds bytes back for 16."""
CAUSES = {
    errno.ENOENT: "there is no such port. Is the board plugged into US1? Try --device auto",
    errno.EACCES: "permission denied. Join the port's group (often dialout) and log in again",
    errno.EBUSY: "another program is using it",
    errno.EAGAIN: "another program is using it",
}


def find_board() -> str:
    """The port of the one ULX3S that is plugged in. Other devices are never written to."""
    bridges = [port for port in list_ports.comports() if (port.vid, port.pid) == FT231X]
    boards = [port.device for port in bridges if "ULX3S" in (port.product or "")]
    if len(boards) == 1:
        return boards[0]
    if boards:
        raise GsppedError(
            f"several ULX3S are plugged in: name one of {', '.join(boards)} with --device"
        )
    hint = "".join(f" If {port.device} is one, name it with --device." for port in bridges)
    raise GsppedError(
        f"found no ULX3S. Is it plugged into US1, with a cable that carries data?{hint}"
    )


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
