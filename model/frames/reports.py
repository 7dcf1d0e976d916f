"""What the recogniser says about one frame, and the bytes that say it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..bank import Bank
from ..descriptor.method import Method
from ..formats import Array, Record
from .formats import SUMMARY, Found, Settings, detail_record, object_record


class Reports(NamedTuple):
    objects: Array
    """The fields of an `object_record` and of a `detail_record`."""
    summary: Array

    @classmethod
    def of(cls, bank: Bank, found: Found) -> Reports:
        return cls(_joined(bank.method, found.places, bank.classify(found.masks)), found.summary)

    def pack(self, method: Method) -> Array:
        """One row of bytes for each report."""
        record = object_record(method)
        summary = np.pad(SUMMARY.pack(self.summary), ((0, 0), (0, record.size - SUMMARY.size)))
        return np.vstack([record.pack(self.objects), summary])

    def details(self, method: Method) -> Array:
        """One row of bytes to go beside each report. The summary's is zero."""
        return np.pad(detail_record(method).pack(self.objects), ((0, 1), (0, 0)))

    @classmethod
    def unpack(cls, method: Method, data: bytes) -> Reports:
        """From reports that are each followed by their details."""
        record, detail = object_record(method), detail_record(method)
        rows = np.frombuffer(data, np.uint8).reshape(-1, report_size(method))
        reports, details = (each.tobytes() for each in np.hsplit(rows[:-1], [record.size]))
        objects = _joined(method, record.unpack(reports), detail.unpack(details))
        return cls(objects, SUMMARY.unpack(rows[-1, : SUMMARY.size]))


def report_size(method: Method) -> int:
    """Bytes of a report with its details."""
    return object_record(method).size + detail_record(method).size


def _joined(method: Method, *parts: Array) -> Array:
    record = Record(**object_record(method).fields, **detail_record(method).fields)
    return record(**{name: part[name] for part in parts for name in part.dtype.names or ()})


FrontEnd = Callable[[Array, Settings, Array | None], Reports]
"""Gives the reports for a frame, which in colour comes with the grid of its background."""
