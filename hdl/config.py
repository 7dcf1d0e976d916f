"""Build parameters. They change the speed and the area of the core, never a result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gspped.model.bank import Bank
from gspped.model.camera import roster, slots
from gspped.model.check.records import MOST_REFERENCES
from gspped.model.descriptor.method import INDEX, ROBUST, Method
from gspped.model.errors import GsppedError
from gspped.model.formats import SIDE
from gspped.model.frames.formats import MOST_RUNS
from gspped.model.trained import Model

MOST_PIXELS = 32
"""Of one descriptor: its resampler keeps masks in block memories, which take no wider a word."""
MOST_MEMORIES = 8
"""Each takes ten block memories or more, however few templates it holds."""
REFERENCE_STEP = 32
"""References that fill one row of block memories."""
FRAME_PIXELS = 1, 2, 4, 8, 16
LEAST_RUNS = 1024


class CheckSize(NamedTuple):
    """What the check does in a cycle."""

    points: int
    """Of a fan that it samples."""
    shifts: int
    spokes: int
    """Of a reference that it compares, at each of those shifts."""

    @property
    def rays(self) -> int:
        return 2 * self.spokes


CHECK_SIZES = {
    4: CheckSize(1, 4, 1),
    8: CheckSize(4, 16, 1),
    16: CheckSize(8, 16, 2),
    32: CheckSize(16, 16, 4),
}
"""By pixels a clock."""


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
    references: int = 128
    """That the check holds, if the method has one."""
    frame_pixels: int = 1
    """Pixels a clock of the front end."""
    runs: int = MOST_RUNS
    """That the front end's store holds."""
    colour: bool = False
    """Whether the front end can take YCbCr pixels. Behind the link it always can."""
    camera: bool = False
    """Whether a camera shares the front end and the core with the link."""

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
        if not 0 < self.references <= MOST_REFERENCES:
            raise GsppedError(
                f"the room for references must be 1 to {MOST_REFERENCES}, not {self.references}"
            )
        if self.frame_pixels not in FRAME_PIXELS:
            raise GsppedError(
                f"the front end takes 1, 2, 4, 8 or 16 pixels a clock, not {self.frame_pixels}"
            )
        if not LEAST_RUNS <= self.runs <= MOST_RUNS or self.runs.bit_count() != 1:
            raise GsppedError(
                f"the room for runs must be a power of two from {LEAST_RUNS} to {MOST_RUNS}, "
                f"not {self.runs}"
            )
        if self.camera and (self.pixels, self.frame_pixels, self.method) != (8, 1, ROBUST):
            raise GsppedError(
                "a camera needs the standard preset, one pixel a clock and the robust method"
            )
        if self.camera and (
            self.references > roster.MOST_REFERENCES
            or slots.largest(self.capacity, self.references) >= slots.SLOT
        ):
            raise GsppedError(
                f"a camera's flash cannot keep {self.capacity:,} templates and "
                f"{self.references:,} references"
            )

    def grown_for(self, model: Model) -> Config:
        """With all the room that the model may fill, as far as this has not."""
        capacity, references = self.capacity, self.references
        if model.options.capacity > capacity:
            capacity = -(-model.options.capacity // Config.capacity) * Config.capacity
        if len(model.guides) > references:
            references = -(-len(model.guides) // REFERENCE_STEP) * REFERENCE_STEP
        return replace(self, capacity=capacity, references=references)

    def check_holds(self, bank: Bank) -> None:
        if len(bank.templates) > self.capacity:
            raise GsppedError(
                f"a capacity of {self.capacity} cannot hold {len(bank.templates)} templates"
            )
        if (count := len(bank.check.references)) > self.references:
            raise GsppedError(
                f"the model has {count} references, but the core has room for {self.references}: "
                f"build it with --references {count}"
            )

    @property
    def check(self) -> CheckSize:
        return CHECK_SIZES[self.mask_width]

    @property
    def mask_width(self) -> int:
        """Of the words in which the check keeps its masks."""
        return min(self.pixels, MOST_PIXELS)

    @property
    def wide(self) -> bool:
        """Whether the core spreads over much of a large FPGA."""
        return self.pixels >= 32 or self.lanes >= 8

    @property
    def ways(self) -> int:
        """Descriptors, and checks, that take the shapes in turn."""
        return -(-self.pixels // MOST_PIXELS)

    @property
    def memories(self) -> int:
        """Templates read a clock. A second descriptor and its check need the blocks of half."""
        return min(self.lanes, MOST_MEMORIES // self.ways)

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
