"""One search of the comparator bank: from rows of templates to the decision."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from gspped.model.descriptor.method import INDEX, MARGIN, UNKNOWN, Method
from gspped.model.verdict import Verdict

from ..config import Config
from ..parts.pipeline import Pipeline, first_that_applies
from ..parts.streams import assign, shape
from . import lanes
from .nearest import nearest

CARRIED = "radius", "label", "angle", "mirrored"
"""The fields of a template that are needed only if it wins."""


class Sweep:
    """Goes through the rows of the first `count` templates, round and round, while `running`.

    `left` counts the templates from this `row` on.
    """

    def __init__(self, m: Module, config: Config, count: Value, running: Value) -> None:
        step = config.memories
        self.row = Signal(range(config.capacity // step), reset_less=True)
        self.left = Signal(range(config.capacity + 1), reset_less=True)
        self.last = Signal()
        with m.If(running & ~self.last):
            m.d.sync += [self.row.eq(self.row + 1), self.left.eq(self.left - step)]
            m.d.sync += self.last.eq(self.left <= 2 * step)
        with m.Else():
            m.d.sync += [self.row.eq(0), self.left.eq(count), self.last.eq(count <= step)]


def search(
    pipe: Pipeline,
    config: Config,
    sweep: Sweep,
    first: Value,
    templates: Any,
    query: Any,
    settings: Any,
) -> Any:
    """The result of `query` over the rows since `first`.

    `sweep` and `first` are of the pipeline's first stage, `templates` and `query` of its present.
    """
    m, method = pipe.m, config.method
    layout = data.StructLayout(
        {"template": shape(INDEX), "distance": shape(method.distance)}
        | {name: shape(method.template.fields[name]) for name in CARRIED}
    )
    angle, empty = pipe.mark(query.angle), pipe.mark(query.empty)
    carried = [{name: pipe.mark(template[name]) for name in CARRIED} for template in templates]
    present = [pipe.keep_input(sweep.left > index) & ~empty for index in range(config.memories)]
    distances = lanes.measure(pipe, method, query, templates, settings, present)
    found, row = [Signal(layout) for _ in templates], pipe.keep_input(sweep.row)
    for index, candidate in enumerate(found):
        m.d.comb += assign(
            candidate,
            template=Cat(Const(index, range(config.memories)), row),
            distance=distances[index],
            **{name: pipe.keep(value) for name, value in carried[index].items()},
        )
    best, rival = nearest(pipe, method, pipe.keep_input(first), found)
    result = Signal(shape(method.result))
    m.d.comb += assign(result, **_decide(pipe, method, settings.margin, best, rival, angle, empty))
    return result


def _decide(
    pipe: Pipeline,
    method: Method,
    margin: Value,
    best: Any,
    rival: Value,
    angle: Value,
    empty: Value,
) -> dict[str, Value]:
    none = method.distance.high
    lead, above = pipe.stage(rival - best.distance, best.distance + 1)
    (needed,) = pipe.sums(pipe.stage([Mux(bit, above, 0) << k for k, bit in enumerate(margin)]))
    best, rival = pipe.keep(best), pipe.keep(rival)
    reasons = {
        Verdict.EMPTY: pipe.keep(empty),
        Verdict.FILTERED: best.distance == none,
        Verdict.TOO_FAR: best.distance > best.radius,
        Verdict.UNWANTED: best.label == UNKNOWN,
        Verdict.AMBIGUOUS: (rival != none) & (pipe.keep(lead) * MARGIN.one < needed),
    }
    applies, turn = pipe.stage(list(reasons.values()), best.angle - pipe.keep(angle))
    verdict = first_that_applies(dict(zip(reasons, applies, strict=True)), Verdict.ACCEPTED)
    best, missing = pipe.keep(best), applies[1]
    fields = {
        "label": Mux(Cat(applies).any(), UNKNOWN, best.label),
        "verdict": verdict,
        "mirrored": best.mirrored & ~missing,
        "angle": Mux(missing, 0, turn),
        "template": Mux(missing, 0, best.template),
        "distance": best.distance,
        "radius": Mux(missing, 0, best.radius),
        "rival": pipe.keep(rival),
    }
    return dict(zip(fields, pipe.stage(list(fields.values())), strict=True))
