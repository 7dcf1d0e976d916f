"""The nearest template of a search, and its rival: the nearest one with another label.

Templates meet in pairs, and the nearer goes on. Where their labels differ, the other's distance is
a threat. No threat is nearer than the rival, and the rival's distance is among them, so the least
threat is the rival's distance.
"""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Mux, Signal, Value

from gspped.model.descriptor.method import Method

from ..parts.pipeline import Pipeline, delayed, pair_up


def nearest(pipe: Pipeline, method: Method, first: Value, found: list[Any]) -> tuple[Any, Value]:
    """The nearest candidate since `first`, and the distance of its rival.

    `found` holds a row of candidates, in the order of their indices: structs with at least a
    `template`, a `distance` and a `label`. The rows may come in any order.
    Of equally near templates the lowest index wins.
    """
    m, none, layout = pipe.m, method.distance.high, found[0].shape()
    first = pipe.mark(first)
    threats: list[Value] = []
    while len(found) > 1:
        pairs = list(zip(found[::2], found[1::2], strict=True))
        meetings, threats = pipe.stage(
            [(b.distance < a.distance, a.label != b.label, a, b) for a, b in pairs],
            pair_up(threats, _lesser),
        )
        found, losers, threats = pipe.stage(
            [layout(Mux(swap, b, a)) for swap, _, a, b in meetings],
            [
                Mux(differ, Mux(swap, a.distance, b.distance), none)
                for swap, differ, a, b in meetings
            ],
            pair_up(threats, _lesser),
        )
        threats += losers

    # A candidate is compared a cycle before its turn, with both that may lead by then: the leader
    # so far and the candidate in between. So the loop has no comparison in it.
    coming, leader = found[0], Signal(layout, reset_less=True)
    new, threats = pipe.stage(coming, pair_up(threats, _lesser))
    first, leads = pipe.keep(first), Signal()
    beats_new, beats_leader, led = delayed(
        m, _rank(coming) < _rank(new), _rank(coming) < _rank(leader), leads
    )
    m.d.comb += leads.eq(first | Mux(led, beats_new, beats_leader))
    with m.If(leads):
        m.d.sync += leader.eq(new)
    differ, farther, threats = pipe.stage(
        ~first & (new.label != leader.label),
        Mux(leads, leader.distance, new.distance),
        pair_up(threats, _lesser),
    )
    best = pipe.mark(leader)
    loser, threats = pipe.stage(Mux(differ, farther, none), pair_up(threats, _lesser))
    (threat,) = pipe.tree([*threats, loser], _lesser)

    rival, first = Signal.like(loser, reset_less=True), pipe.keep(first)
    with m.If(first | (threat < rival)):
        m.d.sync += rival.eq(threat)
    pipe.stage()
    return pipe.keep(best), pipe.mark(rival)


def _rank(candidate: Any) -> Value:
    return Cat(candidate.template, candidate.distance)


def _lesser(firsts: Sequence[Value], seconds: Sequence[Value]) -> list[Value]:
    return [Mux(a < b, a, b) for a, b in zip(firsts, seconds, strict=True)]
