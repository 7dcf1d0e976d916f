"""One shape's path through the golden model, as a picture and in words."""

import textwrap
from dataclasses import dataclass

import cv2
import numpy as np

from gspped.model.bank import Comparator
from gspped.model.descriptor.chain import Trace
from gspped.model.descriptor.edges import DIRECTIONS
from gspped.model.descriptor.pose import STEP, WINDOW_CENTRE
from gspped.model.descriptor.threshold import STRENGTH
from gspped.model.formats import SIDE, Array
from gspped.model.trained import Model

from ..answers import Answer, answers_of
from ..detection import sized
from ..pictures.shapes import Shape
from .differences import differences
from .drawing import AMBER, BLUE, GREEN, GREY, INK, PALE, PAPER, RED, width_of, write

NEAREST = 4
EDGE_NAMES = "vertical", "horizontal", "rising", "falling"
TILE, GAP, TEXT = 2 * SIDE + 12, 20, 15
PITCH = TILE + GAP
WIDTH = 7 * PITCH + GAP


@dataclass(frozen=True)
class Neighbour:
    """The nearest template of a class."""

    name: str
    template: int
    distance: int
    radius: int
    passed: bool
    """Whether the filter let it through."""


def explain(model: Model, shape: Shape) -> tuple[Array, str]:
    """An RGB picture, and the sentence at its top."""
    trace = Trace(model.bank.method, shape.mask[None])
    descriptor = trace.descriptors
    neighbours = _neighbours(model, descriptor)
    results, overlays = model.bank.examine(trace.masks)
    seen = answers_of(model, results, overlays)[0]
    answer = sized(seen, shape.area, model.options)
    sentence = _reason(answer, seen.label, neighbours, shape.area)

    lines = textwrap.wrap(sentence, 115)
    top = 50 + 24 * len(lines)
    bottom = top + 2 * (TILE + 40)
    checked = overlays["reference"][0] >= 0
    height = bottom + max(76 * (len(neighbours) - 2), (TILE + 70) * checked)
    canvas = np.full((height, WIDTH, 3), PAPER, np.uint8)
    for row, line in enumerate(lines):
        write(canvas, line, GAP, 32 + 24 * row, 18, GREEN if answer.label else RED)

    tiles = {"mask": _tile(_centred(shape.mask)), "pose": _pose(shape.mask, trace.pose[0])}
    tiles["normalised window"] = _tile(trace.windows[0])
    for name, strengths in zip(EDGE_NAMES, trace.edge_maps.strengths[0], strict=True):
        tiles[f"{name} edges"] = _tile(strengths / STRENGTH.high)
    for column, (title, tile) in enumerate(tiles.items()):
        _place(canvas, tile, title, GAP + column * PITCH, top)

    top += TILE + 40
    nearest = model.bank.templates["elements"][neighbours[0].template]
    pairs = np.stack([descriptor["elements"][0], nearest]).reshape(2, DIRECTIONS, -1)
    for direction in range(DIRECTIONS):
        bars = _bars(*pairs[:, direction] / max(1, pairs.max()))
        _place(canvas, bars, "projection", GAP + (3 + direction) * PITCH, top)
    left, below = GAP + 3 * PITCH, top + TILE + 22
    write(canvas, "bars: this shape", left, below, TEXT, BLUE)
    write(canvas, "marks: the nearest template", left + PITCH, below, TEXT, AMBER)
    _ranking(canvas, model, neighbours, top)
    if checked:
        top += TILE + 60
        taught = model.examples.masks[model.pictures(results)[0]]
        _place(canvas, _tile(_centred(taught)), "taught picture", left, top)
        _place(
            canvas,
            differences(model, shape.mask, results[0], overlays[0], 2),
            "the check",
            left + PITCH,
            top,
        )
        for row, (text, colour) in enumerate(
            [("beyond the tolerance", RED), ("within the tolerance", AMBER)]
        ):
            write(
                canvas,
                f"dots: differences {text}",
                left + 2 * PITCH + 6,
                top + 20 + 24 * row,
                TEXT,
                colour,
            )
    return canvas, sentence


def _neighbours(model: Model, descriptor: Array) -> list[Neighbour]:
    """Nearest first, but those that pass the filter before the others, as the bank decides."""
    bank, templates = model.bank, model.bank.templates
    distances, filtered = (
        Comparator(bank.method, templates, settings)(descriptor)[0]
        for settings in (None, bank.settings)
    )
    order = np.lexsort((distances, filtered))
    firsts = np.sort(np.unique(model.classes[order], return_index=True)[1])
    return [
        Neighbour(
            model.examples.name(model.classes[index]),
            index,
            int(distances[index]),
            int(templates["radius"][index]),
            filtered[index] == distances[index],
        )
        for index in order[firsts[:NEAREST]].tolist()
    ]


def _reason(answer: Answer, shaped: str | None, neighbours: list[Neighbour], area: int) -> str:
    """`shaped` is the label before the limits on the area."""
    near, rival = neighbours[0], neighbours[:2][-1]
    deviation = (
        f"it differs from {answer.source} by {answer.deviation}% of its length, "
        f"where {answer.tolerance}% is allowed"
    )
    if answer.label is not None:
        turn = "at any angle" if answer.angle is None else f"turned by {answer.angle} degrees"
        return (
            f"{answer.label}, {'mirrored and ' * bool(answer.mirrored)}{turn}: the nearest "
            f"template is {near.distance} away, within its radius of {near.radius}"
            f"{f', and {deviation}' * (answer.tolerance is not None)}."
        )
    reasons = {
        "empty": "the normalised window has no edges, as happens with scattered specks",
        "filtered": "its overall proportions fit no template, so none passed the filter",
        "too_far": f"the nearest template, of {near.name}, is {near.distance} away, "
        f"beyond its radius of {near.radius}",
        "unwanted": "the nearest template is one of a shape to reject",
        "ambiguous": f"{near.name} is {near.distance} away and {rival.name} {rival.distance}, "
        "too alike to choose between"
        if answer.tolerance is None
        else f"it passes the check against {answer.source}, but a shape of another class would too",
        "differs": deviation
        if (answer.deviation or 0) > (answer.tolerance or 0)
        else f"it has the outline of {answer.source}, but not its proportions or its angle",
        "too_small": "it has too few pixels to carry its detail",
        "wrong_size": f"it has the shape of {shaped}, but its area of {area} pixels is outside "
        "the limits of that class",
    }
    return f"Rejected: {reasons[answer.verdict]}."


def _centred(mask: Array) -> Array:
    spare = [SIDE - 1 - np.flatnonzero(mask.any(axis))[-1] for axis in (1, 0)]
    return np.roll(mask, np.array(spare) // 2, (0, 1))


def _tile(levels: Array, zoom: int = 2, pad: int = 3) -> Array:
    """Ink where a level is one."""
    large = np.pad(levels, pad).repeat(zoom, 0).repeat(zoom, 1)[..., None]
    return (PALE + large * np.subtract(INK, PALE)).astype(np.uint8)


def _pose(mask: Array, pose: Array) -> Array:
    """The mask under the outline of the window, with an arrow along the window's x axis."""
    # The centre is counted in pixels from the middle of the mask, the steps in half pixels.
    centre = np.array([pose["x"], pose["y"]]) / WINDOW_CENTRE.one + (SIDE - 1) / 2
    across, down = (
        np.array([pose[f"{way}_x"], pose[f"{way}_y"]]) * SIDE / STEP.one
        for way in ("across", "down")
    )
    corners = np.array([across + down, across - down, -across - down, down - across])
    zoom = (TILE / 2 - 4) / max(np.abs(corners).max(), SIDE / 2)
    move = np.column_stack([np.eye(2) * zoom, TILE / 2 - centre * zoom])
    tile = _tile(cv2.warpAffine(mask.astype(np.float32), move, (TILE, TILE)) / 2, zoom=1, pad=0)
    *outline, tip = np.rint(np.vstack([corners, across]) * zoom + TILE / 2).astype(np.int32)
    cv2.polylines(tile, [np.array(outline)], True, BLUE, 1, cv2.LINE_AA)
    cv2.arrowedLine(tile, (TILE // 2, TILE // 2), tip.tolist(), BLUE, 2, cv2.LINE_AA, tipLength=0.2)
    return tile


def _bars(own: Array, other: Array) -> Array:
    tile = np.full((TILE, TILE, 3), PALE, np.uint8)
    step = TILE // len(own)
    for index, levels in enumerate(zip(own, other, strict=True)):
        left = TILE % len(own) // 2 + index * step
        bar, mark = (TILE - 2 - int(level * (TILE - 10)) for level in levels)
        tile[bar:, left + 1 : left + step - 1] = BLUE
        tile[mark - 1 : mark + 2, left : left + step] = AMBER
    return tile


def _place(canvas: Array, tile: Array, title: str, left: int, top: int) -> None:
    write(canvas, title, left, top - 7, TEXT)
    canvas[top : top + len(tile), left : left + tile.shape[1]] = tile


def _ranking(canvas: Array, model: Model, neighbours: list[Neighbour], top: int) -> None:
    """For each class the taught picture, and the distance as a bar against the radius."""
    write(canvas, "nearest templates: distance against radius", GAP, top - 7, TEXT)
    left = GAP + SIDE + 16
    room = 3 * PITCH - left
    scale = room / max(1, *(max(near.distance, near.radius) for near in neighbours))
    for row, near in enumerate(neighbours):
        y = top + 76 * row
        taught = model.examples.masks[model.origins[near.template]]
        _place(canvas, _tile(_centred(taught), zoom=1, pad=2), "", GAP, y)
        name = near.name
        while width_of(name, TEXT) > room:
            name = f"{name[:-4]}..."
        write(canvas, name, left, y + 14, TEXT)
        colour = GREY if not near.passed else GREEN if near.distance <= near.radius else RED
        reach = left + round(near.radius * scale)
        canvas[y + 22 : y + 44, left:reach] = PALE
        canvas[y + 27 : y + 39, left : left + round(near.distance * scale)] = colour
        canvas[y + 22 : y + 44, reach : reach + 2] = INK
        note = f"distance {near.distance}, radius {near.radius}"
        write(canvas, note + ", stopped by the filter" * (not near.passed), left, y + 62, 13, GREY)
