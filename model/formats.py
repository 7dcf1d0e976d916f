"""Number formats and records: the vocabulary that the model, the RTL and the link share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SIDE = 64
"""Masks and windows are SIDE x SIDE pixels, indexed [row, column], with rows running down."""


def parts(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True)
class Format:
    """Integers from `low` to `high`, of which the last `fraction` bits lie behind the point.

    With a `count` it is a vector of that many.
    """

    low: int
    high: int
    fraction: int = 0
    count: int | None = None

    @classmethod
    def unsigned(cls, bits: int, fraction: int = 0) -> Format:
        return cls(0, (1 << bits) - 1, fraction)

    @classmethod
    def within(cls, magnitude: float, fraction: int = 0) -> Format:
        """The signed format that reaches `magnitude` either way."""
        high = int(magnitude * (1 << fraction))
        return cls(-high, high, fraction)

    @property
    def bits(self) -> int:
        if self.low < 0:
            return max(self.high, -self.low - 1).bit_length() + 1
        return self.high.bit_length()

    @property
    def one(self) -> int:
        return 1 << self.fraction

    @property
    def dtype(self) -> np.dtype:
        """Vectors are kept as bytes where they fit; everything else is int64."""
        if self.count is None:
            return np.dtype(np.int64)
        return np.dtype((np.uint8 if 0 <= self.low <= self.high < 256 else np.int64, (self.count,)))

    def times(self, count: int) -> Format:
        return replace(self, count=count)

    def saturate(self, values: Array | float) -> Array:
        return np.clip(values, self.low, self.high)


FLAG = Format.unsigned(1)
BYTE = Format.unsigned(8)


class Record:
    """Named fields, packed from the least significant bit up.

    A batch of records is a NumPy structured array; in the RTL a record is a struct.
    """

    def __init__(self, **fields: Format) -> None:
        self.fields = fields
        self.bits = sum(field.bits * (field.count or 1) for field in fields.values())
        self.size = -(-self.bits // 8)

    @cached_property
    def dtype(self) -> np.dtype:
        return np.dtype([(name, field.dtype) for name, field in self.fields.items()])

    def __call__(self, **values: Any) -> Array:
        """A batch from one array per field. A value outside its format is an error."""
        wide, lows, highs = self._columns
        batch = np.empty(len(next(iter(values.values()))), wide)
        for name in self.fields:
            batch[name] = values[name]
        table = batch.view(np.int64).reshape(len(batch), len(lows))
        if ((table < lows) | (table > highs)).any():
            for name, field in self.fields.items():
                if not field.low <= batch[name].min() <= batch[name].max() <= field.high:
                    raise ValueError(f"{name} is outside {field.low}..{field.high}")
        return batch.astype(self.dtype, copy=False)

    @cached_property
    def _columns(self) -> tuple[np.dtype, Array, Array]:
        """The record as a row of int64, and the limits of each: all are checked in one step."""
        fields = self.fields.values()
        wide = np.dtype([(name, np.int64, f.dtype.shape) for name, f in self.fields.items()])
        counts = [field.count or 1 for field in fields]
        lows, highs = np.repeat([(f.low, f.high) for f in fields], counts, axis=0).T
        return wide, lows, highs

    def pack(self, batch: Array) -> Array:
        """One row of `size` little-endian bytes for each record."""
        bits = [
            (batch[name].reshape(len(batch), field.count or 1, 1) >> np.arange(field.bits) & 1)
            .astype(np.uint8)
            .reshape(len(batch), (field.count or 1) * field.bits)
            for name, field in self.fields.items()
        ]
        return np.packbits(np.hstack(bits), axis=1, bitorder="little")

    def unpack(self, data: bytes | Array) -> Array:
        """The reverse of `pack`."""
        rows = np.frombuffer(data, np.uint8).reshape(-1, self.size)
        bits = np.unpackbits(rows, axis=1, bitorder="little")
        batch = np.empty(len(rows), self.dtype)
        for name, field in self.fields.items():
            count = field.count or 1
            own, bits = np.hsplit(bits, [count * field.bits])
            weights = 1 << np.arange(field.bits)
            if field.low < 0:
                weights[-1] *= -1
            values = own.reshape(len(rows), count, field.bits) @ weights
            batch[name] = values.reshape(batch[name].shape)
        return batch

    def integers(self, batch: Array) -> list[int]:
        """Each record as the bit pattern that the RTL carries."""
        return [int.from_bytes(row, "little") for row in self.pack(batch)]


def round_shift(value: Any, bits: int) -> Any:
    """Drop `bits` bits, rounding halves up. Takes NumPy arrays and Amaranth values alike."""
    return (value + (1 << bits - 1)) >> bits
