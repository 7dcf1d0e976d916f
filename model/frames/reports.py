"""What the recogniser says about one frame, and the bytes that say it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..bank import Bank
from ..descriptor.method import Method
from ..formats import Array
from .formats import SUMMARY, Found, Settings, object_record


class Reports(NamedTuple):
    objects: Array
    summary: Array

    @classmethod
    def of(cls, bank: Bank, found: Found) -> Reports:
        parts = found.places, bank.classify(found.masks)
        fields = {name: part[name] for part in parts for name in part.dtype.names or ()}
        return cls(object_record(bank.method)(**fields), found.summary)

    def pack(self, method: Method) -> Array:
        """One row of bytes for each report."""
        record = object_record(method)
        summary = np.pad(SUMMARY.pack(self.summary), ((0, 0), (0, record.size - SUMMARY.size)))
        return np.vstack([record.pack(self.objects), summary])

    @classmethod
    def unpack(cls, method: Method, data: bytes) -> Reports:
        record = object_record(method)
        summary = data[-record.size :][: SUMMARY.size]
        return cls(record.unpack(data[: -record.size]), SUMMARY.unpack(summary))


FrontEnd = Callable[[Array, Settings], Reports]
"""Gives the reports for a frame of grey levels."""
