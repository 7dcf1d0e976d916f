from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from gspped.model.errors import GsppedError

from .. import outputs
from ..benchmarks import (
    accuracy,
    builds,
    camera,
    experiments,
    features,
    frames,
    hardware,
    inspection,
    look_alikes,
    rates,
    scenes,
    speed,
)
from ..benchmarks.suites import Row
from ..console import Console
from . import json_option


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "what",
        nargs="?",
        choices=["speed", "accuracy", "scenes", "hardware", "frames", "camera", "builds"],
        default="speed",
        help="this computer's speed (the default), accuracy, busy scenes and inspection, "
        "the simulated board and its link, "
        "the front end for whole frames, or the camera or the FPGA builds, which take hours",
    )
    add("--data", type=Path, help="all but speed and builds: the folder with suites/ and data/")
    add("--plot", type=Path, metavar="PICTURE", help="accuracy: also draw the paper's experiments")
    add("--sizes", type=int, nargs="+", default=[1, 1000, 100_000], help="speed: numbers of shapes")
    add("--only", nargs="+", choices=builds.BUILDS, help="builds: run just these")
    add("--seeds", type=int, nargs="+", default=[None], help="builds: run each of these seeds")
    json_option(parser)


def run(args: Namespace, console: Console) -> None:
    def show(title: str, rows: Iterable[Row]) -> list[Row]:
        console.say(f"{title} ...")
        found = list(rows)
        if args.json:
            for row in found:
                console.json({"table": title, **row})
        elif found:
            columns = list(dict.fromkeys(name for row in found for name in row))
            console.table(columns, ([row.get(name, "") for name in columns] for row in found))
        return found

    if args.what == "speed":
        if min(args.sizes) < 1:
            raise GsppedError("--sizes must be at least 1")
        show("Speed", speed.speed(args.sizes))
    elif args.what == "builds":
        show("Builds", builds.builds(args.only or [*builds.BUILDS], args.seeds, console.complain))
    elif args.data is None:
        raise GsppedError(f"`gspped bench {args.what}` needs --data")
    elif args.what == "hardware":
        show("Agreement", hardware.agreement(args.data))
        show("Link", hardware.link(args.data))
    elif args.what == "scenes":
        show("Scenes", scenes.scenes(args.data))
        show("Inspection", inspection.inspection(args.data))
    elif args.what == "frames":
        show("Rates", rates.rates(args.data))
        show("Video", frames.video(args.data))
        show("Interfaces", frames.interfaces(args.data))
        show("Fasteners", frames.fasteners(args.data))
    elif args.what == "camera":
        show("Fasteners", camera.fasteners(args.data))
        show("Lessons", camera.lessons(args.data))
        show("Latency", camera.latency())
        show("Power cuts", camera.cuts())
    elif not all(map(find_spec, ("mahotas", "matplotlib", "sklearn"))):
        raise GsppedError("the peers are optional: run `pip install '.[bench]'` in the checkout")
    else:
        if args.plot:
            outputs.check_picture(args.plot)
        show("Open-set recognition", accuracy.open_set(args.data))
        show("Look-alikes", look_alikes.look_alikes(args.data))
        show("Small features", features.features())
        show("MPEG-7 leave-one-out", accuracy.leave_one_out(args.data))
        if args.plot:
            experiments.draw(show("Experiments", experiments.experiments(args.data)), args.plot)
