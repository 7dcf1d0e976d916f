"""A process on each core, none of which outlives the command or hears its Ctrl-C."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import batched, islice
from threading import Thread
from typing import Any

AHEAD = 3
"""Parcels in hand for each."""
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # Otherwise glibc returns each picture's arrays to the system, which costs a fifth of the time.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}
PRELOADED = [__name__, f"{__package__}.detection"]
_job: list[Callable[[Any], Any]] = []


def shared[Item, Result](
    work: Callable[[Item], Result], items: Iterator[Item], cores: int, size: int
) -> Generator[tuple[Item, Result]]:
    """In order, and sent in parcels of that `size`.

    If a worker is killed, it finishes the items in hand and leaves the rest.
    """
    os.environ |= ENVIRONMENT | dict(os.environ)
    multiprocessing.set_forkserver_preload(PRELOADED)
    pool = ProcessPoolExecutor(cores, initializer=_begin, initargs=(work,))
    parcels = batched(items, size, strict=False)
    waiting: deque[tuple[Item, ...]] = deque()
    futures: deque[Future[list[Result]]] = deque()
    try:
        while True:
            for parcel in islice(parcels, AHEAD * cores - len(waiting)):
                waiting.append(parcel)
                with _without_ctrl_c():
                    futures.append(pool.submit(_work, parcel))
            if not waiting:
                return
            results = futures.popleft().result()
            yield from zip(waiting.popleft(), results, strict=True)
    except BrokenExecutor, EOFError, ConnectionError:
        yield from ((item, work(item)) for parcel in waiting for item in parcel)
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


def _begin(work: Callable[[Any], Any]) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
    _job.append(work)


def _work(parcel: tuple[Any, ...]) -> list[Any]:
    return [*map(_job[0], parcel)]
