"""Which components are reported, and the account of the others."""

import numpy as np

from ..formats import Array
from .components import too_long
from .formats import COUNT, LOCATION, OFFSET, SCAN, SUMMARY, Limits, Settings


def sieve(
    found: Array, scan: Array, settings: Settings, limits: Limits
) -> tuple[Array, Array, Array]:
    """The indices of the components to report, their places, and the frame's summary."""
    small = ~too_long(found) & (found["area"] < settings.least)
    large = too_long(found) | ~small & (found["area"] > settings.greatest)
    chosen, surplus = np.split(np.flatnonzero(~small & ~large), [limits.objects])
    kept = found[chosen]
    # In an endless picture, an object belongs to the frame that has its top row.
    frames, top = np.divmod(kept["top"], max(settings.height, 1))
    width, height = kept["right"] - kept["left"], kept["bottom"] - kept["top"]
    places = LOCATION(
        left=kept["left"],
        top=top,
        width=width,
        height=height,
        area=kept["area"],
        cut=kept["cut"],
        frame=scan["frame"] + frames & COUNT.high,
        summary=0,
        x=(width - 1) * OFFSET.one // 2,
        y=(height - 1) * OFFSET.one // 2,
    )
    summary = SUMMARY(
        **{name: scan[name] for name in SCAN.fields},
        objects=len(chosen),
        small=min(small.sum(), COUNT.high),
        large=min(large.sum(), COUNT.high),
        surplus=min(len(surplus), COUNT.high),
        summary=1,
    )
    return chosen, places, summary
