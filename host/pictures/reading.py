"""The shapes in a file, whether it is one silhouette or a photograph of many objects.

A plain silhouette needs neither OpenCV nor SciPy, which are slow to load. So the modules that use
them are imported only for a picture that needs them.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.frames.reports import FrontEnd

from . import dust, images, silhouettes, surrounds
from .shapes import Search, Shape
from .viewport import Viewport


def find_shapes(pixels: Array, search: Search) -> list[Shape]:
    """Every object in a picture, cut ones included, from top to bottom."""
    part, left, top = search.crop(pixels)
    silhouettes.check_not_blank(part)
    tones = silhouettes.Tones(part)
    if search.objects == "many" or (search.objects == "auto" and not tones.are_two()):
        if search.whole_frames:
            return find_objects(pixels, search)
        return _segmented(pixels, search, find_shapes)
    found = tones.silhouette(search.polarity)
    viewport = Viewport(pixels, left, top, found.shape)
    shape = Shape(found, viewport.box(0, 0, found.shape[1], len(found)), viewport=viewport)
    # With both options, the user says that a frame or a cut-out belongs to the shape.
    stated = search.objects == "one" and search.polarity != "auto"
    if not stated and (region := surrounds.opening(pixels, [shape], search)):
        return find_shapes(pixels, replace(search, region=region))
    return [dust.without_specks(shape, search)]


def find_objects(
    pixels: Array, search: Search, device: FrontEnd | None = None, finer: float | None = None
) -> list[Shape]:
    """Separate objects, cut ones included, from top to bottom. Whole frames go to the `device`.

    With `finer`, the `dust` of `scenes.segment` comes too.
    """
    if search.whole_frames:
        from .frames import Frame

        return search.chosen(Frame(pixels, search).found(device))
    return _segmented(pixels, search, partial(find_objects, finer=finer), finer)


def _segmented(
    pixels: Array,
    search: Search,
    inside: Callable[[Array, Search], list[Shape]],
    finer: float | None = None,
) -> list[Shape]:
    """The host's segmentation or, if that gives a frame, what is found `inside` it."""
    from .scenes import segment

    shapes = list(segment(pixels, search, finer or 1))
    objects = [shape for shape in shapes if not shape.dust]
    if region := surrounds.opening(pixels, objects, search):
        return inside(pixels, replace(search, region=region))
    return search.chosen(shapes if finer else objects)


def read_mask(path: Path | str, search: Search | str = "auto") -> Array:
    """The 64x64 mask of the one shape in a file: a silhouette, or a photograph of one object.

    `search` may be just a polarity.
    """
    return read_shape(Path(path), Search.of(search)).mask


def read_shape(path: Path, search: Search) -> Shape:
    """The one shape in a file."""
    pixels = images.read_pixels(path)
    with images.about(path):
        shapes = whole_ones(dust.marked(find_shapes(pixels, search), pixels, search))
        if len(shapes) > 1:
            raise GsppedError(
                f"it shows {len(shapes)} objects; use `gspped detect`, "
                "or --objects one if they make one shape"
            )
    return shapes[0]


def read_shapes(path: Path, search: Search) -> list[Shape]:
    """Those of `find_shapes`, at least one of them usable. A sheet of shapes is taken apart."""
    pixels = images.read_pixels(path)
    with images.about(path):
        if search.patterns:
            from .cutting import cut_out

            return [cut_out(pixels, search)]
        shapes = find_shapes(pixels, search)
        if search.objects == "auto" and len(shapes) == 1:
            from .scenes import taken_apart

            shapes = taken_apart(shapes[0], search)
        shapes = dust.marked(shapes, pixels, search)
        whole_ones(shapes)
    return shapes


def whole_ones(shapes: list[Shape]) -> list[Shape]:
    if whole := [shape for shape in shapes if shape.usable]:
        return whole
    if shapes:
        raise GsppedError(
            "all that it shows is cut by the frame's edge; "
            "use --objects one if it is one shape, cropped tight"
        )
    raise GsppedError("no object stands out from the background")
