from argparse import ArgumentParser, Namespace
from contextlib import closing

from gspped.model.camera.roster import Holding
from gspped.model.camera.states import Storage
from gspped.model.errors import GsppedError
from gspped.model.training import store

from ..console import Console
from ..devices.board import Board
from ..devices.serial_port import open_port
from ..symbols import without_pieces
from . import model_argument, port_option


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    port_option(parser)
    parser.add_argument(
        "--replace", action="store_true", help="even if it has taught classes that were not fetched"
    )


def run(args: Namespace, console: Console) -> None:
    model = store.load(args.model)
    bank = Holding.of(model, without_pieces(model)).bank
    with closing(open_port(args.device)) as port:
        board = Board(port, bank, str(args.model), loading=False)
        camera = board.needed_camera()
        if args.replace:
            board.check_suits()
            camera.release(camera.idle())
        board.load(bank, model)
        if (storage := camera.keep()) != Storage.KEPT:
            raise GsppedError(
                f"{port.name} has the model until it is switched off. {storage.words}"
            )
    console.say(f"{port.name} has {args.model}, and keeps it in its flash.")
