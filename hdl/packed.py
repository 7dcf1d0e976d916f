"""Many narrow additions on few carry chains.

Each chain costs about four LUTs to enter and to leave, which is most of the cost of a 5-bit adder.
So fields lie side by side in one wide word, with a guard bit between them that no carry can cross.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from amaranth import Cat, Const, Value

from .pipeline import Pipeline

CHAIN_BITS = 48
_Item = TypeVar("_Item")


def _chains(items: Sequence[_Item], field: int) -> Iterator[Sequence[_Item]]:
    size = CHAIN_BITS // field
    return (items[start : start + size] for start in range(0, len(items), size))


def subtract(minuends: Sequence[Value], subtrahends: Sequence[Value]) -> list[Value]:
    """2**w + a - b for unsigned numbers of w bits. Its top bit says that a is at least b."""
    field = len(minuends[0]) + 1
    results = []
    for chain in _chains(list(zip(minuends, subtrahends, strict=True)), field):
        word = Cat(Cat(a, 1) for a, _ in chain) - Cat(Cat(b, 0) for _, b in chain)
        results += [word.word_select(index, field) for index in range(len(chain))]
    return results


def add(terms: Sequence[Value], carries: Sequence[Value] = ()) -> list[Value]:
    """The sum of each two neighbours, which are unsigned, and of a carry."""
    field = max(map(len, terms)) + 1
    terms = [Cat(term, Const(0, field - 1 - len(term))) for term in terms]
    carries = carries or [Const(0)] * (len(terms) // 2)
    results = []
    for chain in _chains(list(zip(terms[::2], terms[1::2], carries, strict=True)), field):
        # A guard bit that is the same in both words shows the carry from below, and is itself the
        # carry into the field above.
        word = Cat(Cat(carry, a) for a, _, carry in chain) + Cat(
            Cat(carry, b) for _, b, carry in chain
        )
        results += [word[1:].word_select(index, field) for index in range(len(chain))]
    return results


def total(pipe: Pipeline, terms: Sequence[Value], carries: Sequence[Value] = ()) -> Value:
    """The sum of 2**k terms and of none or 2**k - 1 carries, with one level of adders a stage."""
    while len(terms) > 1:
        half = len(terms) // 2
        terms, carries = pipe.stage(add(terms, carries[:half]), carries[half:])
    return terms[0]
