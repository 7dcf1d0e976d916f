"""Results go to standard output; progress and messages to standard error."""

import csv
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from gspped.model.errors import GsppedError


@contextmanager
def standard_streams() -> Iterator[None]:
    """Discard what goes to a stream that was closed at the start, or has failed by the end."""
    # In this order each gets its own descriptor back, which a file would otherwise be given.
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(
                sys,
                name,
                open(os.open(os.devnull, os.O_RDWR), "r+", errors="replace", closefd=False),
            )
    try:
        yield
    finally:
        for stream in sys.stdout, sys.stderr:
            try:
                stream.flush()
            except OSError:
                # Python would try again on its way out, and print the error.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def printable(text: object) -> str:
    """A name from a user, with any character that a terminal would act on spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def _shown(text: object) -> str:
    """The same, and also with any character spelled out that standard output cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A spreadsheet would run such a name as a formula.
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + _shown(value)


class Console:
    def __init__(self) -> None:
        self.complaints = 0
        self.rows = 0
        self.failed = False
        """Whether a part has failed its inspection."""

    def say(self, text: str) -> None:
        # The work is worth more than a message that no one can read.
        with suppress(OSError):
            # A progress bar may be standing on the line.
            print("\r\x1b[K" * sys.stderr.isatty() + printable(text), file=sys.stderr)

    def complain(self, error: GsppedError) -> None:
        """Report an error, which makes the exit status 1."""
        self.complaints += 1
        self.say(f"gspped: {error}")

    def progress(self, items: Any, step: str) -> Iterable[Any]:
        if not sys.stderr.isatty():
            self.say(f"{step} ...")
            return items
        from tqdm import tqdm

        return tqdm(items, desc=step, leave=False)

    def line(self, *cells: object) -> None:
        print(*map(_shown, cells), sep="\t")

    def json(self, record: dict[str, Any]) -> None:
        print(json.dumps(record))

    def csv(self, record: dict[str, Any]) -> None:
        """One row, after the header if it is the first."""
        writer = csv.writer(sys.stdout, lineterminator="\n")
        if not self.rows:
            writer.writerow(record)
        self.rows += 1
        writer.writerow(map(_cell, record.values()))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """The first column to the left, the others to the right."""
        lines = [[_shown(cell) for cell in row] for row in (header, *rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for first, *rest in lines:
            print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:], strict=True), sep="  ")
