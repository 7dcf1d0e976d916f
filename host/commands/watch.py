"""`detect` without a source: the objects that a board's own camera sees."""

import json
import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import fields

from gspped.model.camera import view
from gspped.model.camera.roster import Holding
from gspped.model.camera.states import FAULTS, Condition
from gspped.model.errors import GsppedError
from gspped.model.frames.formats import Fault
from gspped.model.frames.reports import Reports
from gspped.model.trained import Model

from ..answers import CUT, answers_of
from ..console import Console
from ..detection import Detection, in_words
from ..devices.board import Board
from ..devices.serial_port import open_port
from ..pictures.frames import placed
from ..pictures.shapes import Search
from ..render.annotate import listed
from ..stopping import Stop
from ..symbols import without_pieces
from ..tracking.tracker import Tracker
from ..units import Units
from .objects import report

VIEW = 0, 0, view.WIDTH, view.HEIGHT
_FOR_PICTURES = *(field.name for field in fields(Search)), "annotate", "learn", "stills", "video"


def watch(args: Namespace, model: Model, console: Console) -> None:
    if args.device in ("model", "sim"):
        raise GsppedError("name a picture or a video or, for a board's own camera, its --device")
    for name in _FOR_PICTURES:
        if name != "objects" and getattr(args, name) not in (None, False):
            raise GsppedError(f"--{name.replace('_', '-')} needs a picture or a video")
    bank, units = Holding.of(model, without_pieces(model)).bank, Units(args.scale)
    tracker, stop, count, said = Tracker(None, args.line), Stop(), 0, Condition.WATCHING.words
    tracker.check_line(VIEW)
    with closing(open_port(args.device)) as port, stop:
        board = Board(port, bank, str(args.model), loading=False)
        camera = board.needed_camera()
        board.load(bank, model)
        for event in camera.watch():
            if event is None:
                console.complain(GsppedError("frames were lost, as they were not read in time"))
            elif isinstance(event, Reports):
                # The answers stay those on the screen, even where the tracker would hold one back.
                found = _detections(model, event)
                for each, followed in zip(found, tracker.follow(found, VIEW), strict=True):
                    record = {"file": port.name, "frame": count, "track": followed.track}
                    words = f"frame {count}", f"track {followed.track}", *in_words(each.answer)
                    report(args, console, record | each.record(units), words)
                sys.stdout.flush()
                fault = Fault(event.summary["fault"][0])
                count += fault != Fault.NO_BACKGROUND
                said = _say_if_new(console, said, FAULTS[fault])
            elif event != Condition.WATCHING:
                said = _say_if_new(console, said, event.words)
            if stop.asked or count == args.frames:
                break
    tracker.finish()
    if args.json:
        console.say(json.dumps({"file": port.name, "counts": tracker.counts}))
    else:
        console.say(f"{port.name}: {count} frames; {listed(tracker.counts) or 'none labelled'}")


def _detections(model: Model, reports: Reports) -> list[Detection]:
    objects = reports.objects
    answers = answers_of(model, objects) if len(objects) else []
    return [
        Detection(placed(place), CUT if place["cut"] else answer)
        for place, answer in zip(objects, answers, strict=True)
    ]


def _say_if_new(console: Console, said: str, words: str) -> str:
    if words != said:
        console.say(words)
    return words
