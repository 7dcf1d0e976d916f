"""Descriptors in, results out, for banks that sit on each edge of the decision."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gspped.hdl.bank import bank as hdl
from gspped.hdl.config import Config
from gspped.model.bank import Bank
from gspped.model.descriptor.method import HALF_TURN, INDEX, TURN, UNKNOWN
from gspped.model.formats import BYTE, Array
from gspped.model.training.radii import filter_settings
from gspped.model.verdict import Verdict

from .stimuli import Stimuli, Traffic, Traffics


def component(config: Config) -> hdl.Bank:
    return hdl.Bank(config)


def traffic(stimuli: Stimuli) -> Traffics:
    method, queries = stimuli.method, stimuli.descriptors.copy()
    queries["elements"][2], queries["features"][2] = method.element.high, BYTE.high
    verdicts = set()
    for bank in banks(stimuli, queries):
        results = bank.search(queries)
        verdicts |= set(results["verdict"].tolist())
        yield loaded(stimuli, bank, method.descriptor.integers(queries), results)
    assert verdicts == set(range(Verdict.DIFFERS)), (
        "the banks must lead to every verdict of a search"
    )

    for lone in queries[-2:, None]:
        words = method.descriptor.integers(lone)
        alone = loaded(stimuli, bank, words, bank.search(lone))
        yield replace(alone, afterwards={"query": words[0]}, timed=False)

    full = next(banks(stimuli, queries))
    order = stimuli.random.permutation(len(full.templates))[:50]
    words = method.template.integers(full.templates[order])
    setup = loaded(stimuli, full, [], results[:0]).setup
    yield Traffic({"fetch": order.tolist()}, {"fetched": words}, len(order), setup, timed=False)


def banks(stimuli: Stimuli, queries: Array) -> Iterator[Bank]:
    method, random, capacity = stimuli.method, stimuli.random, stimuli.config.capacity

    def bank(
        templates: Array,
        threshold: int = BYTE.high,
        misses: int = 0,
        margin: int = 0,
        upright: int = HALF_TURN,
    ) -> Bank:
        settings = filter_settings(
            method, np.full(method.feature_count, threshold), misses, margin, upright=upright
        )
        return Bank(method, templates.copy(), settings)

    def near(count: int, noise: int) -> Array:
        sources = random.choice(queries, count)
        jitter = {
            name: method.template.fields[name].saturate(
                sources[name] + random.integers(-noise, noise + 1, sources[name].shape)
            )
            for name in ("elements", "features")
        }
        drawn = {
            name: random.integers(method.template.fields[name].high + 1, size=count)
            for name in ("angle", "radius", "mirrored")
        }
        labels = random.choice([0, 1, 2, UNKNOWN - 1, UNKNOWN], count)
        return method.template(**jitter, **drawn, label=labels)

    yield bank(near(capacity, 3), threshold=2, misses=method.feature_count // 3, margin=1)
    yield bank(near(0, 0))
    yield bank(np.zeros(1, method.template.dtype))
    # Exact copies tie: within a lane, across lanes, and across the row at which a search joins.
    yield bank(near(min(capacity, 75), 0))
    yield bank(near(min(capacity, 75), 0), margin=15)
    # Each angle is just within the limit of its query's, or just beyond it.
    turned = bank(near(min(capacity, len(queries)), 0), upright=85)
    turned.templates["angle"] = (
        queries["angle"][: len(turned.templates)]
        + random.choice([-86, -85, 85, 86], len(turned.templates))
        & TURN.high
    )
    for name in "elements", "features":
        turned.templates[name] = queries[name][: len(turned.templates)]
    yield turned
    # Each radius is just the distance of its nearest query, then one less.
    edge = bank(near(min(capacity, 37), 2), threshold=1, misses=method.feature_count // 2)
    results = edge.search(queries)
    results = results[results["distance"] <= method.radius.high]
    for shortfall in 0, 1:
        edge.templates["radius"][results["template"]] = np.maximum(
            results["distance"] - shortfall, 0
        )
        yield Bank(method, edge.templates.copy(), edge.settings)


def loaded(stimuli: Stimuli, bank: Bank, inputs: list[int], results: Array) -> Traffic:
    """Traffic that first loads a bank through the control ports."""
    method = stimuli.method
    words = method.template.integers(bank.templates)
    return Traffic(
        {"i": inputs},
        {"o": method.result.integers(results)},
        len(results),
        setup={"store": [index | word << INDEX.bits for index, word in enumerate(words)]},
        levels={"settings": method.settings.integers(bank.settings)[0], "count": len(words)},
        timed=len(words) == stimuli.config.capacity,
    )
