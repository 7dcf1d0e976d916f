"""Steady labels, who is who from frame to frame, and the counts."""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from gspped.host.answers import Answer
from gspped.host.detection import CUT, Detection
from gspped.host.pictures.shapes import Shape
from gspped.host.tracking.tracker import Tracker
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import rotation, warp

NEAR = Answer(None, "too_far", 105, 100, 0, None, None)
NUT, BOLT = (Answer(name, "accepted", 10, 100, 0, 0.0, False) for name in ("nut", "bolt"))
WIDTH, LENGTH = 800, 80
LINE = 400, 0, 400, 200


def seen(answer, x=0, y=0):
    return Detection(Shape(np.ones((20, 20), bool), (x, y, 20, 20), answer is CUT), answer)


@cache
def silhouette(name, angle, size):
    drawn = warp(shapes.draw((shapes.DEMO | shapes.STRANGERS)[name]), rotation(angle), size) > 0
    return drawn[drawn.any(axis=1)][:, drawn.any(axis=0)]


def part(name, x=300, y=50, angle=0, size=LENGTH):
    """What the view shows of it: a list of one detection, or of none."""
    visible = silhouette(name, angle, size)[:, max(0, -x) : max(0, WIDTH - x)].copy()
    if not visible.any():
        return []
    cut = x <= 0 or x + visible.shape[1] >= WIDTH
    answer = CUT if cut else replace(NUT, label=name) if name in shapes.DEMO else NEAR
    return [Detection(Shape(visible, (max(0, x), y, *visible.shape[::-1]), cut), answer)]


def counts(frames, line=None):
    tracker = Tracker(line=line)
    for frame in frames:
        tracker.follow(frame, (0, 0, WIDTH, 400))
    return tracker.counts


@pytest.mark.parametrize(
    ("answers", "verdicts"),
    [
        ([NUT, NUT, NUT], ["unsteady", "unsteady", "accepted"]),
        ([NUT, NUT, NUT, NEAR, NUT], ["too_far", "accepted"]),
        ([NUT, NUT, NUT, BOLT, NUT], ["unsteady", "unsteady"]),
        ([NUT, NUT, NUT, CUT], ["cut"]),
        ([NEAR, NEAR, NUT, NEAR], ["unsteady", "too_far"]),
    ],
)
def test_a_label_needs_its_own_frame_and_several_that_agree(answers, verdicts):
    tracker = Tracker()
    given = [tracker.follow([seen(answer)])[0].answer for answer in answers]
    assert [answer.verdict for answer in given[-len(verdicts) :]] == verdicts
    for answer in given:
        assert answer.label == ("nut" if answer.verdict == "accepted" else None)


def test_tracks_survive_passing_and_a_gap():
    tracker = Tracker()
    for step in range(12):
        frame = [seen(NUT, 15 * step, 0), seen(BOLT, 170 - 15 * step, 12)]
        followed = tracker.follow([] if step in (8, 9) else frame)
        assert [each.track for each in followed] in ([1, 2], [])
    assert tracker.counts == {"nut": 1, "bolt": 1}
    for _ in range(6):
        tracker.follow([])
    assert not tracker.tracks


def belt(names, speed, spacing, pause=0):
    """With a `pause`, the belt stands for so many frames after every fourth."""
    for step, front in enumerate(range(-LENGTH, WIDTH + len(names) * spacing, abs(speed))):
        lefts = [front - index * spacing for index in range(len(names))]
        lefts = lefts if speed > 0 else [WIDTH - LENGTH - left for left in lefts]
        frame = [each for name, x in zip(names, lefts, strict=True) for each in part(name, x)]
        yield from [frame] * (1 + pause * (step % 4 == 3))


@pytest.mark.parametrize("speed", [12, 60, 95, 140, -110])
@pytest.mark.parametrize("spacing", [110, 200, 450])
@pytest.mark.parametrize("names", [["star"] * 8, ["key", "bolt", "bolt", "washer"] * 2])
def test_each_part_on_a_belt_counts_once(names, speed, spacing):
    frames = list(belt(names, speed, spacing))
    assert counts(frames) == counts(frames, LINE) == Counter(names)


@pytest.mark.parametrize("pause", [1, 8])
@pytest.mark.parametrize(("speed", "spacing"), [(40, 110), (95, 260)])
def test_a_belt_may_stop_and_go(speed, spacing, pause):
    frames = list(belt(["star"] * 6, speed, spacing, pause))
    assert counts(frames) == counts(frames, LINE) == {"star": 6}


@pytest.mark.parametrize(
    ("second", "gap", "expected"),
    [
        (part("star"), 3, {"star": 2}),
        (part("star", angle=30), 1, {"star": 2}),
        (part("star", x=320), 1, {"star": 2}),
        (part("star", x=500), 0, {"star": 2}),
        (part("washer"), 0, {"star": 1, "washer": 1}),
        (part("cross"), 0, {"star": 1}),
        # The same part, which a frame or two failed to show.
        (part("star", x=302), 2, {"star": 1}),
    ],
)
def test_parts_shown_in_turn(second, gap, expected):
    assert counts([part("star")] * 4 + [[]] * gap + [second] * 4) == expected


def test_a_change_of_class_takes_nothing_from_the_total():
    tracker = Tracker()
    tracks = [tracker.follow([seen(answer)])[0].track for answer in [NUT] * 5 + [BOLT] * 5]
    assert tracker.counts == {"nut": 1, "bolt": 1} and tracks[0] != tracks[-1]


def test_a_part_that_was_hidden_counts_once():
    hand = part("disc", x=240, y=0, size=200)
    assert counts([part("star")] * 4 + [hand] * 20 + [part("star")] * 4) == {"star": 1}


def test_a_rim_around_the_parts_hides_none_of_them():
    rim = [replace(part("washer", x=140, y=-110, size=400)[0], answer=NEAR)]
    assert counts(([part("star") + rim] * 4 + [rim] * 3) * 2) == {"star": 2}


def test_a_passing_speck_does_not_take_a_part_that_rests_at_the_edge():
    frames = [part("star", x) for x in [90, 60, 30, -2, -2]]
    frames[-1] += part("cross", 150, size=64)
    assert counts(frames + [part("star", 2)] * 4) == {"star": 1}


def test_parts_that_come_and_go_by_one_edge():
    lefts = [-60, -30, 5, 20, 20, 20, 5, -30, -60, -99]
    assert counts([part("star", x) for x in lefts] * 3) == {"star": 3}


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([part("star", x) for x in [330, 345, 355, 365, 355, 365, 355, 375]], 1),
        ([part("star", x) for x in range(350, 450, 20)], 1),
        ([part("star", x) for x in range(200, 340, 20)], 0),
        ([part("star", x, y=250) for x in range(300, 450, 20)], 0),
        ([part("star" if x < 340 else "cross", x) for x in range(260, 450, 20)], 0),
    ],
    ids=["to and fro", "before its label", "short of it", "past its end", "a stranger takes over"],
)
def test_what_a_line_counts(frames, expected):
    assert counts(frames, LINE).total() == expected
