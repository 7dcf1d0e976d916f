import json
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from functools import partial
from itertools import groupby, islice, takewhile
from operator import itemgetter
from pathlib import Path

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.training import store

from .. import outputs
from ..console import Console
from ..detection import Detection, detect, in_words
from ..pictures import images, video
from ..pictures.folders import may_share
from ..pictures.shapes import Search
from ..readings.patterns import check_has_references
from ..recogniser import Recogniser
from ..render.annotate import annotated, counted, listed
from ..stopping import Stop
from ..tracking.learning import learning
from ..tracking.sequences import are_frames
from ..tracking.tracker import Line, Tracker, view_of
from ..units import Units
from ..workers import outcomes
from . import check_model_output, model_argument, no_images
from .objects import Annotations, object_options, pictures_in, report, search_in_pixels

FAR = 1e6
"""No picture reaches this many pixels, and OpenCV cannot draw a line much beyond."""
Frame = tuple[Path, Array, list[Detection]]
"""The file that it came from, its pixels and its objects."""


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        type=Path,
        metavar="source",
        help="a photograph, a video file, a folder of frames or photographs, or a camera's number "
        "(default: the board's own camera)",
    )
    add("--learn", action="store_true", help="extend the model from the objects in a video")
    add("-o", "--output", type=Path, metavar="MODEL", help="save what is learnt here, not in place")
    add(
        "--line",
        type=_line,
        metavar="X1,Y1,X2,Y2",
        help="in a video, count only the parts that cross between these two points, in pixels",
    )
    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--stills", action="store_true", help="a folder holds photographs, not frames")
    kind("--video", action="store_true", help="a folder holds frames, not photographs")
    add("--frames", type=int, metavar="COUNT", help="stop each video after this many")
    object_options(parser)


def _line(text: str) -> Line:
    try:
        x1, y1, x2, y2 = line = tuple(map(float, text.split(",")))
        if (x1, y1) != (x2, y2) and all(abs(value) < FAR for value in line):
            return x1, y1, x2, y2
    except ValueError:
        pass
    raise ArgumentTypeError("give two different points, such as 320,0,320,480")


def run(args: Namespace, console: Console) -> None:
    if args.frames is not None and args.frames < 1:
        raise GsppedError("--frames must be at least 1")
    if args.output:
        if not args.learn:
            raise GsppedError("-o names the model that --learn saves; pictures go to --annotate")
        check_model_output(args.output)
    model = store.load(args.model)
    if not args.paths:
        from .watch import watch

        return watch(args, model, console)
    search = search_in_pixels(args, model.options)
    if search.patterns:
        check_has_references(model)
    if args.learn and search.whole_frames:
        raise GsppedError("--learn needs the masks, which stay in the FPGA with --whole-frames")
    with Recogniser(model, args.device, frames=search.whole_frames, file=args.model) as recogniser:
        _Run(args, console, recogniser, search).all()


class _Run:
    def __init__(
        self, args: Namespace, console: Console, recogniser: Recogniser, search: Search
    ) -> None:
        self.args, self.console, self.recogniser = args, console, recogniser
        self.search, self.units = search, Units(args.scale)
        self.stop = Stop()

    def all(self) -> None:
        args = self.args
        sources = [source for path in args.paths for source in self.sources(path)]
        if (args.learn or args.line) and not any(moving for _, moving in sources):
            option = "--learn" if args.learn else "--line"
            raise GsppedError(f"{option} needs a video, a folder of frames or a camera")
        self.annotations = Annotations(args.annotate, len(sources))
        lesson = learning(self.recogniser, args.model, args.output, self.console.say)
        with self.stop, lesson if args.learn else nullcontext():
            for moving, group in groupby(sources, key=itemgetter(1)):
                (self.films if moving else self.photographs)([path for path, _ in group])

    def sources(self, path: Path) -> list[tuple[Path, bool]]:
        """Each with whether it is a video."""
        if not path.is_dir():
            return [(path, video.is_camera(path) or path.suffix.lower() in images.VIDEO_SUFFIXES)]
        files = pictures_in(path, self.console)
        if not files:
            self.console.complain(no_images([path]))
        elif self.args.video:
            return [(path, True)]
        elif len(files) > 1 and not self.args.stills:
            if are_frames(files, self.recogniser, self.search):
                self.console.say(f"{path}: these are frames; use --stills if they are photographs.")
                return [(path, True)]
            self.console.say(f"{path}: these are photographs; use --video if they are frames.")
        return [(file, False) for file in files]

    def photographs(self, paths: list[Path]) -> None:
        find = partial(detect, self.recogniser, search=self.search)
        ahead = may_share(paths) and not self.recogniser.board
        for path, found in self.annotations.photographs(
            self.until_stopped(paths), find, annotated, self.console.complain, ahead
        ):
            self.photograph(path, found)

    def until_stopped(self, paths: list[Path]) -> Iterator[Path]:
        return takewhile(lambda _: not self.stop.asked, paths)

    def photograph(self, path: Path, found: list[Detection]) -> None:
        self.report(path, None, found)
        counts = counted(found)
        cut = sum(each.shape.cut for each in found)
        self.console.say(
            f"{path}: {_listed(counts)}; {len(found) - counts.total() - cut} rejected, {cut} cut"
        )
        if not found and not self.search.patterns:
            self.console.say(f"{path}: for small or faint objects, try --min-area or --threshold.")

    def films(self, paths: list[Path]) -> None:
        for path in self.until_stopped(paths):
            try:
                self.film(path)
            except GsppedError as error:
                self.console.complain(error)

    def film(self, path: Path) -> None:
        line = self.args.line
        tracker = Tracker(self.recogniser if self.args.learn else None, line)

        def draw(frame: Frame) -> Array:
            return annotated(*frame[1:], tracker.counts, line)

        start, count = time.perf_counter(), 0
        with video.open_video(path, self.console.complain) as source:
            frames = self.followed(path, source, tracker)
            if target := self.annotations.target(path, ".mp4"):
                outputs.check_video(target, path)
                frames = outputs.filmed(frames, draw, target, source.rate)
            try:
                with closing(frames):
                    for count, (file, _, found) in enumerate(frames, 1):
                        self.report(file, count - 1, found)
            finally:
                tracker.finish()
        if self.args.json:
            self.console.say(json.dumps({"file": str(path), "counts": tracker.counts}))
        else:
            self.console.say(
                f"{path}: {count} frames at {count / (time.perf_counter() - start):.0f} a second; "
                f"{'crossed the line' if line else 'tracks'}: {_listed(tracker.counts)}"
            )

    def followed(self, path: Path, source: video.Video, tracker: Tracker) -> Generator[Frame]:
        # Reading ahead suits neither a live source nor a model that is learning.
        ahead = (path.is_file() or path.is_dir()) and not (self.args.learn or self.recogniser.board)
        frames = islice(source.frames, self.args.frames)
        work = partial(_in_frame, self.recogniser, self.search)
        with closing(outcomes(work, frames, ahead=ahead)) as seen:
            for number, ((file, pixels), found) in enumerate(seen):
                # A region or a line that misses the picture ends the video.
                with images.about(file):
                    view = view_of(pixels, self.search)
                    tracker.check_line(view)
                if isinstance(found, GsppedError):
                    self.console.complain(GsppedError(f"{file}, frame {number}: {found}"))
                    found = []
                yield file, pixels, tracker.follow(found, view)
                if self.stop.asked:
                    return

    def report(self, path: Path, frame: int | None, found: list[Detection]) -> None:
        for each in found:
            record = {"file": str(path), "frame": frame, "track": each.track}
            when = [] if frame is None else [f"frame {frame}", f"track {each.track}"]
            words = [*when, *in_words(each.answer)]
            report(self.args, self.console, record | each.record(self.units), words)
        # A program that acts on a camera's answers must not wait for a buffer to fill.
        sys.stdout.flush()


def _in_frame(recogniser: Recogniser, search: Search, frame: tuple[Path, Array]) -> list[Detection]:
    return detect(recogniser, frame[1], search)


def _listed(counts: Counter[str]) -> str:
    return listed(counts) or "none labelled"
