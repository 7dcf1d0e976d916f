"""The descriptor: every stage from a mask to the query of the comparator bank."""

import zlib
from functools import cache

import numpy as np

from ..formats import CACHED, SIDE, Array, parts
from .assemble import assemble
from .axes import axes
from .edges import edges
from .method import Method
from .moments import MASK_MOMENTS
from .projections import ELEMENTS, project
from .resample import resample
from .threshold import threshold

BATCH = 1024
"""Shapes described at once."""


def describe(method: Method, masks: Array) -> Array:
    """The descriptors of boolean masks."""
    descriptors = np.empty(len(masks), method.descriptor.dtype)
    for part in parts(len(masks), BATCH):
        batch = masks[part]
        pose, outline = method.pose(batch, axes(MASK_MOMENTS(batch)))
        windows, sums = np.empty(batch.shape, bool), np.empty((len(batch), ELEMENTS), np.int64)
        for few in parts(len(batch), CACHED):
            windows[few] = resample(batch[few], pose[few])
            sums[few] = project(threshold(edges(windows[few])), method.weights)
        window = method.window_features(method.window_moments(windows))
        descriptors[part] = assemble(method, outline, window, sums)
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
