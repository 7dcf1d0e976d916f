"""Ending a command at a point of its own choice, so that a signal loses none of its work."""

import signal
from types import FrameType

# Windows has no SIGHUP.
SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Stop:
    """Within the block a signal only sets `asked`. It takes effect when the block ends.

    A second Ctrl-C does not wait. The others do, since `timeout` and a closing terminal each send
    theirs twice.
    """

    asked = 0
    """The number of the signal, if one has come."""

    def __enter__(self) -> None:
        # One that is ignored, as under nohup, stays so.
        heeded = [each for each in SIGNALS if signal.getsignal(each) is not signal.SIG_IGN]
        self.handlers = {each: signal.signal(each, self._note) for each in heeded}

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        for each, handler in self.handlers.items():
            signal.signal(each, handler)
        if kind is None and self.asked == signal.SIGINT:
            raise KeyboardInterrupt
        if kind is None and self.asked:
            raise SystemExit(128 + self.asked)

    def _note(self, number: int, frame: FrameType | None) -> None:
        if self.asked and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.asked = number
