"""Precision and recall on the suites, and leave-one-out accuracy on MPEG-7, beside the peers."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.method import METHODS, Method
from gspped.model.descriptor.projections import ELEMENTS, half_turn
from gspped.model.formats import Array
from gspped.model.synthetic.views import view
from gspped.model.trained import Examples, Model, Options
from gspped.model.training.metrics import Score
from gspped.model.training.train import train

from . import peers, reference
from .suites import SUITES, Row, mpeg7, percent

PEER_VIEWS = 60
"""Simulated views that the peers get where a class has only one picture."""

trained = cache(train)


def score(model: Model, masks: Array, truth: Array) -> Score:
    return Score.of(truth, model.bank.search(describe(model.bank.method, masks))["label"])


def open_set(data: Path) -> Iterator[Row]:
    for suite in SUITES:
        examples, (masks, truth) = suite.training(data), suite.testing(data)
        row: Row = {"test": str(suite)}
        for name in METHODS:
            found = score(trained(examples, Options(name, suite.mirror)), masks, truth)
            row |= {
                f"{name} precision": percent(found.precision),
                f"{name} recall": percent(found.recall),
            }

        taught, labels = _for_peers(examples)
        # A mirror changes only the sign of Hu's last moment.
        fold = np.abs if suite.mirror else np.array
        vectors = {
            measure: [fold([measure(mask) for mask in part]) for part in (taught, masks)]
            for measure in {each for measures, _ in peers.PEERS.values() for each in measures}
        }
        for name, (measures, classifiers) in peers.PEERS.items():
            guesses = (
                classify(vectors[measure][0], labels, vectors[measure][1])
                for measure in measures
                for classify in classifiers
            )
            row[name] = percent(max(peers.best_cut(g, truth, suite.precision) for g in guesses))
        yield row


def leave_one_out(data: Path) -> Iterator[Row]:
    """1-NN with mirror images. `robust` matches both half-turns too, as its training does."""
    examples = mpeg7(data)
    masks, labels = examples.masks, examples.labels

    def accuracy(variants: list[Array], metric: str) -> float:
        table = np.min([cdist(variants[0], other, metric) for other in variants], axis=0)
        np.fill_diagonal(table, np.inf)
        return percent(np.mean(labels[table.argmin(axis=1)] == labels))

    for name, method in METHODS.items():
        row: Row = {"descriptor": name}
        for column, vectors in ("fixed point", _fixed), ("floating point", _floating):
            variants = [vectors(method, side) for side in (masks, masks[..., ::-1])]
            if not method.euclidean:
                variants += [np.hstack([half_turn(v), v[:, ELEMENTS:]]) for v in variants]
            row[column] = accuracy(variants, "euclidean" if method.euclidean else "cityblock")
        yield row
    for name, measure in ("Hu", peers.hu), ("Zernike", peers.zernike):
        found = accuracy([abs(np.array([measure(mask) for mask in masks]))], "euclidean")
        yield {"descriptor": name, "fixed point": "", "floating point": found}


def _fixed(method: Method, masks: Array) -> Array:
    found = describe(method, masks)
    return (
        found["elements"] if method.euclidean else np.hstack([found["elements"], found["features"]])
    )


def _floating(method: Method, masks: Array) -> Array:
    return np.array([reference.vector(mask, method.name) for mask in masks])


def _for_peers(examples: Examples) -> tuple[Array, Array]:
    if len(examples.masks) > len(examples.names):
        return examples.masks, examples.labels
    random = np.random.default_rng(0)
    views = [view(mask, random)[0] for mask in examples.masks for _ in range(PEER_VIEWS)]
    return np.array(views), np.repeat(examples.labels, PEER_VIEWS)
