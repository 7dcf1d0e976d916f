"""The descriptor: every stage from a mask to the query of the comparator bank."""

import zlib
from functools import cache

import numpy as np

from .assemble import assemble
from .axes import axes
from .edges import edges
from .formats import SIDE, Array
from .method import Method
from .moments import MASK_MOMENTS
from .projections import project
from .resample import resample
from .threshold import threshold

BATCH = 64
"""Shapes described at once: few enough for the intermediate maps to stay in the cache."""


def describe_windows(method: Method, windows: Array, outline: Array) -> Array:
    window = method.window_features(method.window_moments(windows))
    return assemble(method, outline, window, project(threshold(edges(windows)), method.weights))


def describe(method: Method, masks: Array, orientation: Array | None = None) -> Array:
    """The descriptors of boolean masks. Training may force the `orientation` of each."""
    descriptors = np.empty(len(masks), method.descriptor.dtype)
    for start in range(0, len(masks), BATCH):
        part = slice(start, start + BATCH)
        found = axes(MASK_MOMENTS(masks[part]))
        if orientation is not None:
            found["orientation"] = orientation[part]
        pose, outline = method.pose(masks[part], found)
        descriptors[part] = describe_windows(method, resample(masks[part], pose), outline)
    return descriptors


@cache
def fingerprint(method: Method) -> int:
    """32 bits that change with the method's arithmetic or formats.

    Templates are of use only to a model or a bitstream with the same fingerprint.
    """
    y, x = np.mgrid[:SIDE, :SIDE]
    probes = np.array([(x * x + k * x * y + 3 * y * y) // 700 % 5 < k for k in range(1, 5)])
    records = method.template, method.settings, method.result
    layout = [(name, f.bits, f.count) for record in records for name, f in record.fields.items()]
    described = method.descriptor.pack(describe(method, probes))
    return zlib.crc32(described.tobytes() + repr(layout).encode())
