from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path

from gspped.model import files
from gspped.model.camera.roster import Holding
from gspped.model.camera.states import Storage
from gspped.model.errors import GsppedError
from gspped.model.training import store
from gspped.model.training.fetched import as_model

from ..console import Console
from ..devices.board import Board
from ..devices.serial_port import open_port
from . import check_model_output, port_option


def configure(parser: ArgumentParser) -> None:
    port_option(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="MODEL",
        help="if it is a model already, it keeps its pictures and its names",
    )


def run(args: Namespace, console: Console) -> None:
    path = args.output
    check_model_output(path)
    with closing(open_port(args.device)) as port, files.locked(path):
        board = Board(port, Holding.empty().bank, loading=False)
        holding, state = board.holding()
        earlier = store.load(path) if path.exists() and path.stat().st_size else None
        try:
            model, labels = as_model(holding, earlier)
        except GsppedError as error:
            if earlier and holding.labels:
                raise GsppedError(f"{path} is left alone, as {error}. Name another file") from error
            raise
        store.save(model, path)
        # Only now that they are on the disk may the classes be replaced.
        camera = board.needed_camera()
        if state.taught and camera.release(state) and state.storage == Storage.KEPT:
            camera.keep()
    names = model.examples.names
    console.table(("class", "label"), ((name, label) for label, name in enumerate(names)))
    for old, new in labels.items():
        if old != new:
            console.say(f"{names[new]} has the label {old} on the camera, and {new} in {path}.")
