"""The front end's colour: parts are found by their distance from a background that it measures."""

import numpy as np
import pytest

from gspped.model.frames.background import SETTLING
from gspped.model.frames.finder import Finder
from gspped.model.frames.formats import Fault, Settings
from gspped.model.synthetic import patterns

Y, X = np.mgrid[:480, :640]
PARTS = np.hypot(X % 160 - 80, Y % 160 - 80) < 35
SETTINGS = Settings(640, 480, least=20, threshold=60, automatic=True, colour=True)


def shown(finder, frame, times=SETTLING + 1):
    return [finder(frame, SETTINGS) for _ in range(times)][-1]


def areas(found):
    return found.places["area"].tolist()


def test_nothing_is_reported_until_the_background_is_known(random):
    finder, frame = Finder(), patterns.coloured(PARTS, random)
    for _ in range(SETTLING):
        places, _, summary = finder(frame, SETTINGS)
        assert summary["fault"] == Fault.NO_BACKGROUND and not len(places)
    assert areas(finder(frame, SETTINGS)) == [PARTS.sum() // 12] * 12


@pytest.mark.parametrize(
    "light",
    [
        1.4 - X / 800,
        0.6 + Y / 500,
        1.3 - np.hypot(X - 320, Y - 240) / 600,
        1 - 0.4 * np.roll(PARTS, 25, 1),
    ],
    ids=["from the left", "from below", "vignette", "shadows"],
)
def test_uneven_light(random, light):
    assert (
        areas(shown(Finder(), patterns.coloured(PARTS, random, light))) == [PARTS.sum() // 12] * 12
    )


@pytest.mark.parametrize("part", [-70, 70])
def test_grey_parts_on_a_grey_belt_whose_light_varies_as_much(random, part):
    luma = 180 - X / 9 + part * PARTS
    frame = np.dstack([luma, X * 0 + 128, X * 0 + 128]) + random.integers(-2, 3, (480, 640, 3))
    assert areas(shown(Finder(), frame.astype(np.uint8))) == [PARTS.sum() // 12] * 12


def test_a_part_that_covers_whole_cells_and_stays_is_never_taken_for_background(random):
    plate = (abs(X - 320) < 200) & (abs(Y - 250) < 135)
    assert areas(shown(Finder(), patterns.coloured(plate, random), 60)) == [plate.sum()]


def test_the_background_follows_slowly_when_the_belt_changes(random):
    finder, frame = Finder(), patterns.coloured(PARTS, random)
    shown(finder, frame)
    frame[~PARTS] = 90, 90, 170
    assert shown(finder, frame, 3).places["cut"].all()
    assert areas(shown(finder, frame, 70)) == [PARTS.sum() // 12] * 12
