"""Where the searched pixels lie in a picture."""

from dataclasses import dataclass

from gspped.model.formats import Array

Box = tuple[int, int, int, int]
"""Left, top, width and height, in pixels of the upright picture."""


@dataclass(frozen=True, eq=False)
class Viewport:
    picture: Array | None
    left: int
    top: int
    size: tuple[int, ...]
    """Rows and columns."""
    factor: int = 1
    rim: int = 0
    """What comes this near to the edge counts as cut."""

    def box(self, left: int, top: int, width: int, height: int) -> Box:
        """From searched pixels."""
        scale = self.factor
        return self.left + left * scale, self.top + top * scale, width * scale, height * scale

    def corner(self, box: Box) -> tuple[int, int]:
        """Its left and top, in searched pixels."""
        return (box[0] - self.left) // self.factor, (box[1] - self.top) // self.factor

    def margin(self, box: Box) -> int:
        """Searched pixels between it and the nearest edge."""
        (left, top), width, height = self.corner(box), box[2] // self.factor, box[3] // self.factor
        return min(left, top, self.size[0] - top - height, self.size[1] - left - width)


UNBOUNDED = Viewport(None, -(1 << 30), -(1 << 30), (1 << 31, 1 << 31))
"""That of a silhouette which comes without a picture."""
