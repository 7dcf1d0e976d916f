"""The golden model of the front end, against SciPy and scikit-image."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage.filters import threshold_otsu

from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import LARGEST, LIMITS, Fault, Limits, Settings
from gspped.model.frames.otsu import COLUMN_STEP, ROW_STEP, otsu
from gspped.model.mask import fit
from gspped.model.synthetic import patterns


def found_in(inside, limits=LIMITS, **settings):
    return Finder(limits)(inside * np.uint8(255), Settings(*inside.shape[::-1], **settings))


def check_against_scipy(inside, found):
    labels, count = ndimage.label(inside, np.ones((3, 3)))
    boxes = ndimage.find_objects(labels)
    last_pixels = (
        ndimage.maximum(np.arange(labels.size).reshape(labels.shape), labels, range(1, count + 1))
        if count
        else []
    )
    assert len(found.places) == count == found.summary["objects"][0]
    for place, mask, index in zip(found.places, found.masks, np.argsort(last_pixels), strict=True):
        rows, columns = boxes[index]
        own = labels[rows, columns] == index + 1
        cut = 0 in (
            rows.start,
            columns.start,
            len(inside) - rows.stop,
            len(inside.T) - columns.stop,
        )
        wanted = columns.start, rows.start, *own.shape[::-1], own.sum(), cut
        assert place[["left", "top", "width", "height", "area", "cut"]].item() == wanted
        assert np.array_equal(mask, fit(own & (not cut)))
        centre = ndimage.center_of_mass(own | cut)[::-1]
        assert np.subtract(centre, np.divide(place[["x", "y"]].item(), 16)) == pytest.approx(
            [1 / 32] * 2, abs=1 / 31
        )


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=14), fill=st.nothing())
)
def test_any_small_picture(inside):
    check_against_scipy(inside, found_in(inside))


@pytest.mark.parametrize("name", patterns.tricky(9, 9))
def test_patterns(name):
    inside = patterns.tricky(101, 170)[name]
    check_against_scipy(inside, found_in(inside, Limits(objects=5000)))


def test_frames_at_the_limit_of_runs(random):
    for inside in patterns.limit_cases(random).values():
        found = found_in(inside, Limits(objects=LIMITS.runs))
        assert found.summary["fault"] == Fault.NONE and found.summary["runs"] > 30_000
        check_against_scipy(inside, found)


def test_an_object_that_meets_a_fault_is_cut():
    inside = np.zeros((40, 20), bool)
    inside[2:8, 2:6] = inside[10:30, 2:6] = inside[10:30, 10:14] = True
    lines = list(inside * np.uint8(255))
    for fault, limits, frame in (
        (Fault.CUT_OFF, LIMITS, lines[:15]),
        (Fault.BAD_LINE, LIMITS, [*lines[:15], lines[15][:-1], *lines[16:]]),
        (Fault.TOO_MANY_RUNS, Limits(runs=11), lines),
    ):
        places, masks, summary = Finder(limits)(frame, Settings(20, 40))
        assert summary[["fault", "rows", "runs"]].item() == (fault, 15, 16)
        assert places["cut"].tolist() == [0, 1, 1] and masks.any(axis=(1, 2)).tolist() == [1, 0, 0]


def test_the_store_holds_only_the_runs_of_objects_that_can_get_a_mask():
    inside = np.zeros((600, 20), bool)
    inside[:, 0] = True
    inside[:, 5:9] = (np.arange(600) % 12 > 1)[:, None]
    inside[-1] = False
    found = found_in(inside, Limits(runs=14))
    assert found.summary["runs"] > 1000 and not found.summary["fault"]
    check_against_scipy(inside, found)


@given(st.integers(0, 999), st.sampled_from([1, 2, 5, 12]), st.integers(20, 200))
def test_an_endless_picture_gives_the_objects_of_one_tall_frame(seed, height, runs):
    inside = np.random.default_rng(seed).random((60, 17)) < 0.36
    finder, parts = Finder(), np.split(inside * np.uint8(255), 60 // height)
    pieces = [finder(part, Settings(17, height, endless=part is not parts[-1])) for part in parts]
    places, masks, _ = map(np.concatenate, zip(*pieces, strict=True))
    places["top"] += places["frame"] * height
    places["frame"] = 0
    whole = found_in(inside)
    assert np.array_equal(places, whole.places) and np.array_equal(masks, whole.masks)

    # A small store gives up at a row, and until then it changes nothing.
    tight = found_in(inside, Limits(runs=runs))
    check_against_scipy(inside[: tight.summary["rows"][0]], tight)


def test_an_object_of_more_rows_than_a_record_holds_counts_as_large():
    inside = np.zeros((3000, 8), np.uint8)
    inside[9 : 9 + LARGEST, 2] = inside[9 : 10 + LARGEST, 5] = 255
    finder = Finder()
    found = [finder(part, Settings(8, 1000, endless=True)) for part in np.split(inside, 3)]
    assert found[1].places[["frame", "top", "height", "cut"]].tolist() == [(0, 9, LARGEST, 0)]
    assert [each.summary["large"][0] for each in found] == [0, 1, 0]


def test_every_component_is_accounted_for(random):
    inside = random.random((60, 60)) < 0.3
    areas = np.bincount(ndimage.label(inside, np.ones((3, 3)))[0].ravel())[1:]
    places, _, summary = found_in(inside, Limits(objects=8), least=3, greatest=9)
    fitting = np.sum((areas >= 3) & (areas <= 9))
    tallies = summary[["objects", "small", "large", "surplus"]].item()
    assert tallies == (8, np.sum(areas < 3), np.sum(areas > 9), fitting - 8) and len(places) == 8


def test_threshold_is_that_of_otsu(random):
    for dark, light, share in (40, 200, 0.5), (90, 150, 0.1), (20, 90, 0.9):
        means = np.where(random.random((400, 400)) < share, light, dark)
        levels = random.normal(means, (light - dark) / 5).clip(0, 255).astype(np.uint8)
        assert abs(otsu(levels) - threshold_otsu(levels[::ROW_STEP, ::COLUMN_STEP])) <= 1
    assert otsu(np.array([[0, 0, 0, 0, 255]], np.uint8)) == 127


def test_frames_without_contrast_leave_the_threshold_alone(random):
    finder, inside = Finder(), patterns.tricky(64, 64)["in a hole"]
    frames = [
        patterns.grey(inside, random, 20, 80),
        *[patterns.grey(inside, random, 235, 240)] * 2,
    ]
    settings = Settings(64, 64, threshold=9, automatic=True)
    first, second, third = (finder(each, settings).summary["threshold"][0] for each in frames)
    assert first == 9 and 45 < second == third < 55
