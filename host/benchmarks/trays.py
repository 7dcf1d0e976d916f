"""Drawn photographs of parts, alone or touching, whose true places are known."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from gspped.model.formats import Array
from gspped.model.trained import Examples

from ..pictures.shapes import Shape
from ..pictures.tracing import taught_outline

FINE = 3
"""A scene is drawn this many times larger, and shrunk."""
Size = tuple[int, int]


def examples_of(silhouettes: dict[str, Array]) -> Examples:
    """One picture of each class, with its outline."""
    shapes = [Shape(each, (0, 0, each.shape[1], len(each))) for each in silhouettes.values()]
    masks = np.array([shape.mask for shape in shapes])
    return Examples.of(masks, list(silhouettes), outlines=map(taught_outline, shapes))


def posed(silhouette: Array, length: float, degrees: float = 0) -> Array:
    """With `length` pixels of the scene along its longer side, then turned counter-clockwise."""
    left, top, width, height = cv2.boundingRect(silhouette.view(np.uint8))
    side, centre = round(1.5 * FINE * length), (left + (width - 1) / 2, top + (height - 1) / 2)
    matrix = cv2.getRotationMatrix2D(centre, degrees, FINE * length / max(width, height))
    matrix[:, 2] += (side - 1) / 2 - np.array(centre)
    return cv2.warpAffine(silhouette * np.uint8(255), matrix, (side, side)) > 127


def laid(part: Array, x: float, y: float, size: Size) -> Array:
    """A layer of a scene of this width and height, with the middle of a posed part at x and y."""
    shift = np.array([x, y]) * FINE + (FINE - 1) / 2 - (len(part) - 1) / 2
    matrix = np.column_stack([np.eye(2), np.rint(shift)])
    return cv2.warpAffine(part.view(np.uint8), matrix, (size[0] * FINE, size[1] * FINE)) > 0


def pushed_together(
    parts: Sequence[Array], random: Generator, size: Size = (520, 520), press: float = 1
) -> list[Array]:
    """A layer for each part. Each slides towards the others until it is `press` pixels into one."""
    middle, first = complex(*size) / 2, random.uniform(0, 2 * np.pi)
    layers = [laid(parts[0], middle.real, middle.imag, size)]
    for number, part in enumerate(parts[1:]):
        way = np.exp(1j * (first + 2.1 * number + random.uniform(0, 0.8)))
        others, points = np.any(layers, axis=0), np.argwhere(part ^ np.roll(part, 1, 0))
        for distance in np.arange(len(part) / FINE, 0, -0.5):
            at = middle + way * distance
            y, x = (points + FINE * np.array([at.imag, at.real]) - len(part) / 2).astype(int).T
            if others[y.clip(0, len(others) - 1), x.clip(0, others.shape[1] - 1)].any():
                break
        at -= way * press
        layers.append(laid(part, at.real, at.imag, size))
    return layers


def centre(layer: Array) -> tuple[float, float]:
    y, x = (np.argwhere(layer).mean(axis=0) - (FINE - 1) / 2) / FINE
    return x, y


def photographed(
    layers: Sequence[Array],
    tones: Sequence[float] = (45,),
    ground: float = 205,
    light: Array | float = 1,
    blur: float = 0.8,
    noise: float = 2,
    seed: int = 0,
) -> Array:
    """In grey. The layers take the `tones` in turn."""
    fine = np.full(layers[0].shape, ground, np.uint8)
    for number, layer in enumerate(layers):
        fine[layer] = tones[number % len(tones)]
    scene = cv2.resize(fine, None, fx=1 / FINE, fy=1 / FINE, interpolation=cv2.INTER_AREA)
    scene = cv2.GaussianBlur(scene * np.asarray(light, np.float32), (0, 0), blur)
    grain = np.random.default_rng(seed).normal(0, noise, scene.shape)
    return (scene + grain).round().clip(0, 255).astype(np.uint8)
