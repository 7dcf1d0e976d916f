"""The golden model against values worked out by hand, and its properties."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gspped.model import mask
from gspped.model.descriptor import arithmetic, features, pose, projections
from gspped.model.descriptor.axes import axes
from gspped.model.descriptor.chain import describe, fingerprint
from gspped.model.descriptor.edges import edges
from gspped.model.descriptor.method import METHODS, PAPER, ROBUST
from gspped.model.descriptor.moments import MASK_MOMENTS
from gspped.model.descriptor.resample import resample
from gspped.model.descriptor.threshold import soft_threshold
from gspped.model.formats import Format, Record
from gspped.model.synthetic import shapes

GOLDEN = json.loads((Path(__file__).parents[1] / "golden" / "descriptors.json").read_text())
seeds = st.integers(0, 2**32)


def rectangle(left, top, width, height):
    masks = np.zeros((1, 64, 64), bool)
    masks[0, top : top + height, left : left + width] = True
    return masks


def test_moments_of_two_pixels():
    # Columns 32 and 33 of row 0 are at x = 1 and 3, y = -63.
    found = MASK_MOMENTS(rectangle(32, 0, 2, 1))[0]
    assert found.item() == (2, 4, -126, 10, -252, 2 * 63**2)


def test_axes_of_a_rectangle():
    # n pixels in a row have the variance (n * n - 1) / 12: 80 for 31 and 10 for 11.
    found = axes(MASK_MOMENTS(rectangle(2, 40, 31, 11)))[0]
    assert found.item() == (341, (17 - 31.5) * 256, (45 - 31.5) * 256, 0, 80 * 1024, 10 * 1024)


@pytest.mark.parametrize(
    ("name", "degrees"),
    [
        ("line at 0", 0),
        ("line at 45", -45),
        ("line at 90", 90),
        ("line at 135", 45),
        ("disc", 0),
        ("full", 0),
        ("one pixel", 0),
        ("empty", 0),
    ],
)
def test_orientation(name, degrees):
    found = axes(MASK_MOMENTS(shapes.corner_cases()[name][None]))
    assert found["orientation"] == degrees / 360 * 4096


def test_paper_window_and_features_of_a_rectangle():
    masks = rectangle(5, 7, 16, 32)
    placed, outline = pose.box_pose(masks, axes(MASK_MOMENTS(masks)))
    windows = resample(masks, placed)
    assert (windows == rectangle(0, 16, 64, 32)).all()
    # The eccentricity is the root of 1 - 1/4, and the rectangle fills its box.
    assert outline["features"].tolist() == [[int(256 * 0.75**0.5), 255]]
    # Flat histograms: centred, variances 64**2 / 12 and 32**2 / 12, no skew, kurtosis 1.8.
    found = features.statistics(features.HISTOGRAM_MOMENTS(windows))
    assert found["features"].tolist() == [[128, 341 // 2, 128, 57, 128, 85 // 2, 128, 57]]


def test_elongation_of_a_rectangle():
    assert abs(int(describe(ROBUST, rectangle(0, 0, 60, 15))["features"][0, 0]) - 64) <= 1


def test_edges_across_a_horizontal_border():
    # Vertical, horizontal, rising and falling, from three rows above the border to three below.
    responses = edges(rectangle(0, 32, 64, 32))[0, :, 29:35, 30]
    assert responses.tolist() == [
        [0] * 6,
        [0, 0, 5, 5, 0, 0],
        [0, 1, 2, 2, 1, 0],
        [0, 1, 2, 2, 1, 0],
    ]


def test_soft_threshold():
    responses = np.array([[4, 3, 2, 4], [0, 0, 0, 0], [1, 0, 0, 0]], np.uint8)
    assert (soft_threshold(responses) / 2).tolist() == [
        [4, 2, 0, 4],
        [0, 0, 0, 0],
        [1, 0.5, 0.5, 0.5],
    ]


def test_projection_of_one_pixel():
    strengths = np.zeros((1, 4, 64, 64), np.uint8)
    strengths[0, :, 9, 22] = 1  # in cell row 2, cell column 5
    sums = projections.project(strengths, projections.WHOLE_LINES).reshape(4, 16)
    bins = [{int(k): int(row[k]) for k in np.flatnonzero(row)} for row in sums]
    assert bins == [{5: 4}, {2: 4}, {3: 2, 4: 2}, {9: 4}]


@pytest.mark.parametrize("method", METHODS.values(), ids=repr)
@given(seeds)
def test_half_turn_reverses_the_bins(method, seed):
    windows = np.random.default_rng(seed).random((1, 64, 64)) < 0.4
    upright, turned = (
        projections.project(soft_threshold(edges(w)), method.weights)
        for w in (windows, windows[:, ::-1, ::-1])
    )
    assert (projections.half_turn(upright) == turned).all()


@pytest.mark.parametrize("method", METHODS.values(), ids=repr)
@given(
    seeds, st.sampled_from([0.0005, 0.002, 0.05, 0.5, 0.99]), st.integers(1, 64), st.integers(1, 64)
)
def test_every_mask_stays_within_the_formats(method, seed, density, width, height):
    # Each record refuses a value outside its format.
    masks = (np.random.default_rng(seed).random((8, 64, 64)) < density) & rectangle(
        0, 0, width, height
    )
    assert describe(method, masks)["empty"][~masks.any(axis=(1, 2))].all()


@pytest.mark.parametrize("method", METHODS.values(), ids=repr)
def test_golden_vectors(method):
    packed = [np.frombuffer(bytes.fromhex(case["mask"]), np.uint8) for case in GOLDEN["cases"]]
    found = method.descriptor.pack(describe(method, mask.unpack(np.array(packed))))
    assert [bytes(row).hex() for row in found] == [case[method.name] for case in GOLDEN["cases"]]
    assert fingerprint(method) == GOLDEN["fingerprints"][method.name]


def test_template_fits_ten_block_memories():
    assert ROBUST.template.bits <= 10 * 36 < PAPER.template.bits


def test_cordic_and_logarithm():
    angles = np.arange(-1024, 1025)
    cos, sin = arithmetic.cos_sin(angles)
    assert abs((cos + 1j * sin) / 2**15 - np.exp(2j * np.pi * angles / 4096)).max() < 3e-4
    values = np.arange(1, 1 << 21, 97)
    assert abs(arithmetic.log2(values) / 64 - np.log2(values)).max() < 1.6 / 64


def test_division():
    found = arithmetic.divide(
        np.array([7, -7, 900, -900, 5]), np.array([2, 2, 1, 1, 0]), Format.within(127)
    )
    assert found.tolist() == [3, -3, 127, -127, 0]


def test_record_packing():
    record = Record(a=Format(-4, 3), b=Format.unsigned(5).times(2))
    batch = record(a=[-1], b=[[1, 31]])
    assert record.integers(batch) == [0b11111_00001_111]
    assert record.unpack(record.pack(batch)) == batch
    with pytest.raises(ValueError, match="a is outside"):
        record(a=[4], b=[[0, 0]])


def test_small_shape_is_only_moved():
    assert (mask.fit(np.pad(rectangle(0, 0, 20, 64)[0], 70)) == rectangle(0, 0, 20, 64)).all()


@given(st.integers(65, 1500), st.floats(0, 1))
def test_hairline_survives_shrinking_unbroken(size, slope):
    image = np.zeros((size, size), bool)
    image[(np.arange(size) * slope).astype(int), np.arange(size)] = True
    assert mask.fit(image).any(axis=0).all() and mask.fit(image.T).any(axis=1).all()


@pytest.mark.parametrize("size", [100, 333, 1000])
def test_shrinking_keeps_the_area_of_a_thick_shape(size):
    assert mask.fit(shapes.draw(shapes.disc(1), size)).mean() == pytest.approx(np.pi / 4, abs=0.01)
