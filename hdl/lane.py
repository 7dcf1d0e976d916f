"""One lane of the comparator bank: filter, distance and nearest template, one template a cycle."""

from typing import Any

from amaranth import Cat, Mux, Signal, Value
from amaranth.lib import data

from gspped.model.method import INDEX, Method

from .pipeline import Pipeline, lookup, magnitude, narrow, ones
from .streams import assign, shape

CARRIED = "radius", "label", "angle", "mirrored"
"""The fields of a template that are needed only if it wins."""


def nearest_layout(method: Method) -> data.StructLayout:
    """The best template so far, and the distance of the best one with another label."""
    distance = shape(method.distance)
    carried = {name: shape(method.template.fields[name]) for name in CARRIED}
    return data.StructLayout(
        {"template": shape(INDEX), "distance": distance, "rival": distance, **carried}
    )


def measure(
    pipe: Pipeline, method: Method, query: Any, template: Any, settings: Any, present: Value
) -> Value:
    """The distance, or `method.distance.high` if the template is absent or fails the filter."""
    present = pipe.mark(present)
    differences, gaps = pipe.stage(
        [
            [a - b for a, b in zip(template[name], query[name], strict=True)]
            for name in ("elements", "features")
        ]
    )
    terms, gaps = pipe.stage(
        [magnitude(value) for value in differences], [abs(gap) for gap in gaps]
    )

    screen = pipe.branch()
    missed = screen.stage(
        Cat(gap > limit for gap, limit in zip(gaps, settings.thresholds, strict=True))
    )
    (misses,) = screen.sums(
        screen.stage([ones(missed[k : k + 4]) for k in range(0, len(missed), 4)])
    )
    passed = screen.stage((misses <= settings.misses) & screen.keep(present))

    if method.euclidean:
        squares = [value**2 for value in range(method.element.high + 1)]
        (total,) = pipe.sums(pipe.stage([lookup(squares, term) for term in terms]))
    else:
        (total,) = pipe.sums(terms)
        (total,) = pipe.sums([total, *(pipe.keep(gap) for gap in gaps)])
    total = narrow(total, shape(method.distance))
    return pipe.stage(Mux(pipe.keep(passed), total, method.distance.high))


def track(pipe: Pipeline, method: Method, first: Value, distance: Value, **fields: Value) -> Any:
    """The nearest of the templates since `first`. An earlier one wins a tie."""
    m = pipe.m
    least, rival, label = (
        Signal.like(value, reset_less=True) for value in (distance, distance, fields["label"])
    )
    nearer = first | (distance < least)
    with m.If(first):
        m.d.sync += rival.eq(method.distance.high)
    with m.Elif((fields["label"] != label) & (distance < rival)):
        m.d.sync += rival.eq(Mux(distance < least, least, distance))
    with m.If(nearer):
        m.d.sync += [least.eq(distance), label.eq(fields["label"])]

    # The rest follows a cycle later, which keeps its registers off the path of the comparison.
    best = Signal(nearest_layout(method), reset_less=True)
    others = [name for name in fields if name != "label"]
    nearer, values = pipe.stage(nearer, [fields[name] for name in others])
    m.d.sync += assign(best, distance=least, rival=rival, label=label)
    with m.If(nearer):
        m.d.sync += assign(best, **dict(zip(others, values, strict=True)))
    pipe.stage()
    return best


def merge(pipe: Pipeline, method: Method, found: list[Any]) -> Any:
    """The nearest of all lanes. The lower index wins a tie."""
    while len(found) > 1:
        pairs = list(zip(found[::2], found[1::2], strict=True))
        swaps, differ, pairs = pipe.stage(
            [Cat(b.template, b.distance) < Cat(a.template, a.distance) for a, b in pairs],
            [a.label != b.label for a, b in pairs],
            pairs,
        )
        layout = nearest_layout(method)
        winners, threats = pipe.stage(
            [layout(Mux(swap, b, a)) for swap, (a, b) in zip(swaps, pairs, strict=True)],
            [
                Mux(other, Mux(swap, a.distance, b.distance), Mux(swap, a.rival, b.rival))
                for swap, other, (a, b) in zip(swaps, differ, pairs, strict=True)
            ],
        )
        found = []
        for winner, threat in zip(winners, threats, strict=True):
            joined = Signal(layout)
            pipe.m.d.comb += joined.eq(winner)
            pipe.m.d.comb += joined.rival.eq(Mux(threat < winner.rival, threat, winner.rival))
            found.append(joined)
        found = pipe.stage(found)
    return found[0]
