"""The peers for accuracy: the usual descriptors, and the usual classifiers to go with them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import cv2
import numpy as np

from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.method import ROBUST, UNKNOWN
from gspped.model.formats import SIDE, Array, parts

ZERNIKE_DEGREE = 12
RADIAL, ANGULAR = 4, 16
"""The highest frequencies of the Fourier descriptor, as in the paper."""
GAMMAS = 1, 4, 16
"""Of the SVM's kernel, for vectors whose variances add up to one."""
HIDDEN = 256, 128
Guess = tuple[Array, Array]
"""A label for each query, and a doubt by which to reject."""
Measure = Callable[[Array], Array]
"""Gives a vector for each mask."""
Classifier = Callable[[Array, Array, Array], Iterable[Guess]]
"""From taught vectors, their labels and the queries, gives a guess for each of its variants."""


def hu(masks: Array) -> Array:
    moments = np.array([cv2.HuMoments(cv2.moments(m.astype(np.uint8), True))[:, 0] for m in masks])
    # Roots bring all seven to the same degree. Unlike logarithms they are calm near zero.
    return np.sign(moments) * np.abs(moments) ** (1 / np.array([1, 2, 2, 2, 4, 3, 4]))


def zernike(masks: Array, *, gyration: bool = True) -> Array:
    from mahotas.features import zernike_moments

    return np.array([zernike_moments(m, _disc(m, gyration)[1], ZERNIKE_DEGREE) for m in masks])


def fourier(masks: Array, *, gyration: bool = True) -> Array:
    """Zhang and Lu's generic Fourier descriptor: the spectrum of the shape in polar coordinates."""
    vectors = []
    for mask in masks:
        centre, radius = _disc(mask, gyration)
        flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
        polar = cv2.warpPolar(mask.astype(np.float32), (SIDE, 2 * SIDE), centre, radius, flags)
        spectrum = np.abs(np.fft.rfft2(polar))[: ANGULAR + 1, : RADIAL + 1].ravel()
        vectors.append(np.append(polar.mean(), spectrum[1:] / max(spectrum[0], 1)))
    return np.array(vectors)


def _disc(mask: Array, gyration: bool) -> tuple[list[float], float]:
    """The centroid as x and y, and a radius: twice that of gyration, which is steadier in noise,
    or out to the last pixel."""
    points = np.argwhere(mask)
    centre = points.mean(axis=0)
    reach = np.linalg.norm(points - centre, axis=1)
    return centre[::-1].tolist(), 1 + (2 * np.sqrt(np.mean(reach**2)) if gyration else reach.max())


def robust(masks: Array) -> Array:
    """This project's own descriptor, to compare the classifiers alone."""
    found = describe(ROBUST, masks)
    return np.hstack([found["elements"], found["features"]]).astype(float)


def rooted(vectors: Array) -> Array:
    """Gives the small elements more weight, which tell more of a shape's detail."""
    return np.sign(vectors) * np.sqrt(np.abs(vectors))


def nearest_neighbour(taught: Array, labels: Array, queries: Array) -> Iterator[Guess]:
    """Rejects by the distance, by its ratio to that of the next class, or by both."""
    from sklearn.metrics import euclidean_distances

    classes = np.unique(labels)
    tables = (euclidean_distances(queries[part], taught) for part in parts(len(queries), 1024))
    by_class = np.hstack([[table[:, labels == k].min(axis=1) for k in classes] for table in tables])
    nearest, rival = np.sort(by_class, axis=0)[:2] + np.finfo(float).eps
    for doubt in nearest, nearest / rival, nearest**2 / rival:
        yield classes[by_class.argmin(axis=0)], doubt


def svm(taught: Array, labels: Array, queries: Array) -> Iterator[Guess]:
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import SVC

    for gamma in GAMMAS:
        width = gamma / taught.var(axis=0).sum()
        machine = OneVsRestClassifier(SVC(C=10, gamma=width)).fit(taught, labels)
        scores = machine.decision_function(queries)
        if scores.ndim == 1:
            scores = np.stack([-scores, scores], axis=1)
        yield machine.classes_[scores.argmax(axis=1)], -scores.max(axis=1)


def perceptron(taught: Array, labels: Array, queries: Array) -> Iterator[Guess]:
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    for activation in "relu", "tanh":
        layers = MLPClassifier(HIDDEN, activation, early_stopping=True, random_state=0)
        network = make_pipeline(StandardScaler(), layers).fit(taught, labels)
        chances = network.predict_proba(queries)
        # The greatest chance rounds to one, so the doubt is the sum of the others.
        yield network.classes_[chances.argmax(axis=1)], np.sort(chances)[:, :-1].sum(axis=1)


PEERS: dict[str, tuple[list[Measure], dict[str, Classifier]]] = {
    "Hu": ([hu], {"1-NN": nearest_neighbour}),
    "Fourier": (
        [fourier, partial(fourier, gyration=False)],
        {"1-NN": nearest_neighbour, "MLP": perceptron},
    ),
    "Zernike": (
        [zernike, partial(zernike, gyration=False)],
        {"1-NN": nearest_neighbour, "SVM": svm, "MLP": perceptron},
    ),
    "robust": ([robust], {"MLP": perceptron}),
}
"""The variants of each descriptor, and the classifiers that it is tried with."""


def best_cut(guess: Guess, truth: Array, precision: float) -> float:
    """The best recall at a precision, with the threshold chosen on the test set itself."""
    labels, doubt = guess
    order = np.argsort(doubt, kind="stable")
    order = order[labels[order] != UNKNOWN]
    right = np.cumsum(labels[order] == truth[order])
    precise = right / np.arange(1, len(order) + 1) >= precision
    return float(right.max(where=precise, initial=0) / np.count_nonzero(truth != UNKNOWN))
