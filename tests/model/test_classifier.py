"""AL-NN on points along one axis, where every distance can be seen at a glance."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from gspped.model.bank import Bank, Comparator
from gspped.model.descriptor.method import METHODS, PAPER, ROBUST, UNKNOWN
from gspped.model.trained import as_templates
from gspped.model.training import filter_search, radii
from gspped.model.training.metrics import Score, f_beta
from gspped.model.training.prune import prune, prune_to
from gspped.model.verdict import Verdict


def points(method, places, features=0):
    found = np.zeros(len(places), method.descriptor.dtype)
    found["elements"][:, 0], found["features"] = places, features
    return found


def open_filter(method, margin=0):
    return radii.filter_settings(method, np.full(method.feature_count, 255), 0, margin)


def bank(places, labels, radius, margin=0):
    templates = as_templates(ROBUST, points(ROBUST, places), label=labels, radius=radius)
    return Bank(ROBUST, templates, open_filter(ROBUST, margin))


@pytest.mark.parametrize("method", METHODS.values(), ids=repr)
@given(st.integers(0, 2**32), st.sampled_from([1, 8, 64]))
def test_distances(method, seed, contrast):
    random = np.random.default_rng(seed)
    some = points(method, range(9), random.integers(256, size=(9, method.feature_count)))
    some["elements"] = np.minimum(
        random.integers(64, size=(9, 64)) * contrast // 8, method.element.high
    )
    vectors = (
        some["elements"] if method is PAPER else np.hstack([some["elements"], some["features"]])
    )
    wanted = cdist(vectors, vectors, "sqeuclidean" if method is PAPER else "cityblock")
    assert (Comparator(method, some)(some) == wanted).all()


def test_radius_includes_its_edge():
    results = bank([10], [7], 3).search(points(ROBUST, [7, 13, 14]))
    assert results["label"].tolist() == [7, 7, UNKNOWN]
    assert results[2][["verdict", "distance", "radius"]].item() == (Verdict.TOO_FAR, 4, 3)


def test_only_the_nearest_template_counts():
    assert bank([10, 20], [0, 1], [1, 15]).search(points(ROBUST, [13]))["label"] == UNKNOWN


def test_tie_goes_to_the_lowest_index():
    assert bank([20, 10, 10], [2, 1, 0], 9).search(points(ROBUST, [15, 10]))["label"].tolist() == [
        2,
        1,
    ]


def test_margin():
    # At 13 the rival is 4 further away, and at 14 only 2, against a quarter of 14 and of 15.
    results = bank([0, 30], [0, 1], 30, margin=4).search(points(ROBUST, [13, 14]))
    assert results["verdict"].tolist() == [Verdict.ACCEPTED, Verdict.AMBIGUOUS]
    assert bank([5, 5], [0, 1], 30, margin=1).search(points(ROBUST, [5]))["label"] == UNKNOWN


def test_filter_counts_the_features_beyond_their_thresholds():
    templates = as_templates(PAPER, points(PAPER, [0]), label=[0], radius=1)
    filtered = Bank(PAPER, templates, radii.filter_settings(PAPER, np.full(10, 5), misses=2))
    queries = points(PAPER, [0] * 3, [[5] * 10, [6] * 2 + [0] * 8, [6] * 3 + [0] * 7])
    assert filtered.search(queries)["verdict"].tolist() == [Verdict.ACCEPTED] * 2 + [
        Verdict.FILTERED
    ]


def test_empty_shape_and_empty_bank():
    empty = points(ROBUST, [0])
    empty["empty"] = 1
    assert bank([0], [0], 1023).search(empty)[["label", "verdict"]].item() == (
        UNKNOWN,
        Verdict.EMPTY,
    )
    assert bank([], [], []).search(points(ROBUST, [0]))["verdict"] == Verdict.FILTERED


@pytest.mark.parametrize(
    ("places", "labels", "options", "squared"),
    [
        ([0, 6, 10, 30], [0, 0, 1, UNKNOWN], {}, 6**2),  # the farthest of its class
        ([0, 16, 10, 30], [0, 0, 1, UNKNOWN], {}, 10**2 - 1),  # just short of another class
        ([0, 16, 20, 14], [0, 0, 1, UNKNOWN], {}, 7**2),  # half way to an unknown shape
        ([0, 16, 20, 14], [0, 0, 1, UNKNOWN], {"vigilance": 2}, 14**2),
        ([0, 16, 20, 14], [0, 0, 1, UNKNOWN], {"etas": radii.Etas(0.25, 1, 1)}, 5**2 - 1),
        ([0, 16, 20, 14], [0, 0, 1, UNKNOWN], {"etas": radii.Etas(1, 1, 0.5)}, 8**2),
        ([0, 12], [0, 1], {}, 12**2 - 1),
        ([0], [0], {}, radii.LONE_RADIUS**2),
    ],
)
def test_equation_17(places, labels, options, squared):
    samples, labels = points(PAPER, places), np.array(labels)
    assert (
        radii.paper_radii(
            PAPER, samples[:1], labels[:1], samples, labels, open_filter(PAPER), **options
        )
        == squared
    )


def test_radius_is_finite_when_the_filter_hides_every_neighbour():
    samples, labels = points(PAPER, [0, 9], [[0], [99]]), np.array([0, 1])
    settings = radii.filter_settings(PAPER, np.ones(10))
    assert radii.paper_radii(PAPER, samples, labels, samples, labels, settings).tolist() == [80, 80]


def test_thresholds_are_deviations_of_the_known_shapes():
    samples = points(PAPER, [0] * 3, [[10], [16], [200]])
    assert radii.deviations(samples, np.array([0, 1, UNKNOWN])).tolist() == [3] * 10


def test_search_finds_the_feature_that_tells_strangers_apart():
    assert (
        filter_search.penalty(Score(correct=9, confused=1, missed=3, intruders=2, rejected=9))
        == 153
    )
    # Strangers have the same edges as the class, and only feature 0 gives them away.
    random = np.random.default_rng(0)
    labels = np.repeat([0, UNKNOWN], 40)
    samples = points(PAPER, random.integers(20, size=80), random.integers(90, 110, (80, 10)))
    samples["features"][40:, 0] += 60
    limits, misses = filter_search.search(PAPER, samples, labels, random)

    def recall(limits, misses):
        settings = radii.filter_settings(PAPER, limits, misses)
        radius = radii.paper_radii(PAPER, samples[:20], labels[:20], samples, labels, settings)
        templates = as_templates(PAPER, samples[:20], label=labels[:20], radius=radius)
        score = Score.of(
            labels[20:], Bank(PAPER, templates, settings).search(samples[20:])["label"]
        )
        return score.recall

    assert misses == 0
    assert recall(limits, misses) > recall(radii.deviations(samples, labels), 2) + 0.3


def test_pruning():
    templates = bank([0, 2, 4, 20, 3], [0, 0, 0, 0, 1], 4).templates
    assert prune(ROBUST, templates, 0).tolist() == [0, 1, 2, 3, 4]
    assert prune(ROBUST, templates, 0.5).tolist() == [1, 3, 4]
    assert prune(ROBUST, templates, 0.5, crowded_first=False).tolist() == [0, 2, 3, 4]
    assert [len(prune_to(ROBUST, templates, capacity)) for capacity in (5, 4, 3, 2)] == [5, 3, 3, 2]


def test_equation_10():
    truth = np.array([0, 0, 0, 1, 1, UNKNOWN, UNKNOWN, UNKNOWN])
    score = Score.of(truth, np.array([0, 0, 1, 1, UNKNOWN, 0, 1, UNKNOWN]))
    assert score == Score(correct=3, confused=1, missed=1, intruders=2, rejected=1)
    assert (score.precision, score.recall) == (3 / 6, 3 / 5)


@pytest.mark.parametrize(
    ("f", "precision", "recall"),
    [
        (99.63, 99.78, 62.41),
        (99.88, 100, 66.97),
        (99.69, 99.89, 55.34),
        (99.54, 99.71, 58.89),
        (99.93, 99.95, 92.94),
    ],
)
def test_f_beta_against_table_3_of_the_paper(f, precision, recall):
    assert 100 * f_beta(precision / 100, recall / 100) == pytest.approx(f, abs=0.006)
