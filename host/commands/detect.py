import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from threading import Event

from PIL import Image

from gspped.model.errors import GsppedError
from gspped.model.formats import Array
from gspped.model.training import store

from ..console import Console
from ..detection import Detection, detect, detect_in_file, in_words
from ..devices.link import LinkError
from ..pictures import images, video
from ..pictures.folders import read_each
from ..recogniser import Recogniser
from ..render.annotate import annotated, counted, listed
from ..tracking import Tracker
from . import (
    Names,
    check_model_output,
    check_output,
    device_option,
    format_options,
    model_argument,
    no_images,
    search_from,
    search_options,
)

MORE_ROOM = "train it again with a larger --capacity, or with --cutoff 0.5 to prune it"


def configure(parser: ArgumentParser) -> None:
    model_argument(parser)
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        type=Path,
        metavar="source",
        help="a photograph, a video file, a folder of frames or photographs, or a camera's number",
    )
    add(
        "--annotate",
        type=Path,
        metavar="OUT",
        help="draw the answers: a folder or, for one source, a picture or video file",
    )
    add("--learn", action="store_true", help="extend the model from the objects in a video")
    add("-o", "--output", type=Path, metavar="MODEL", help="save what is learnt here, not in place")
    add("--stills", action="store_true", help="a folder holds photographs, not frames")
    add("--frames", type=int, metavar="COUNT", help="stop each video after this many")
    device_option(parser)
    format_options(parser)
    search_options(parser, objects=False)


def run(args: Namespace, console: Console) -> None:
    if args.frames is not None and args.frames < 1:
        raise GsppedError("--frames must be at least 1")
    if args.output:
        if not args.learn:
            raise GsppedError("-o names the model that --learn saves; pictures go to --annotate")
        check_model_output(args.output)
    if args.learn and args.whole_frames:
        raise GsppedError("--learn needs the masks, which stay in the FPGA with --whole-frames")
    with Recogniser(args.model, args.device, frames=args.whole_frames) as recogniser:
        _Run(args, console, recogniser).all()


class _Run:
    def __init__(self, args: Namespace, console: Console, recogniser: Recogniser) -> None:
        self.args, self.console, self.recogniser = args, console, recogniser
        self.search, self.names = search_from(args), Names()

    def all(self) -> None:
        args, first = self.args, self.recogniser.model
        sources = [source for path in args.paths for source in self.sources(path)]
        if args.learn:
            if not any(moving for _, moving in sources):
                raise GsppedError("--learn needs a video, a folder of frames or a camera")
            if not self.room():
                raise GsppedError(
                    f"{args.model} has no room to learn: all {first.options.capacity} "
                    f"templates are in use; {MORE_ROOM}"
                )
        if self.annotates_one_file() and len(sources) > 1:
            raise GsppedError(f"{args.annotate} can hold only one source: name a folder")
        try:
            for path, moving in sources:
                try:
                    (self.video if moving else self.photograph)(path)
                except GsppedError as error:
                    self.console.complain(error)
        finally:
            if args.learn:
                self.save(len(self.recogniser.model.bank.templates) - len(first.bank.templates))

    def sources(self, path: Path) -> list[tuple[Path, bool]]:
        """Each with whether it is a video."""
        if not path.is_dir():
            return [(path, video.is_camera(path) or path.suffix.lower() in video.SUFFIXES)]
        files = video.frame_files(path)
        if not files:
            self.console.complain(no_images([path]))
        elif len(files) > 1 and not self.args.stills:
            if self.are_frames(files):
                self.console.say(f"{path}: these are frames; use --stills if they are photographs.")
                return [(path, True)]
            self.console.say(f"{path}: its objects do not carry on, so these are photographs.")
        return [(file, False) for file in files]

    def are_frames(self, files: list[Path]) -> bool:
        """Whether most objects of the first picture that has any carry on into the next."""
        tracker = Tracker()
        pictures = read_each(
            files[:100], lambda file: detect(self.recogniser, file, self.search), lambda error: None
        )
        for _, found in pictures:
            if tracker.tracks:
                pairs = tracker.pairs([each.shape for each in found])
                return 2 * len(pairs) >= len(tracker.tracks)
            tracker.follow(found)
        return len(files) > 2

    def photograph(self, path: Path) -> None:
        pixels, found = detect_in_file(self.recogniser, path, self.search)
        self.report(path, None, found)
        counts = counted(found)
        cut = sum(each.shape.cut for each in found)
        self.console.say(
            f"{path}: {_listed(counts)}; {len(found) - counts.total() - cut} rejected, {cut} cut"
        )
        if not found:
            self.console.say(f"{path}: for small or faint objects, try --min-area or --threshold.")
        suffix = ".jpg" if path.suffix.lower() in (".jpg", ".jpeg") else ".png"
        if target := self.target(path, suffix):
            images.save(Image.fromarray(annotated(pixels, found)), target)

    def video(self, path: Path) -> None:
        tracker = Tracker(self.recogniser if self.args.learn else None)
        start, count = time.perf_counter(), 0
        with ExitStack() as stack:
            source = stack.enter_context(video.open_video(path, self.console.complain))
            target = self.target(path, ".mp4")
            writer = target and stack.enter_context(closing(video.Writer(target, source.rate)))
            stop = stack.enter_context(_interruption())
            for count, (file, pixels) in enumerate(islice(source.frames, self.args.frames), 1):
                found = tracker.follow(self.in_frame(file, count - 1, pixels))
                self.report(file, count - 1, found)
                if writer:
                    writer.write(annotated(pixels, found))
                if stop.is_set():
                    break
            tracker.finish()
        self.console.say(
            f"{path}: {count} frames at {count / (time.perf_counter() - start):.0f} a second; "
            f"tracks: {_listed(tracker.counts)}"
        )
        if stop.is_set():
            raise KeyboardInterrupt

    def in_frame(self, file: Path, number: int, pixels: Array) -> list[Detection]:
        """A frame that makes no sense is passed over; a region that misses ends the video."""
        with images.about(file):
            self.search.crop(pixels)
        try:
            return detect(self.recogniser, pixels, self.search)
        except LinkError:
            raise
        except GsppedError as error:
            self.console.complain(GsppedError(f"{file}, frame {number}: {error}"))
            return []

    def report(self, path: Path, frame: int | None, found: list[Detection]) -> None:
        for each in found:
            record = {"file": str(path), "frame": frame, "track": each.track, **each.record()}
            if self.args.json:
                self.console.json(record)
            elif self.args.csv:
                sides = zip(("left", "top", "width", "height"), record.pop("box"), strict=True)
                self.console.csv(record | dict(sides))
            else:
                when = [] if frame is None else [f"frame {frame}", f"track {each.track}"]
                box = ",".join(map(str, each.shape.box))
                where = (
                    "at {x:.0f},{y:.0f}".format(**record),
                    f"box {box}",
                    f"area {record['area']}",
                )
                self.console.line(path, *when, *in_words(each.answer), *where)
        # A program that acts on a camera's answers must not wait for a buffer to fill.
        sys.stdout.flush()

    def annotates_one_file(self) -> bool:
        out = self.args.annotate
        return bool(
            out and not out.is_dir() and out.suffix.lower() in images.SUFFIXES | video.SUFFIXES
        )

    def target(self, source: Path, suffix: str) -> Path | None:
        if (target := self.args.annotate) is None:
            return None
        if not self.annotates_one_file():
            target /= f"{self.names.stem(source)}-marked{suffix}"
        target.parent.mkdir(parents=True, exist_ok=True)
        check_output(target, [self.args.model, source, *self.args.paths])
        return target

    def room(self) -> int:
        model = self.recogniser.model
        return model.options.capacity - len(model.bank.templates)

    def save(self, learnt: int) -> None:
        path = self.args.output or self.args.model
        if learnt or self.args.output:
            store.save(self.recogniser.model, path)
            self.console.say(f"Learnt {learnt} templates and saved {path}.")
        else:
            self.console.say(f"Nothing was both new and safe to learn, so {path} is unchanged.")
        if not self.room():
            self.console.say(f"The model is full and has stopped learning; {MORE_ROOM}.")


def _listed(counts: Counter[str]) -> str:
    return listed(counts) or "none labelled"


@contextmanager
def _interruption() -> Iterator[Event]:
    """Ctrl-C is how a camera is stopped, so it waits for the frame's end. A second one does not."""
    stop = Event()

    def interrupt(*details: object) -> None:
        signal.signal(signal.SIGINT, before)
        stop.set()

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield stop
    finally:
        signal.signal(signal.SIGINT, before)
