"""A picture with the answers drawn on it."""

from collections import Counter
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from gspped.model.formats import Array

from ..detection import Detection
from ..pictures.shapes import Shape
from .drawing import AMBER, GREEN, INK, PAPER, RED, Colour, width_of, write

if TYPE_CHECKING:
    from ..inspection.inspect import Inspection


def annotated(
    pixels: Array,
    detections: Sequence[Detection],
    counts: Counter[str] | None = None,
    line: tuple[float, float, float, float] | None = None,
    failed: Container[Shape] = (),
) -> Array:
    """Each object's outline, box, centre and label, the line, and a video's counts or its own."""
    if pixels.dtype == bool or pixels.max() == 1:
        pixels = pixels * np.uint8(255)
    canvas: Array = (
        pixels.copy() if pixels.shape[2] == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    )
    size = max(13, max(canvas.shape) // 70)
    pen = max(1, size // 12)
    if line:
        x1, y1, x2, y2 = map(round, line)
        cv2.line(canvas, (x1, y1), (x2, y2), AMBER, 2 * pen)
    for found in detections:
        shape, answer = found.shape, found.answer
        left, top, width, _ = shape.box
        colour = AMBER if shape.cut else GREEN if answer.label and shape not in failed else RED
        outlines, _ = cv2.findContours(
            shape.silhouette.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )
        scale = width / shape.silhouette.shape[1]
        lines = [((each + 0.5) * scale + (left, top)).astype(np.int32) for each in outlines]
        cv2.polylines(canvas, lines, True, colour, pen)
        text = answer.label or ("cut" if shape.cut else "rejected")
        if not shape.cut:
            cv2.rectangle(canvas, shape.box, colour, pen)
            x, y = map(round, shape.centre)
            cv2.drawMarker(canvas, (x, y), colour, cv2.MARKER_CROSS, size, pen)
        if answer.angle is not None:
            text += f" {answer.angle:.0f}°"
        if found.track is not None:
            text = f"#{found.track} {text}"
        _tag(canvas, text + " FAIL" * (shape in failed), left, top, size, colour)
    if summary := listed(counted(detections) if counts is None else counts):
        _tag(canvas, summary, 0, len(canvas), size, INK)
    return canvas


def inspected(pixels: Array, found: Sequence[Inspection]) -> Array:
    """The same, with a ring round the greatest deviation of each part that failed."""
    counts = Counter("passed" if each.passed else "failed" for each in found)
    canvas = annotated(pixels, found, counts, failed={f.shape for f in found if not f.passed})
    for each in found:
        if not each.passed and each.where and each.length and each.deviation:
            x, y = map(round, each.where)
            radius = round(max(8, each.length / 16, min(1.5 * each.deviation, each.length / 4)))
            cv2.circle(canvas, (x, y), radius, AMBER, max(2, radius // 10), cv2.LINE_AA)
    return canvas


def counted(detections: Sequence[Detection]) -> Counter[str]:
    return Counter(found.answer.label for found in detections if found.answer.label)


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def _tag(canvas: Array, text: str, left: int, bottom: int, size: int, colour: Colour) -> None:
    pad = size // 4
    width, height = width_of(text, size) + 2 * pad, size + 2 * pad
    left, bottom = max(0, min(left, canvas.shape[1] - width)), max(bottom, height)
    cv2.rectangle(canvas, (left, bottom - height, width, height), colour, cv2.FILLED)
    write(canvas, text, left + pad, bottom - pad - size // 6, size, PAPER)
