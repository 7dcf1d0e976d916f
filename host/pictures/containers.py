"""Video files, through PyAV. It is slow to load, so this module is imported only for a video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from .images import Complain

TICKS = 65535
"""The most that MPEG-4 can count in a second, which bounds the fraction that gives its rate."""
QUANTISER = 3
"""Fixed, since a bit rate would suit only one size of picture. Labels stay sharp at this."""
TRANSPORT_PACKETS = 188, 192, 204
"""The sizes in bytes that the packets of an MPEG transport stream can have."""
Log = list[tuple[int, str, str]]
"""The level, the author and the text of each of FFmpeg's messages."""


def _address(path: Path | str) -> str:
    """FFmpeg would take a name such as `tcp:host` for a network address."""
    return f"file:{path}"


@contextmanager
def reading(path: Path, complain: Complain) -> Iterator[tuple[Iterator[Array], float]]:
    """The upright RGB frames, and how many there are in a second, or 0 if the file does not say."""
    with _errors() as log, _opened(path) as container:
        if (stream := container.streams.best("video")) is None:
            raise GsppedError(f"{path}: it holds no video")
        assert isinstance(stream, av.VideoStream)
        rate = float(stream.average_rate or stream.guessed_rate or 0)
        yield _frames(path, container, stream, log, complain), rate


def _opened(path: Path) -> InputContainer:
    # FFmpeg otherwise keeps the size that an FLV file states to itself.
    options = {"flv_full_metadata": "1"} if path.suffix.lower() == ".flv" else {}
    try:
        return av.open(_address(path), "r", container_options=options)
    except av.FFmpegError as error:
        unreadable = isinstance(error, FileNotFoundError | PermissionError)
        reason = error.strerror if unreadable else "it is not a video, or it is damaged"
        raise GsppedError(f"{path}: {reason}") from error


@contextmanager
def _errors() -> Iterator[Log]:
    av.logging.set_level(av.logging.ERROR)
    # Two files in a row may well have the same fault.
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture(local=False) as log:
            yield log
    finally:
        av.logging.set_level(None)


def _frames(
    path: Path, container: InputContainer, stream: av.VideoStream, log: Log, complain: Complain
) -> Iterator[Array]:
    count, damaged, converter = 0, False, VideoReformatter()
    try:
        # A cut that falls in the sound shows only there.
        for packet in container.demux():
            damaged |= packet.is_corrupt
            if packet.stream is not stream:
                continue
            try:
                frames = stream.decode(packet)
            except av.InvalidDataError:
                # A recording of a broadcast rightly starts with frames that lack their key frame.
                damaged |= count > 0 or packet.is_keyframe
                continue
            for frame in frames:
                count += 1
                damaged |= frame.is_corrupt
                pixels = converter.reformat(frame, format="rgb24").to_ndarray()
                yield np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
    except av.FFmpegError:
        damaged = True
    if damaged or not count or _is_incomplete(container, stream, log):
        complain(GsppedError(f"{path}: it is damaged or cut short; {count} frames could be read"))


def _is_incomplete(container: InputContainer, stream: av.VideoStream, log: Log) -> bool:
    """Whether the container lacks bytes that its own structure promises.

    The stated length is no evidence: trimming, a variable rate and longer sound all change it.
    """
    if (size := container.size) is None:
        # It is a pipe.
        return False
    match container.format.name:
        case "avi":
            # FFmpeg scales the duration down by the share of the file that is missing.
            return (stream.duration or 0) < stream.frames
        case "flv":
            stated = container.metadata.get("filesize", "")
            return stated.isdecimal() and int(stated) > size
        case "matroska,webm":
            # FFmpeg passes over a broken element, and tells only its log.
            return any(author == container.format.name for _, author, _ in log)
        case "mpegts":
            return all(size % packet for packet in TRANSPORT_PACKETS)
    return any(entry.pos + entry.size > size for entry in stream.index_entries)


def comment(path: Path) -> str | None:
    with _opened(path) as container:
        # Matroska has its keys in capitals.
        return {key.lower(): text for key, text in container.metadata.items()}.get("comment")


@contextmanager
def writing(
    path: Path | str, kind: str, size: tuple[int, int], rate: float, comment: str
) -> Iterator[Callable[[Array], None]]:
    """Gives the function that takes each RGB frame, and brings it to this width and height."""
    period = Fraction(1 / rate).limit_denominator(TICKS)
    codec, colours = ("mjpeg", "yuvj420p") if kind == "avi" else ("mpeg4", "yuv420p")
    with av.open(_address(path), "w", kind) as container:
        container.metadata["comment"] = comment
        stream = container.add_stream(codec, 1 / period, {"qmin": QUANTISER, "qmax": QUANTISER})
        assert isinstance(stream, av.VideoStream)
        stream.cctx.width, stream.cctx.height = size
        stream.cctx.pix_fmt = colours
        yield lambda pixels: container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
