"""Whether the pictures in a folder are the frames of a video."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gspped.model.formats import Array

from ..detection import Detection, detect
from ..pictures import images
from ..pictures.folders import read_each
from ..pictures.shapes import Search
from ..recogniser import Recogniser
from .motion import MEMORY, STILL, alike, length
from .tracker import Track, Tracker, view_of

SAMPLE = 40
"""Pictures with objects that are looked at, at most."""
SMOOTH = 0.75
"""The share of them that must continue the one before. Even in a video, parts come and go."""
STRAY = 0.1
"""The share of the objects' area that may fail to continue, as specks and shadows do."""
EXACT = STILL / 2
"""A part that is put down by hand lies further than this, in its lengths, from the one before."""
ENOUGH_MOVING, ENOUGH_STILL = MEMORY - 1, 2 * MEMORY
"""Pictures that must continue the one before. A few photographs of one tray look still too."""


def are_frames(files: list[Path], recogniser: Recogniser, search: Search) -> bool:
    """Whether pictures of one size show their objects in the same poses, at rest or on course.

    In doubt they do not: a photograph that is taken for a frame may lose its labels, whereas a
    frame that is taken for a photograph keeps them.
    """

    def read(file: Path) -> tuple[Array, list[Detection]]:
        pixels = images.read_pixels(file)
        return pixels, detect(recogniser, pixels, search)

    if len(files) <= ENOUGH_MOVING or len({file.parent for file in files}) > 1:
        return False
    tracker, sizes = Tracker(), set()
    smooth, rough, moving = 0, 0, False
    # A file that cannot be read gets its line later.
    for _, (pixels, found) in read_each(files, read, lambda error: None):
        sizes.add(pixels.shape[:2])
        if len(sizes) > 1 or rough > (1 - SMOOTH) * SAMPLE:
            return False
        before = {
            track.number: replace(track, steps=track.steps.copy())
            for track in tracker.tracks
            if not track.unseen and not track.shape.cut
        }
        whole = [f for f in tracker.follow(found, view_of(pixels, search)) if not f.shape.cut]
        if not before or not whole:
            continue
        if _continues(before, whole):
            smooth += 1
            moving |= any(track.moving for track in tracker.tracks)
        else:
            rough += 1
        if smooth + rough == SAMPLE:
            break
    return smooth >= max(ENOUGH_MOVING if moving else ENOUGH_STILL, SMOOTH * (smooth + rough))


def _continues(before: dict[int, Track], found: list[Detection]) -> bool:
    """An object that has come into an empty place speaks neither for it nor against it."""
    corners, sizes = np.hsplit(np.array([track.shape.box for track in before.values()]), 2)
    carried = broken = 0
    for each in found:
        shape = each.shape
        if track := before.get(each.track or 0):
            step = np.subtract(shape.centre, track.shape.centre)
            miss = min(np.hypot(*step), np.hypot(*step - track.velocity))
            # Its first step cannot be foreseen.
            if alike(track.shape, shape) and (not track.steps or miss <= EXACT * length(shape)):
                carried += shape.area
            else:
                broken += shape.area
        elif ((corners <= shape.centre) & (shape.centre < corners + sizes)).all(axis=1).any():
            broken += shape.area
    return broken < STRAY * carried
