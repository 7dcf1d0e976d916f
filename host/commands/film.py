"""`simulate --camera`: pictures in at the sensor's pins, and the monitor's picture out."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gspped.boards.presets import for_camera
from gspped.hdl.config import Config
from gspped.model import files
from gspped.model.camera.roster import Holding
from gspped.model.camera.slots import SIZE_CODES
from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.training import store
from gspped.sim.rig import rig as simulator

from .. import outputs
from ..console import Console
from ..devices.board import Board
from ..pictures import images, video
from ..playback import played, read_script
from ..symbols import without_pieces
from . import no_images

RATE = 25e6 / simulator.FRAME_CYCLES


def film(args: Namespace, config: Config, console: Console) -> None:
    """All that can be wrong with the input is found first, since the rest takes minutes."""
    out, config = args.screen, for_camera(config)
    moving = out is not None and out.suffix.lower() not in outputs.PICTURES
    for path in args.camera:
        if out:
            (outputs.check_video if moving else outputs.check_picture)(out, path)
        if next(_pictures(path, Console()), None) is None:
            raise no_images([path])
    script, flash = read_script(args.buttons) if args.buttons else [], _flash(args.flash)
    model = store.load(args.model) if args.model else None
    holding = Holding.of(model, without_pieces(model)) if model else Holding.empty()
    config.check_holds(holding.bank)

    with simulator.Rig(simulator.compiled(config), flash) as rig:
        console.say("The camera is starting, which takes about two minutes.")
        board = Board(rig, holding.bank, str(args.model), loading=False)
        if model:
            board.load(holding.bank, model)
        screens = played(rig, (_pictures(path, console) for path in args.camera), script)
        if moving:
            screens = outputs.filmed(screens, lambda screen: screen, out, RATE)
        for count, _ in enumerate(screens):
            console.say(f"frame {count}")
            print(end=rig.text().replace("\r", ""), flush=True)
        # The boxes and the lines of text follow the picture.
        last = rig.screen()
        print(end=rig.text().replace("\r", ""))
        board.needed_camera().idle()
    if out and not moving:
        outputs.save_picture(last, out)
    if args.flash:
        with files.replacing(args.flash) as file:
            file.write(flash.data)


def _pictures(path: Path, console: Console) -> Iterator[Array]:
    if path.is_dir() or path.suffix.lower() in images.VIDEO_SUFFIXES:
        with video.open_video(path, console.complain) as source:
            yield from (pixels for _, pixels in source.frames)
    else:
        yield images.read_pixels(path)


def _flash(path: Path | None) -> Array:
    if path:
        files.check_writable(path)
    if not path or not path.exists():
        return simulator.blank_flash()
    if path.stat().st_size not in [1 << code for code in SIZE_CODES]:
        raise GsppedError(f"{path} is not the contents of a flash chip of 4, 8 or 16 MB")
    return np.fromfile(path, np.uint8)
