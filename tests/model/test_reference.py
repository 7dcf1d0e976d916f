"""Each stage of the golden model against floating point, within the bounds of docs/method.md."""

import numpy as np
import pytest
from skimage.measure import regionprops

from gspped.host.benchmarks import reference
from gspped.model.descriptor import features
from gspped.model.descriptor.axes import axes
from gspped.model.descriptor.chain import describe
from gspped.model.descriptor.edges import edges
from gspped.model.descriptor.method import METHODS, PAPER
from gspped.model.descriptor.moments import MASK_MOMENTS
from gspped.model.descriptor.projections import project
from gspped.model.descriptor.resample import resample
from gspped.model.descriptor.threshold import soft_threshold
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import view


def views(random):
    return np.array([view(shape, random)[0] for shape in shapes.background(150, random)])


MASKS = views(np.random.default_rng(7))
AXES = axes(MASK_MOMENTS(MASKS))
each_method = pytest.mark.parametrize("method", METHODS.values(), ids=repr)


def windows(method):
    return resample(MASKS, method.pose(MASKS, AXES)[0])


def test_axes():
    for mask, found in zip(MASKS, AXES, strict=True):
        (region,) = regionprops(mask.astype(np.uint8))
        assert found["area"] == region.area
        centre = np.array([found["y"], found["x"]]) / 256 + 31.5
        assert centre == pytest.approx(region.centroid, abs=1 / 256)
        variances = np.array([found["major"], found["minor"]]) / 1024
        assert variances == pytest.approx(region.inertia_tensor_eigvals, abs=0.005)
        # scikit-image measures from the row axis, counter-clockwise.
        error = found["orientation"] * 360 / 4096 - (90 - np.degrees(region.orientation))
        assert abs((error + 90) % 180 - 90) < 0.06


@each_method
def test_pose_and_window(method):
    placed, outlines = method.pose(MASKS, AXES)
    for mask, own, outline, window in zip(MASKS, placed, outlines, windows(method), strict=True):
        wanted = reference.pose(mask, method.name)
        assert np.array([own["x"], own["y"]]) / 256 + 31.5 == pytest.approx(wanted.centre, abs=0.04)
        steps = [np.hypot(own[f"{way}_x"], own[f"{way}_y"]) / 2048 for way in ("across", "down")]
        assert steps == pytest.approx(wanted.steps, abs=0.0015)
        scale = 256 if method is PAPER else 32
        assert outline["features"] == pytest.approx(scale * np.array(wanted.features), abs=1.5)
        assert np.mean(window != reference.window(mask, wanted)) < 0.005


def test_histogram_features():
    upright = windows(PAPER)
    found = features.statistics(features.HISTOGRAM_MOMENTS(upright))
    for window, own in zip(upright, found, strict=True):
        assert own["turned"] == (np.nonzero(window)[1].mean() > 31.5)
        moments = np.array(
            reference.histogram_moments(window[::-1, ::-1] if own["turned"] else window)
        )
        wanted = np.clip(moments * ([8, 0.5, 64, 32] * 2) + [128, 0, 128, 0] * 2, 0, 255)
        # The model divides by a variance that includes a pixel's own, which tells on thin shapes.
        slack = 1.5 + 0.05 * abs(moments) * ([0, 0, 64, 32] * 2)
        assert (abs(own["features"] - wanted) <= slack).all()


@each_method
def test_edges_and_projections(method):
    upright = windows(method)
    strengths = soft_threshold(edges(upright))
    errors = []
    for window, own, sums in zip(
        upright, strengths, project(strengths, method.weights), strict=True
    ):
        maps = reference.edge_maps(window)
        assert (own / 2 == maps).all()
        wanted = reference.projections(maps, method.name)
        errors.append(abs(sums / 8 - wanted).sum() / wanted.sum())
    assert np.mean(errors) < 0.15 and max(errors) < 0.3


@each_method
def test_projections_have_no_gain_error(method):
    """Summing over cells moves some of an edge into the next bin, but the total stays the same.
    Only the outermost bins differ, so these windows have no edge at their border."""
    upright = windows(method)
    upright[:, :5] = upright[:, -5:] = upright[..., :5] = upright[..., -5:] = False
    found = project(soft_threshold(edges(upright)), method.weights) / 8
    wanted = np.array([reference.projections(reference.edge_maps(w), method.name) for w in upright])
    totals, wanted_totals = (sums.reshape(-1, 4, 16).sum(axis=2) for sums in (found, wanted))
    assert totals == pytest.approx(wanted_totals, rel=0.015)


@each_method
def test_whole_descriptor_is_nearest_to_its_own_reference(method):
    found = describe(method, MASKS)["elements"].astype(float)
    wanted = np.array([reference.vector(mask, method.name)[:64] for mask in MASKS])
    nearest = (
        abs(found[:, None] - np.minimum(wanted, method.element.high)).sum(axis=2).argmin(axis=1)
    )
    assert np.mean(nearest == np.arange(len(MASKS))) > 0.9
