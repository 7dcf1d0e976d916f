"""`detect` on a long series of pictures, with a process on each core."""

import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from threading import Thread

from gspped.model.errors import GsppedError
from gspped.model.formats import Array

from .detection import Detection, detect
from .devices.link import LinkError
from .pictures.shapes import Search
from .pictures.viewport import UNBOUNDED
from .recogniser import Recogniser

ALONE = 0.5
"""Seconds of work before other processes are started, which takes about as long."""
MOST = 8
"""Processes. More would wait for the one that decodes and tracks."""
AHEAD = 3
"""Pictures in hand for each."""
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # Otherwise glibc returns each picture's arrays to the system, which costs a fifth of the time.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}
Outcome = list[Detection] | GsppedError
_job: list[tuple[Recogniser, Search]] = []


def detections[T](
    recogniser: Recogniser, search: Search, pictures: Iterable[tuple[T, Array]], *, ahead: bool
) -> Generator[tuple[T, Array, Outcome]]:
    """In order. Reading `ahead` suits neither a live source nor a model that is learning."""
    cores, pictures, spent = min(os.process_cpu_count() or 1, MOST), iter(pictures), 0.0
    ahead &= cores > 1 and not recogniser.board
    for name, pixels in pictures:
        start = time.perf_counter()
        outcome = _outcome(recogniser, search, pixels)
        spent += time.perf_counter() - start
        yield name, pixels, outcome
        if ahead and spent >= ALONE:
            ahead = False
            yield from _shared((recogniser, search), pictures, cores)


def _shared[T](
    job: tuple[Recogniser, Search], pictures: Iterator[tuple[T, Array]], cores: int
) -> Generator[tuple[T, Array, Outcome]]:
    """If a worker is killed, it finishes the pictures in hand and leaves the rest."""
    os.environ |= ENVIRONMENT | dict(os.environ)
    multiprocessing.set_forkserver_preload([__name__])
    pool = ProcessPoolExecutor(cores, initializer=_begin, initargs=job)
    waiting: deque[tuple[T, Array]] = deque()
    futures: deque[Future[Outcome]] = deque()
    try:
        while True:
            for name, pixels in islice(pictures, AHEAD * cores - len(waiting)):
                waiting.append((name, pixels))
                with _without_ctrl_c():
                    futures.append(pool.submit(_work, pixels))
            if not waiting:
                return
            outcome = futures.popleft().result()
            yield *waiting.popleft(), outcome
    except BrokenExecutor, EOFError, ConnectionError:
        yield from ((name, pixels, _outcome(*job, pixels)) for name, pixels in waiting)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _without_ctrl_c() -> Iterator[None]:
    """A process that starts within the block never hears it, so it prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _outcome(recogniser: Recogniser, search: Search, pixels: Array) -> Outcome:
    try:
        return detect(recogniser, pixels, search)
    except LinkError:
        raise
    except GsppedError as error:
        return error


def _begin(recogniser: Recogniser, search: Search) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
    _job.append((recogniser, search))


def _work(pixels: Array) -> Outcome:
    found = _outcome(*_job[0], pixels)
    if isinstance(found, GsppedError):
        return found
    # These hold the whole picture, and have served their purpose.
    return [
        replace(each, shape=replace(each.shape, others=tuple, layers=tuple, viewport=UNBOUNDED))
        for each in found
    ]
