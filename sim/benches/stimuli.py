"""The masks that every bench sees, and what each stage of the model makes of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from gspped.hdl.config import Config
from gspped.model.descriptor.chain import Trace
from gspped.model.formats import FLAG, SIDE, Array, Format, Record
from gspped.model.synthetic import shapes
from gspped.model.synthetic.views import view


def masks(random: Generator) -> Array:
    """The corner cases, a view of each demo part, and noise."""
    parts = [view(shapes.draw(outline), random)[0] for outline in shapes.DEMO.values()]
    noise = [random.random((SIDE, SIDE)) < density for density in (0.001, 0.02, 0.5)]
    return np.array([*shapes.corner_cases().values(), *parts, *noise])


@dataclass
class Traffic:
    """Items for stream ports, by name, for a number of `shapes`."""

    inputs: dict[str, list[int]]
    outputs: dict[str, list[int]]
    shapes: int
    setup: dict[str, list[int]] = field(default_factory=dict)
    """Inputs that are sent first, to the end."""
    levels: dict[str, int] = field(default_factory=dict)
    """Values of the ports that are not streams."""
    afterwards: dict[str, int] = field(default_factory=dict)
    """What outputs that are not streams must show in the end."""
    timed: bool = True
    """Whether the component's stated timing applies."""

    def first(self, shapes: int) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        """The inputs and the outputs of that many shapes."""
        inputs, outputs = (
            {name: items[: len(items) // self.shapes * shapes] for name, items in ports.items()}
            for ports in (self.inputs, self.outputs)
        )
        return inputs, outputs


Traffics = Iterator[Traffic]


class Stimuli(Trace):
    """The model's values between all stages, for the `masks`."""

    def __init__(self, config: Config, random: Generator) -> None:
        super().__init__(config.method, masks(random))
        self.config, self.random = config, random
        self.resampled = self.windows
        # The corner cases serve as windows too: no pose leads to a full or a checkered one.
        corners = len(shapes.corner_cases())
        self.windows = np.vstack([self.masks[:corners], self.resampled[corners:]])

    def words(self, images: Array) -> list[int]:
        return self._pack(images, FLAG, self.config.pixels)

    def edge_words(self, maps: Array, value: Format) -> list[int]:
        return self._pack(np.moveaxis(maps, 1, -1), value, self.config.pixels * maps.shape[1])

    def traffic(self, o: list[int], **inputs: list[int]) -> Traffic:
        return Traffic(inputs, {"o": o}, len(self.masks))

    @staticmethod
    def _pack(values: Array, value: Format, count: int) -> list[int]:
        record = Record(word=value.times(count))
        return record.integers(record(word=values.reshape(-1, count)))
