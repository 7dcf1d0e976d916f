"""The two methods. A `Method` gives the model and the RTL all that differs between them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ..formats import BYTE, FLAG, Array, Format, Record
from . import features, pose, projections
from .moments import Moments
from .projections import ELEMENTS

TURN = Format.unsigned(10)
"""An angle as it is stored and reported: a full turn is 1024."""
HALF_TURN = 1 << TURN.bits - 1
LABEL = Format.unsigned(10)
UNKNOWN = LABEL.high
"""The label of a rejection. A template that carries it rejects what it matches."""
INDEX = Format.unsigned(16)
MARGIN = Format.unsigned(4, fraction=4)
VERDICT = Format.unsigned(3)
UPRIGHT = Format(0, HALF_TURN)
REFERENCES = Format(0, 2048)
PLACE = Format.unsigned(4)
"""Of a reference in its group."""
SIZE = Format.unsigned(5)
"""The variance along the long axis, in square pixels. A disc of 22 pixels reaches the highest."""


def turn_size(turn: Array) -> Array:
    """How far a difference of two TURNs is from none, either way round."""
    return abs((turn + HALF_TURN & TURN.high) - HALF_TURN)


@dataclass(frozen=True, eq=False, repr=False)
class Method:
    name: str
    pose: Callable[[Array, Array], tuple[Array, Array]]
    outline_features: int
    window_moments: Moments
    window_features: Callable[[Array], Array]
    window_record: Record
    weights: Array
    """The projections' table."""
    shift: int
    """Bits dropped from each projected sum..."""
    rooted: bool
    """...before, if this is set, its square root is taken."""
    element: Format
    euclidean: bool
    """Squared Euclidean distance over the elements, or L1 over the elements and features."""
    radius: Format
    checked: bool
    """Whether the check follows the search."""

    def __repr__(self) -> str:
        return self.name

    def length(self, distance: Array) -> Array:
        """A distance as a plain length, which may be scaled and compared by ratio."""
        return distance**0.5 if self.euclidean else distance

    def as_distance[Scalable: (float, Array)](self, length: Scalable) -> Scalable:
        """The reverse of `length`. Both also convert a ratio."""
        return length**2 if self.euclidean else length

    @cached_property
    def outline(self) -> Record:
        return pose.outline(self.outline_features)

    @cached_property
    def feature_count(self) -> int:
        window = self.window_record.fields.get("features")
        return self.outline_features + (window.count or 0 if window else 0)

    @cached_property
    def distance(self) -> Format:
        """Its highest value is beyond every real distance, and stands for "no template"."""
        if self.euclidean:
            largest = ELEMENTS * self.element.high**2
        else:
            largest = ELEMENTS * self.element.high + self.feature_count * BYTE.high
        return Format.unsigned((largest + 1).bit_length())

    @cached_property
    def descriptor(self) -> Record:
        """`angle` is where the window's x axis points in the mask, clockwise on the screen."""
        return Record(
            elements=self.element.times(ELEMENTS),
            features=BYTE.times(self.feature_count),
            angle=TURN,
            empty=FLAG,
        )

    @cached_property
    def template(self) -> Record:
        shared = {name: self.descriptor.fields[name] for name in ("elements", "features", "angle")}
        return Record(**shared, radius=self.radius, label=LABEL, mirrored=FLAG)

    @cached_property
    def settings(self) -> Record:
        """The filter's threshold for each feature, the misses it allows, and the margin.

        With the check come the number of `references`, the greatest turn that still counts as
        `upright`, and the `least` size of a shape.
        """
        check = {"references": REFERENCES, "upright": UPRIGHT, "least": SIZE}
        return Record(
            thresholds=BYTE.times(self.feature_count),
            misses=Format.unsigned(4),
            margin=MARGIN,
            **check if self.checked else {},
        )

    @cached_property
    def result(self) -> Record:
        """`angle` is counter-clockwise from the taught picture. `rival` is the distance to the
        nearest template with another label. `place` tells which reference fitted best."""
        return Record(
            label=LABEL,
            verdict=VERDICT,
            mirrored=FLAG,
            angle=TURN,
            template=INDEX,
            distance=self.distance,
            radius=self.radius,
            rival=self.distance,
            **{"place": PLACE} if self.checked else {},
        )


PAPER = Method(
    name="paper",
    pose=pose.box_pose,
    outline_features=2,
    window_moments=features.HISTOGRAM_MOMENTS,
    window_features=features.statistics,
    window_record=features.STATISTICS,
    weights=projections.WHOLE_LINES,
    shift=5,
    rooted=False,
    element=Format.unsigned(6),
    euclidean=True,
    radius=Format.unsigned(16),
    checked=False,
)

ROBUST = Method(
    name="robust",
    pose=pose.moment_pose,
    outline_features=1,
    window_moments=features.LEAN_MOMENTS,
    window_features=features.lean,
    window_record=features.LEAN,
    weights=projections.HALF_LINES,
    shift=1,
    rooted=True,
    element=Format.unsigned(5),
    euclidean=False,
    radius=Format.unsigned(10),
    checked=True,
)

METHODS = {method.name: method for method in (ROBUST, PAPER)}
