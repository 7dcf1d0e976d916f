"""Chooses the best shift of the best reference of a group, and gives the verdict and the angle."""

import numpy as np

from ..descriptor.arithmetic import divide
from ..descriptor.method import HALF_TURN, LABEL, PLACE, TURN, UNKNOWN, VERDICT, turn_size
from ..formats import FLAG, Array, Format, Record
from ..verdict import Verdict
from .overlay import MISMATCHES, Fits
from .records import RAYS, TURN_PER_RAY

CHOICE = Record(label=LABEL, verdict=VERDICT, mirrored=FLAG, angle=TURN, place=PLACE)
COST = Format(0, 2 * MISMATCHES.high)
"""The mismatches of a shift and of the one before it. Their sum has less noise than either."""
FIRST_SHIFT = 2
"""The first that has a cost before it, as the shifts go by."""
HALF_RAY = TURN_PER_RAY // 2
NUDGE = Format.within(HALF_RAY - 1)
"""The part of an angle that lies between two shifts."""
VIOLATED, FORBIDDEN = 1 << COST.bits, 2 << COST.bits
"""What these add to the cost, to give a rank. The lowest wins, and passes if it has neither."""
SHIFTS = np.arange(RAYS, dtype=np.int16)
_OFF_AXIS = abs((SHIFTS + RAYS // 4) % (RAYS // 2) - RAYS // 4)


def allowed(headers: Array, stances: Array, upright: int = HALF_TURN) -> Array:
    """Whether a shift may pass at all, as [pair, shift]. The window has stretched the shape, so a
    shift far from the long axis, like another elongation, would compare a distorted one."""
    elongation = stances["elongation"]
    proportioned = (headers["shortest"] <= elongation) & (elongation <= headers["longest"])
    found = proportioned[:, None] & (headers["sway"][:, None] >= _OFF_AXIS)
    if upright < HALF_TURN:
        turns = (headers["angle"] - stances["angle"])[:, None] - TURN_PER_RAY * SHIFTS
        found &= turn_size(turns) <= upright
    return found


def choose(
    fits: Fits, headers: Array, stances: Array, places: Array, upright: int
) -> tuple[Array, Array]:
    """A CHOICE and the best shift for each shape.

    The arguments have a row for each pair of a shape and a reference. The pairs of one shape follow
    each other, with `places` counting from 0. Of equal ranks the first wins, from FIRST_SHIFT on.
    """
    costs = fits.mismatches + np.roll(fits.mismatches, 1, axis=1)
    ranks = costs + fits.violated * np.int16(VIOLATED)
    ranks += ~allowed(headers, stances, upright) * np.int16(FORBIDDEN)
    shifts = (np.roll(ranks, -FIRST_SHIFT, axis=1).argmin(axis=1) + FIRST_SHIFT) % RAYS
    ranks = ranks.min(axis=1)
    starts, shapes = np.flatnonzero(places == 0), np.cumsum(places == 0) - 1
    best = np.lexsort((ranks, shapes))[starts]
    header, shift, passed = headers[best], shifts[best], ranks < VIOLATED

    contested = passed & (headers["label"] != header["label"][shapes])
    ambiguous = np.logical_or.reduceat(contested, starts) | (header["label"] == UNKNOWN)
    verdict = np.where(
        passed[best], np.where(ambiguous, Verdict.AMBIGUOUS, Verdict.ACCEPTED), Verdict.DIFFERS
    )

    # The cost rises equally steeply on both sides of the true angle.
    before, at, after = (costs[best, (shift + k) % RAYS].astype(int) for k in (-1, 0, 1))
    steepness = np.maximum(np.maximum(before, after) - at, 0)
    nudge = divide((before - after) * HALF_RAY, steepness, NUDGE)
    end_of_axis = (shift + RAYS // 4 & RAYS // 2) * TURN_PER_RAY
    turn = np.where(header["axial"], end_of_axis, shift * TURN_PER_RAY - HALF_RAY + nudge)
    choices = CHOICE(
        label=np.where(verdict == Verdict.ACCEPTED, header["label"], UNKNOWN),
        verdict=verdict,
        mirrored=header["mirrored"],
        angle=header["angle"] - stances["angle"][best] - turn & TURN.high,
        place=places[best],
    )
    return choices, shift
