"""Which components are reported, and the account of the others."""

import numpy as np

from ..formats import Array
from .formats import PLACE, SCAN, SUMMARY, Limits, Settings


def sieve(
    found: Array, scan: Array, settings: Settings, limits: Limits
) -> tuple[Array, Array, Array]:
    """The indices of the components to report, their places, and the frame's summary."""
    small = found["area"] < settings.least
    large = ~small & (found["area"] > settings.greatest)
    chosen, surplus = np.split(np.flatnonzero(~small & ~large), [limits.objects])
    kept = found[chosen]
    places = PLACE(
        left=kept["left"],
        top=kept["top"],
        width=kept["right"] - kept["left"],
        height=kept["bottom"] - kept["top"],
        area=kept["area"],
        cut=(kept["left"] == 0)
        | (kept["top"] == 0)
        | (kept["right"] == settings.width)
        | kept["lowest"],
        frame=scan["frame"],
        summary=0,
    )
    summary = SUMMARY(
        **{name: scan[name] for name in SCAN.fields},
        objects=len(chosen),
        small=small.sum(),
        large=large.sum(),
        surplus=len(surplus),
        summary=1,
    )
    return chosen, places, summary
