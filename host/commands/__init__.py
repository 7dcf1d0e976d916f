"""One module for each command, and the arguments that several share."""

from argparse import ArgumentParser
from pathlib import Path


def model_argument(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model file from `gspped train`")


def device_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        default="model",
        help="model (the default: this computer), sim (the simulated board), "
        "auto (the ULX3S that is plugged in) or a serial port",
    )


def polarity_option(parser: ArgumentParser) -> None:
    from ..images import POLARITIES

    parser.add_argument(
        "--polarity",
        choices=POLARITIES,
        default="auto",
        help="whether shapes are lighter or darker than the background (default: auto)",
    )


def json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines")
