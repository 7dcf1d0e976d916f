"""Precision and recall on the suites, and leave-one-out accuracy on MPEG-7, beside the peers."""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.method import METHODS, ROBUST, Method
from gspped.model.descriptor.projections import ELEMENTS, half_turn
from gspped.model.formats import Array
from gspped.model.trained import Examples, Model, Options, silent
from gspped.model.training.metrics import Score
from gspped.model.training.pool import shown
from gspped.model.training.train import train

from . import peers, reference
from .suites import SUITES, Row, mpeg7, percent

PRECISION = 0.998
"""The peers' recall is read at this precision, or at that of `robust` where it is lower."""
FEWEST_PICTURES = 10
"""Of each class, for the peers to be taught without views. The MLP holds a tenth of them out."""

trained = cache(train)


def score(model: Model, masks: Array, truth: Array) -> Score:
    return Score.of(truth, model.bank.classify(masks)["label"])


def open_set(data: Path) -> Iterator[Row]:
    for suite in SUITES:
        examples, (masks, truth) = suite.training(data), suite.testing(data)
        row: Row = {"test": str(suite)}
        scores = {
            n: score(trained(examples, Options(n, suite.mirror)), masks, truth) for n in METHODS
        }
        for name, found in scores.items():
            row |= {
                f"{name} precision": percent(found.precision),
                f"{name} recall": percent(found.recall),
            }
        precision = min(PRECISION, scores[ROBUST.name].precision)
        yield row | _peers(examples, suite.mirror, masks, truth, precision)


def _peers(examples: Examples, mirror: bool, masks: Array, truth: Array, precision: float) -> Row:
    """Each peer's best recall, taught with the simulated views or, if that is better, without."""
    _, labels, real = _shown(examples, mirror)
    enough = np.unique(examples.labels, return_counts=True)[1].min() >= FEWEST_PICTURES
    lessons = [np.ones_like(real), real][: 1 + enough]

    def recall(classify: peers.Classifier, vectors: tuple[Array, Array], lesson: Array) -> float:
        taught, queries = vectors
        guesses = classify(taught[lesson], labels[lesson], queries)
        return max(peers.best_cut(guess, truth, precision) for guess in guesses)

    row = {}
    for descriptor, (measures, classifiers) in peers.PEERS.items():
        variants = [(_measured(each, examples, mirror), each(masks)) for each in measures]
        variants += [(peers.rooted(taught), peers.rooted(asked)) for taught, asked in variants]
        # The slower classifiers get only the variant that suits the nearest neighbour best.
        best = [
            (max(variants, key=lambda v: recall(peers.nearest_neighbour, v, lesson)), lesson)
            for lesson in lessons
        ]
        for name, classify in classifiers.items():
            row[f"{descriptor}, {name}"] = percent(max(recall(classify, *each) for each in best))
    return row


@lru_cache(maxsize=1)
def _shown(examples: Examples, mirror: bool) -> tuple[Array, Array, Array]:
    """The very masks that `robust` is trained on, their labels, and which are real pictures."""
    seen = list(shown(examples, mirror, np.random.default_rng(Options.seed), silent))
    labels = np.repeat(examples.labels, [len(each.masks) for each in seen])
    return np.vstack([s.masks for s in seen]), labels, np.concatenate([s.real for s in seen])


@cache
def _measured(measure: peers.Measure, examples: Examples, mirror: bool) -> Array:
    return measure(_shown(examples, mirror)[0])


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
    for name, measure in ("Hu", peers.hu), ("Fourier", peers.fourier), ("Zernike", peers.zernike):
        plain = abs(measure(masks))
        found = max(accuracy([each], "euclidean") for each in (plain, peers.rooted(plain)))
        yield {"descriptor": name, "fixed point": "", "floating point": found}


def _fixed(method: Method, masks: Array) -> Array:
    return describe(method, masks)["elements"] if method.euclidean else peers.robust(masks)


def _floating(method: Method, masks: Array) -> Array:
    return np.array([reference.vector(mask, method.name) for mask in masks])
