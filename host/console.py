"""Results go to standard output; progress and messages to standard error."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from gspped.model.errors import GsppedError


def printable(text: object) -> str:
    """A name from a user, with any character that a terminal would act on spelled out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    # A spreadsheet would run such a name as a formula.
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)


class Console:
    def __init__(self) -> None:
        self.complaints = 0
        self.rows = 0

    def say(self, text: str) -> None:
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
        print(*map(printable, cells), sep="\t")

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
        lines = [[printable(cell) for cell in row] for row in (header, *rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for first, *rest in lines:
            print(first.ljust(widths[0]), *map(str.rjust, rest, widths[1:]), sep="  ")
