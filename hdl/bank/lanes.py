"""The lanes of the comparator bank: filter and distance, each of one template a cycle."""

from typing import Any

from amaranth import Cat, Mux, Value

from gspped.model.descriptor.method import TURN, Method

from ..parts import packed
from ..parts.arithmetic import within
from ..parts.packed import Rows
from ..parts.pipeline import Pipeline, lookup, narrow, ones
from ..parts.streams import shape


def measure(
    pipe: Pipeline, method: Method, query: Any, templates: Any, settings: Any, present: list[Value]
) -> list[Value]:
    """The distances, or `method.distance.high` where a template is absent, fails the filter
    or is not upright."""
    passed, features = [], []
    for template, there in zip(templates, present, strict=True):
        screen, there = pipe.branch(), pipe.mark(there)
        lying = screen.branch()
        if method.checked:
            turn = lying.stage((template.angle - query.angle)[: TURN.bits])
            there = lying.stage(within(turn, settings.upright) & lying.keep(there))
        gaps = screen.stage([a - b for a, b in zip(template.features, query.features, strict=True)])
        gaps = screen.stage([abs(gap) for gap in gaps])
        features += screen.branch().sums(gaps)
        passed.append(screen.stage(_filter(screen, gaps, settings) & screen.keep(there)))

    differences = pipe.stage(
        packed.subtract(
            list(zip(*(template.elements for template in templates), strict=True)),
            [[element] * len(templates) for element in query.elements],
        )
    )
    if method.euclidean:
        (totals,) = _squared_euclidean(pipe, differences)
    else:
        (totals,) = _city_block(pipe, differences, features)
    return pipe.stage(
        [
            Mux(pipe.keep(good), narrow(total, shape(method.distance)), method.distance.high)
            for good, total in zip(passed, totals, strict=True)
        ]
    )


def _filter(pipe: Pipeline, gaps: list[Value], settings: Any) -> Value:
    """The filter, equation 13."""
    missed = pipe.stage(
        Cat(gap > limit for gap, limit in zip(gaps, settings.thresholds, strict=True))
    )
    (misses,) = pipe.sums(pipe.stage([ones(missed[k : k + 4]) for k in range(0, len(missed), 4)]))
    return misses <= settings.misses


def _squared_euclidean(pipe: Pipeline, differences: Rows) -> Rows:
    sizes = pipe.stage([[packed.magnitude(value) for value in row] for row in differences])
    squares = [size**2 for size in range(1 << len(sizes[0][0]))]
    return packed.sums(pipe, pipe.stage([[lookup(squares, size) for size in row] for row in sizes]))


def _city_block(pipe: Pipeline, differences: Rows, features: list[Value]) -> Rows:
    """Adds up 2**w - |a - b| over the elements, inverts the sum, and adds the `features`' part.

    Where a < b, the term is the difference as it stands. Elsewhere it is the inverse of the
    difference's low bits, plus one, which goes into the tree as a carry. The inversion costs
    nothing this way round: see `boards/ecp5/carries.py`.
    """
    *carries, spare = ([pipe.mark(value[-1]) for value in row] for row in differences)
    terms = [
        [value[:-1] ^ value[-1].replicate(len(value) - 1) for value in row] for row in differences
    ]
    (nearness,) = packed.sums(pipe, terms, carries)
    return packed.sums(
        pipe,
        [[~value for value in nearness], [pipe.keep(value) for value in features]],
        [[~pipe.keep(bit) for bit in spare]],
    )
