"""Plays pictures into the simulated camera, and presses its buttons from a script."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from gspped.hdl.camera.buttons import BUTTONS
from gspped.model.camera.view import HEIGHT, WIDTH
from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.sim.rig.rig import Rig

from .pictures.levels import border


class Press(NamedTuple):
    button: str
    frames: range


def read_script(path: Path) -> list[Press]:
    """Each line has a frame's number, a button and, if it is held for longer, how many frames."""
    presses = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if words := line.partition("#")[0].strip().lower():
            found = re.fullmatch(r"(\d{1,9})\s+(\w+)(?:\s+(\d{1,9}))?", words)
            if not found or found[2] not in BUTTONS.members:
                raise GsppedError(
                    f"{path}, line {number}: give a frame, one of {', '.join(BUTTONS.members)}, "
                    "and perhaps a number of frames"
                )
            presses.append(
                Press(found[2], range(int(found[1]), int(found[1]) + int(found[3] or 1)))
            )
    return presses


def as_frame(pixels: Array) -> Array:
    """What a sensor would see of a picture, in YCbCr. An upright one is turned on its side, and
    what it leaves bare gets the colour of its border."""
    pixels = pixels * np.uint8(255) if pixels.dtype == bool else pixels
    pixels = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    pixels = np.rot90(pixels, len(pixels) > pixels.shape[1])
    bare = tuple(int(np.median(border(pixels[..., channel]))) for channel in range(3))
    image = ImageOps.pad(Image.fromarray(pixels), (WIDTH, HEIGHT), Image.Resampling.BOX, bare)
    return np.asarray(image.convert("YCbCr"))


def played(rig: Rig, scenes: Iterable[Iterable[Array]], script: list[Press]) -> Iterator[Array]:
    """The screen after each picture. The camera first settles on the opening one of each scene."""
    count = 0
    for scene in scenes:
        for place, pixels in enumerate(scene):
            rig.show(as_frame(pixels))
            if not place:
                rig.start()
                rig.frame()
            rig.hold(press.button for press in script if count in press.frames)
            count += 1
            yield rig.screen()
    rig.hold()
