"""The usual alternatives: Hu and Zernike moments, and this pipeline as an OpenCV script."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from gspped.model.bank import Bank
from gspped.model.descriptor.edges import KERNELS
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.descriptor.pose import ELONGATION_PER_OCTAVE, REACH
from gspped.model.descriptor.projections import BINS, CELLS, HALF_LINES
from gspped.model.formats import SIDE, Array

ZERNIKE_DEGREE = 12
Guess = tuple[Array, Array]
"""A label for each query, and a doubt by which to reject."""
Measure = Callable[[Array], Array]
Classifier = Callable[[Array, Array, Array], Guess]


def hu(mask: Array) -> Array:
    moments = cv2.HuMoments(cv2.moments(mask.astype(np.uint8), binaryImage=True)).ravel()
    # Roots bring all seven to the same degree. Unlike logarithms they are calm near zero.
    return np.sign(moments) * np.abs(moments) ** (1 / np.array([1, 2, 2, 2, 4, 3, 4]))


def zernike(mask: Array, *, gyration: bool = True) -> Array:
    """Over twice the radius of gyration, which is steadier in noise, or out to the last pixel."""
    from mahotas.features import zernike_moments

    points = np.argwhere(mask)
    reach = np.linalg.norm(points - points.mean(axis=0), axis=1)
    radius = 2 * np.sqrt(np.mean(reach**2)) if gyration else reach.max()
    return zernike_moments(mask, radius + 1, degree=ZERNIKE_DEGREE)


def nearest_neighbour(taught: Array, labels: Array, queries: Array) -> Guess:
    from sklearn.neighbors import NearestNeighbors

    distances, indices = NearestNeighbors(n_neighbors=1).fit(taught).kneighbors(queries)
    return labels[indices[:, 0]], distances[:, 0]


def svm(gamma: float, taught: Array, labels: Array, queries: Array) -> Guess:
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.svm import SVC

    width = gamma / taught.var(axis=0).sum()
    machine = OneVsRestClassifier(SVC(C=10, gamma=width)).fit(taught, labels)
    scores = machine.decision_function(queries)
    if scores.ndim == 1:
        scores = np.stack([-scores, scores], axis=1)
    return machine.classes_[scores.argmax(axis=1)], -scores.max(axis=1)


_ZERNIKES: list[Measure] = [zernike, partial(zernike, gyration=False)]
PEERS: dict[str, tuple[list[Measure], list[Classifier]]] = {
    "Hu, 1-NN": ([hu], [nearest_neighbour]),
    "Zernike, 1-NN": (_ZERNIKES, [nearest_neighbour]),
    "Zernike, SVM": (_ZERNIKES, [partial(svm, gamma) for gamma in (1, 4, 16)]),
}
"""The variants of each peer's descriptor and classifier. The best on the test set counts."""


def best_cut(guess: Guess, truth: Array, precision: float) -> float:
    """The best recall at a precision, with the threshold chosen on the test set itself."""
    labels, doubt = guess
    order = np.argsort(doubt, kind="stable")
    order = order[labels[order] != UNKNOWN]
    right = np.cumsum(labels[order] == truth[order])
    precise = right >= precision * np.arange(1, len(order) + 1)
    return float(right.max(where=precise, initial=0) / np.count_nonzero(truth != UNKNOWN))


def opencv_pipeline(bank: Bank) -> Callable[[Array], list[int]]:
    """`robust` from mask to label in floating point, as one would write it with OpenCV.

    It leaves out the filter and the margin.
    """
    cv2.setNumThreads(1)
    templates = bank.templates
    vectors = np.hstack([templates["elements"], templates["features"]])
    kernels = KERNELS.astype(np.float32)
    weights = HALF_LINES.reshape(len(kernels), -1, BINS).astype(np.float32)
    middle = (SIDE - 1) / 2

    def classify(mask: Array) -> int:
        image = mask.view(np.uint8)
        m = cv2.moments(image, binaryImage=True)
        xx, xy, yy = (m[name] / m["m00"] for name in ("mu20", "mu11", "mu02"))
        angle, spread = np.arctan2(2 * xy, xx - yy) / 2, np.hypot(xx - yy, 2 * xy)
        major, minor = (np.sqrt((xx + yy + sign * spread) / 2 + 1 / 3) for sign in (1, -1))
        cos, sin = np.cos(angle) * 2 * REACH / SIDE, np.sin(angle) * 2 * REACH / SIDE
        linear = np.array([[major * cos, -minor * sin], [major * sin, minor * cos]])
        origin = np.array([m["m10"], m["m01"]]) / m["m00"] - linear.sum(axis=1) * middle
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(image, np.column_stack([linear, origin]), (SIDE, SIDE), flags=flags)
        lean = cv2.moments(window, binaryImage=True)
        if lean["mu30"] + lean["mu12"] > 0:
            window = cv2.flip(window, -1)
        maps = np.abs(
            [cv2.filter2D(window, cv2.CV_32F, k, borderType=cv2.BORDER_CONSTANT) for k in kernels]
        )
        strongest = maps.max(axis=0)
        maps = strongest * np.maximum(maps - strongest + 2, 0)
        cells = cv2.resize(
            maps.reshape(-1, SIDE), (CELLS, len(maps) * CELLS), interpolation=cv2.INTER_AREA
        )
        sums = cells.reshape(len(maps), 1, -1) @ weights * (SIDE / CELLS) ** 2
        query = np.append(
            np.sqrt(sums / 2).clip(max=31), ELONGATION_PER_OCTAVE * np.log2(major / minor)
        )
        distances, indices = cv2.batchDistance(
            query[None].astype(np.uint8), vectors, cv2.CV_32S, normType=cv2.NORM_L1, K=1
        )
        nearest = templates[indices[0, 0]]
        return int(nearest["label"]) if distances[0, 0] <= nearest["radius"] else UNKNOWN

    return lambda masks: [classify(mask) for mask in masks]
