"""Where two parts of one silhouette may touch: from an inward corner to the outline opposite."""

from typing import NamedTuple

import cv2
import numpy as np

from gspped.model.formats import Array

from ..pictures.blobs import padded

ARM, SHORTEST_ARM = 1 / 6, 3
"""A corner's arms have this share of the object's greatest depth, or these pixels at least."""
BEND, SHARP = np.radians([35, 70])
"""By which the outline turns inwards at a corner, and at one that needs no other opposite."""
CORNERS = 300
"""The sharpest are tried, and no more than these."""
FACING = 0.3
"""The cosine of the angle between a cut and the way that each of its ends points, at least."""
DETOUR = 3
"""The way round the outline is this many times longer than a cut, so that no tooth is cut off."""
ROUND = 0.8
"""A hole with this share of the area that its outline could enclose is drilled."""
Point = tuple[int, int]
EDGE = np.dtype(
    [
        *((name, complex) for name in ("at", "before", "after", "inwards")),
        ("bend", float),
        ("corner", bool),
        *((name, int) for name in ("loop", "place", "round")),
    ]
)
"""A point of an outline. `before` and `after` lie two arms along it, and `round` is its length."""


class Contact(NamedTuple):
    ends: tuple[Point, Point]
    pinched: bool
    """Whether the shape widens on both sides, as it does not at the foot of a limb."""


def contacts(silhouette: Array) -> list[Contact]:
    solid = padded(silhouette, 1)
    depth = float(cv2.distanceTransform(solid, cv2.DIST_L2, 3).max())
    arm = max(SHORTEST_ARM, round(ARM * depth))
    lines, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    loops = [_Loop.of(line, arm) for line in lines if _may_touch(line, arm)]
    if not any(loop.bends.max() >= BEND for loop in loops):
        return []
    edge = np.concatenate([loop.edge(number, arm) for number, loop in enumerate(loops)])
    corners = np.flatnonzero(edge["corner"])
    corners = corners[np.argsort(-edge["bend"][corners], kind="stable")[:CORNERS]]

    pairs: set[tuple[int, int]] = set()
    for corner in corners.tolist():
        lengths = np.abs(edge["at"] - edge["at"][corner])
        near = np.flatnonzero(lengths <= 2 * depth)
        near = near[_face(edge[corner], edge[near], arm)]
        near = near[np.argsort(lengths[near], kind="stable")]
        ends = near[edge["corner"][near]][:1].tolist()
        # One side of a contact may run on smoothly, or have its corner out of sight.
        if len(near) and edge["bend"][corner] >= SHARP:
            if not ends or lengths[near[0]] + arm < lengths[ends[0]]:
                ends.append(int(near[0]))
        pairs |= {(min(corner, end), max(corner, end)) for end in ends}
    cuts = (edge[list(pair)] for pair in sorted(pairs))
    return [_contact(one, other, arm) for one, other in cuts if _is_inside(solid, one, other)]


def _may_touch(line: Array, arm: int) -> bool:
    drilled = 4 * np.pi * cv2.contourArea(line, True) > ROUND * cv2.arcLength(line, True) ** 2
    return len(line) > 3 * arm and not drilled


class _Loop(NamedTuple):
    """One closed outline, and the angle by which it turns inwards at each point."""

    points: Array
    bends: Array

    @classmethod
    def of(cls, line: Array, arm: int) -> _Loop:
        points = line.astype(float).ravel().view(complex)
        around = np.concatenate([points[-arm:], points, points[:arm]])
        arms = around[arm:] - around[:-arm]
        # Outlines run with the shape on their left, so an inward corner turns right.
        bends = np.angle(arms[arm:] * arms[:-arm].conj())
        # At the tip of a hairline the outline turns right round, which leaves the sign to chance.
        bends[bends > np.pi - 1e-6] = -np.pi
        return cls(points, bends)

    def edge(self, number: int, arm: int) -> Array:
        points, bends = self
        edge, places = np.empty(len(points), EDGE), np.arange(len(points))
        before, back, after = (points.take(places + k * arm, mode="wrap") for k in (-2, -1, 2))
        around = bends.take(places[:, None] + np.arange(-arm, arm + 1), mode="wrap")
        edge["at"], edge["before"], edge["after"] = points, before, after
        edge["inwards"] = np.exp(1j * (np.angle(points - back) + (bends - np.pi) / 2))
        edge["bend"], edge["corner"] = bends, (around.argmax(axis=1) == arm) & (bends >= BEND)
        edge["loop"], edge["place"], edge["round"] = number, places, len(points)
        return edge


def _face(one: Array, others: Array, arm: int) -> Array:
    """Which of the other points a cut from this one may end at."""
    way = others["at"] - one["at"]
    length, along = np.abs(way), np.abs(others["place"] - one["place"])
    detour = np.minimum(along, one["round"] - along) >= DETOUR * np.maximum(length, arm)
    facing = np.minimum((way * one["inwards"].conj()).real, -(way * others["inwards"].conj()).real)
    # A very short cut has no direction to speak of.
    opposed = (one["inwards"] * others["inwards"].conj()).real < 0
    faces = np.where(length > arm, facing >= FACING * length, opposed)
    return faces & (detour | (one["loop"] != others["loop"]))


def _is_inside(solid: Array, one: Array, other: Array) -> bool:
    points = np.linspace(one["at"], other["at"], 1 + int(abs(one["at"] - other["at"])))
    return bool(solid[np.rint(points.imag).astype(int), np.rint(points.real).astype(int)].all())


def _contact(one: Array, other: Array, arm: int) -> Contact:
    beyond = min(abs(one["before"] - other["after"]), abs(one["after"] - other["before"]))
    first, last = ((int(end["at"].real) - 1, int(end["at"].imag) - 1) for end in (one, other))
    return Contact((first, last), bool(beyond >= abs(one["at"] - other["at"]) + arm))
