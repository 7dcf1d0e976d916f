"""Why a shape got its label, or none."""

import enum


class Verdict(enum.IntEnum):
    """The first reason that applies is given, except that TOO_SMALL comes straight after EMPTY."""

    ACCEPTED = 0
    EMPTY = 1
    FILTERED = 2
    """No template passed the filter."""
    TOO_FAR = 3
    """The nearest template's radius does not reach the shape."""
    UNWANTED = 4
    """The nearest template is one of a shape to reject."""
    AMBIGUOUS = 5
    """Another class is nearly as close, or passes the check as well."""
    DIFFERS = 6
    """The shape failed the check."""
    TOO_SMALL = 7
    """The shape has too few pixels to carry its detail."""
