"""The peer for speed: this pipeline as an OpenCV script."""

from collections.abc import Callable

import cv2
import numpy as np

from gspped.model.bank import Bank
from gspped.model.descriptor.edges import KERNELS
from gspped.model.descriptor.method import UNKNOWN
from gspped.model.descriptor.pose import ELONGATION_PER_OCTAVE, REACH
from gspped.model.descriptor.projections import BINS, CELLS, HALF_LINES
from gspped.model.formats import SIDE, Array


def opencv_pipeline(bank: Bank) -> Callable[[Array], list[int]]:
    """`robust` from mask to label in floating point, as one would write it with OpenCV.

    It leaves out the filter, the margin and the check.
    """
    cv2.setNumThreads(1)
    templates = bank.templates
    vectors = np.hstack([templates["elements"], templates["features"]])
    kernels = KERNELS.astype(np.float32)
    weights = HALF_LINES.reshape(len(kernels), -1, BINS).astype(np.float32)
    middle = (SIDE - 1) / 2

    def classify(mask: Array) -> int:
        image = mask.view(np.uint8)
        m = cv2.moments(image, binaryImage=True)
        xx, xy, yy = (m[name] / m["m00"] for name in ("mu20", "mu11", "mu02"))
        angle, spread = np.arctan2(2 * xy, xx - yy) / 2, np.hypot(xx - yy, 2 * xy)
        major, minor = (np.sqrt((xx + yy + sign * spread) / 2 + 1 / 3) for sign in (1, -1))
        cos, sin = np.cos(angle) * 2 * REACH / SIDE, np.sin(angle) * 2 * REACH / SIDE
        linear = np.array([[major * cos, -minor * sin], [major * sin, minor * cos]])
        origin = np.array([m["m10"], m["m01"]]) / m["m00"] - linear.sum(axis=1) * middle
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        window = cv2.warpAffine(image, np.column_stack([linear, origin]), (SIDE, SIDE), flags=flags)
        lean = cv2.moments(window, binaryImage=True)
        if lean["mu30"] + lean["mu12"] > 0:
            window = cv2.flip(window, -1)
        maps = np.abs(
            [cv2.filter2D(window, cv2.CV_32F, k, borderType=cv2.BORDER_CONSTANT) for k in kernels]
        )
        strongest = maps.max(axis=0)
        maps = strongest * np.maximum(maps - strongest + 2, 0)
        cells = cv2.resize(
            maps.reshape(-1, SIDE), (CELLS, len(maps) * CELLS), interpolation=cv2.INTER_AREA
        )
        sums = cells.reshape(len(maps), 1, -1) @ weights * (SIDE / CELLS) ** 2
        query = np.append(
            np.sqrt(sums / 2).clip(max=31), ELONGATION_PER_OCTAVE * np.log2(major / minor)
        )
        distances, indices = cv2.batchDistance(
            query[None].astype(np.uint8), vectors, cv2.CV_32S, normType=cv2.NORM_L1, K=1
        )
        nearest = templates[indices[0, 0]]
        return int(nearest["label"]) if distances[0, 0] <= nearest["radius"] else UNKNOWN

    return lambda masks: [classify(mask) for mask in masks]
