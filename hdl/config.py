"""Build parameters. They change the speed and the area of the core, never a result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from gspped.model.bank import Bank
from gspped.model.descriptor.method import INDEX, ROBUST, Method
from gspped.model.errors import GsppedError
from gspped.model.formats import SIDE
from gspped.model.trained import Model

MOST_PIXELS = 32
"""Of one descriptor: its resampler keeps masks in block memories, which take no wider a word."""
MOST_MEMORIES = 8
"""Each takes ten block memories or more, however few templates it holds."""


@dataclass(frozen=True)
class Config:
    method: Method = ROBUST
    pixels: int = 8
    """Mask and window pixels a clock."""
    lanes: int = 2
    """Templates compared a clock."""
    capacity: int = 1024
    """Templates that the bank holds."""
    frames: bool = False
    """Whether the front end for whole frames stands before the core."""

    def __post_init__(self) -> None:
        if self.pixels not in (4, 8, 16, 32, 64):
            raise GsppedError(f"pixels a clock must be 4, 8, 16, 32 or 64, not {self.pixels}")
        if self.lanes < 1 or self.lanes & self.lanes - 1:
            raise GsppedError(f"the number of lanes must be a power of two, not {self.lanes}")
        if not 0 < self.capacity <= INDEX.high or self.capacity % self.lanes:
            raise GsppedError(
                f"the capacity must be a multiple of {self.lanes} and at most {INDEX.high}, "
                f"not {self.capacity}"
            )

    @classmethod
    def for_model(cls, model: Model, *, frames: bool = False, **speed: int) -> Config:
        """A core of at least the usual capacity, and with all the room that the model may fill."""
        capacity = -(-model.options.capacity // cls.capacity) * cls.capacity
        return cls(model.bank.method, capacity=capacity, frames=frames, **speed)

    def check_holds(self, bank: Bank) -> None:
        if len(bank.templates) > self.capacity:
            raise GsppedError(
                f"a capacity of {self.capacity} cannot hold {len(bank.templates)} templates"
            )

    @property
    def wide(self) -> bool:
        """Whether the core spreads over much of a large FPGA."""
        return self.pixels >= 32 or self.lanes >= 8

    @property
    def ways(self) -> int:
        """Descriptors that take the shapes in turn."""
        return -(-self.pixels // MOST_PIXELS)

    @property
    def memories(self) -> int:
        """Templates read a clock."""
        return min(self.lanes, MOST_MEMORIES)

    @property
    def searches(self) -> int:
        """Shapes that are compared with each template as it is read."""
        return self.lanes // self.memories

    @property
    def row_words(self) -> int:
        return SIDE // self.pixels

    @property
    def words(self) -> int:
        """Words in a mask or a window."""
        return SIDE * self.row_words


def twin[Build](step: Callable[..., Any], builds: Mapping[Any, Build]) -> Build:
    """What builds the hardware for a step of a method."""
    if step not in builds:
        raise ValueError(f"the model's {step.__name__} has no twin in hardware")
    return builds[step]
