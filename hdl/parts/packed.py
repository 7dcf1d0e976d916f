"""Many narrow additions on few carry chains.

Each chain costs about four LUTs to enter and to leave, which is most of the cost of a 5-bit adder.
So fields lie side by side in one wide word, with a guard bit between them that no carry can cross.

Values come as rows, such as one element in each lane. A row stays together on a chain, so data
flows straight from chain to chain, and what the row shares has a short way to go.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import Any

from amaranth import Cat, Const, Value

from gspped.model.formats import parts

from .pipeline import Pipeline, lookup

CHAIN_BITS = 56
type Rows = Sequence[Sequence[Value]]


def subtract(minuends: Rows, subtrahends: Rows) -> Rows:
    """2**w + a - b for unsigned numbers of w bits. Its top bit says that a is at least b."""
    field = len(minuends[0][0]) + 1
    results = []
    for pairs in _chains(zip(chain(*minuends), chain(*subtrahends), strict=True), field):
        word = Cat(Cat(a, 1) for a, _ in pairs) - Cat(Cat(b, 0) for _, b in pairs)
        results += [word.word_select(index, field) for index in range(len(pairs))]
    return _groups(results, len(minuends[0]))


def magnitude(difference: Value) -> Value:
    """|a - b|, from what `subtract` gives."""
    zero = 1 << len(difference) - 1
    return lookup((abs(code - zero) % zero for code in range(2 * zero)), difference)


def add(firsts: Rows, seconds: Rows, carries: Rows = ()) -> Rows:
    """The sums of unsigned numbers, and of a carry for each if there are any."""
    width = max(map(len, chain(*firsts, *seconds)))
    guards = list(chain(*carries)) or [Const(0) for _ in chain(*firsts)]
    results = []
    for terms in _chains(zip(guards, chain(*firsts), chain(*seconds), strict=True), width + 1):
        # A guard bit that is the same in both words shows the carry from below, and is itself the
        # carry into the field above.
        a, b = (
            Cat(Cat(term[0], term[side], Const(0, width - len(term[side]))) for term in terms)
            for side in (1, 2)
        )
        word = (a + b)[1:]
        results += [word.word_select(index, width + 1) for index in range(len(terms))]
    return _groups(results, len(firsts[0]))


def sums(pipe: Pipeline, rows: Rows, carries: Rows = (), *, until: int = 1) -> Rows:
    """Add neighbouring rows, one level a stage, `until` that many are left.

    There may be `carries` between the rows: each goes into the addition that joins its two sides.
    """

    def join(firsts: Sequence[Any], seconds: Sequence[Any]) -> Iterable[Any]:
        (left, between), (right, beyond) = zip(*firsts, strict=True), zip(*seconds, strict=True)
        return zip(add(left, right, between), beyond, strict=True)

    # Each row goes through the tree with the carries that follow it.
    items = list(zip_longest(rows, carries, fillvalue=()))
    return [row for row, _ in pipe.tree(items, join, until=until)]


def _chains[Item](items: Iterable[Item], field: int) -> list[list[Item]]:
    return _groups(list(items), 1 << (CHAIN_BITS // field).bit_length() - 1)


def _groups[Item](items: list[Item], size: int) -> list[list[Item]]:
    return [items[part] for part in parts(len(items), size)]
