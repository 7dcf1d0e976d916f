"""One lane of the comparator bank: filter and distance, of one template a cycle."""

from typing import Any

from amaranth import Cat, Mux, Value

from gspped.model.method import Method

from . import packed
from .pipeline import Pipeline, lookup, narrow, ones
from .streams import shape


def measure(
    pipe: Pipeline, method: Method, query: Any, template: Any, settings: Any, present: Value
) -> Value:
    """The distance, or `method.distance.high` if the template is absent or fails the filter."""
    present = pipe.mark(present)
    differences, gaps = pipe.stage(
        packed.subtract(template.elements, query.elements),
        [a - b for a, b in zip(template.features, query.features, strict=True)],
    )

    screen = pipe.branch()
    gaps = screen.stage([abs(gap) for gap in gaps])
    features = screen.branch().sums(gaps)
    missed = screen.stage(
        Cat(gap > limit for gap, limit in zip(gaps, settings.thresholds, strict=True))
    )
    (misses,) = screen.sums(
        screen.stage([ones(missed[k : k + 4]) for k in range(0, len(missed), 4)])
    )
    passed = screen.stage((misses <= settings.misses) & screen.keep(present))

    if method.euclidean:
        total = _squared_euclidean(pipe, differences)
    else:
        total = _city_block(pipe, differences, *features)
    total = narrow(total, shape(method.distance))
    return pipe.stage(Mux(pipe.keep(passed), total, method.distance.high))


def _squared_euclidean(pipe: Pipeline, differences: list[Value]) -> Value:
    zero = 1 << len(differences[0]) - 1
    sizes = [abs(code - zero) % zero for code in range(2 * zero)]
    squares = [size**2 for size in range(zero)]
    terms = pipe.stage([lookup(sizes, difference) for difference in differences])
    return packed.total(pipe, pipe.stage([lookup(squares, term) for term in terms]))


def _city_block(pipe: Pipeline, differences: list[Value], features: Value) -> Value:
    """Adds up 2**w - |a - b| over the elements, inverts the sum, and adds the `features`' part.

    Where a < b, that is the difference as it stands. Elsewhere it is the inverse of the
    difference's low bits, plus one, which goes into the tree as a carry. The inversion costs
    nothing this way round: see `boards/carries.py`.
    """
    spare, *carries = (difference[-1] for difference in differences)
    spare = pipe.mark(spare)
    terms = [value[:-1] ^ value[-1].replicate(len(value) - 1) for value in differences]
    nearness = packed.total(pipe, terms, carries)
    return packed.total(pipe, [~nearness, pipe.keep(features)], [~pipe.keep(spare)])
