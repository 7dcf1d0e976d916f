"""One job on a long series of items, which other cores join once that pays."""

import os
import time
from collections.abc import Callable, Generator, Iterable
from functools import partial
from itertools import chain, islice

from gspped.model.errors import GsppedError

from .devices.link import LinkError

ALONE = 0.5
"""Seconds of work before other processes are started, which takes about as long."""
MOST = 8
"""Processes. More would wait for the one that hands out the items and takes the results."""
PARCELS = 25
"""Light items are sent in parcels, of which so many make up the work that was done alone."""


def outcomes[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], *, ahead: bool, light: bool = False
) -> Generator[tuple[Item, Result | GsppedError]]:
    """Each item with its result or its error, in order. `work` has to be fit for pickling.

    Without leave to read `ahead`, all is done here. `light` items take next to no memory, so many
    may be in hand, and it can be seen whether enough are left to share.
    """
    cores, items, spent = min(os.process_cpu_count() or 1, MOST), iter(items), 0.0
    attempt = partial(_attempt, work)
    for done, item in enumerate(items, 1):
        start = time.perf_counter()
        outcome = attempt(item)
        spent += time.perf_counter() - start
        yield item, outcome
        if ahead and cores > 1 and spent >= ALONE:
            coming = list(islice(items, wanted := 2 * done * light))
            items = chain(coming, items)
            if len(coming) == wanted:
                # This is slow to load.
                from .pool import shared

                yield from shared(attempt, items, cores, 1 + done // PARCELS * light)
            yield from ((item, attempt(item)) for item in items)


def _attempt[Item, Result](work: Callable[[Item], Result], item: Item) -> Result | GsppedError:
    try:
        return work(item)
    except LinkError:
        raise
    except GsppedError as error:
        return error
