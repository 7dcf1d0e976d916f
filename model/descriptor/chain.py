"""The descriptor: every stage from a mask to the query of the comparator bank."""

import zlib
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..formats import SIDE, Array, parts
from .assemble import assemble
from .axes import axes
from .edges import edges
from .method import ROBUST, Method
from .moments import MASK_MOMENTS
from .projections import project
from .resample import resample
from .shortcuts import few_at_a_time
from .stance import stance
from .threshold import soft_threshold

BATCH = 1024
"""Shapes described at once."""


class EdgeMaps(NamedTuple):
    responses: Array
    strengths: Array

    @classmethod
    def of(cls, windows: Array) -> EdgeMaps:
        responses = edges(windows)
        return cls(responses, soft_threshold(responses))


class Trace:
    """What each stage makes of some boolean masks.

    The stages behind the pose run when their values are first asked for. So a bench may put
    other `windows` in, and the edge maps, which are large, are kept only for whoever wants them.
    """

    def __init__(self, method: Method, masks: Array) -> None:
        self.method, self.masks = method, masks
        self.moments = MASK_MOMENTS(masks)
        self.axes = axes(self.moments)
        self.pose, self.outline = method.pose(masks, self.axes)

    @cached_property
    def stances(self) -> Array:
        return stance(self.axes, self.pose, self.outline)

    @cached_property
    def windows(self) -> Array:
        return few_at_a_time(resample, self.masks, self.pose)

    @cached_property
    def edge_maps(self) -> EdgeMaps:
        return EdgeMaps.of(self.windows)

    @cached_property
    def sums(self) -> Array:
        return few_at_a_time(
            lambda few: project(EdgeMaps.of(few).strengths, self.method.weights), self.windows
        )

    @cached_property
    def window_moments(self) -> Array:
        return self.method.window_moments(self.windows)

    @cached_property
    def window_features(self) -> Array:
        return self.method.window_features(self.window_moments)

    @cached_property
    def descriptors(self) -> Array:
        return assemble(self.method, self.outline, self.window_features, self.sums)


def describe(method: Method, masks: Array) -> Array:
    """The descriptors of any number of boolean masks."""
    descriptors = np.empty(len(masks), method.descriptor.dtype)
    for part in parts(len(masks), BATCH):
        descriptors[part] = Trace(method, masks[part]).descriptors
    return descriptors


def stances_of(masks: Array) -> Array:
    """The stances of any number of boolean masks."""
    pieces = parts(len(masks), BATCH) or [slice(0)]
    return np.concatenate([Trace(ROBUST, masks[part]).stances for part in pieces])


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
