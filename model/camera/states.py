"""What the camera has to say, on its screen and to a host."""

import enum
from typing import Self

from ..frames.formats import Fault
from .view import SMALLEST


class _Worded(enum.IntEnum):
    words: str

    def __new__(cls, value: int, words: str = "") -> Self:
        member = int.__new__(cls, value)
        member._value_, member.words = value, words
        return member


class Condition(_Worded):
    """Of the sensor. The LEDs show it too."""

    WATCHING = 0, "Watching."
    STARTING = 1, "Starting the camera."
    NO_CAMERA = 2, "No camera: check its power, SIOC, SIOD, XCLK and --header."
    OTHER_CAMERA = 3, "The camera is not the one that this build is for."
    NO_PICTURE = 4, "The camera sends no picture: check PCLK, VSYNC and HREF."
    SETTLING = 5, "The exposure is settling."
    LENT = 6, "Paused: a computer is sending its own pictures."


FAULTS = dict.fromkeys(Fault, "The picture is broken: check PCLK and HREF, or shorten them.") | {
    Fault.NONE: Condition.WATCHING.words,
    Fault.TOO_MANY_RUNS: "The picture is too busy, so a part of it is not searched.",
    Fault.OVERLOAD: "The picture is too busy, so a part of it is not searched.",
    Fault.NO_BACKGROUND: "Measuring the background.",
}
"""While it is watching, by the last frame's fault."""


class Notice(_Worded):
    """What came of the last button."""

    NONE = 0, ""
    NO_PART = 1, f"Put one part of {SMALLEST} pixels or more into the frame, and let go of it."
    CROWDED = 2, "There is more than one part in the frame."
    TURN = 3, "Turn the part. Views so far:"
    OTHER_PART = 4, "This is not the part that the lesson began with."
    ENOUGH = 5, "That is enough. The class is taught."
    ABANDONED = 6, "Nothing was taught: hold FIRE2 until there are enough views."
    ALIKE = 7, "Nothing was taught: the part looks like"
    FULL = 8, "Nothing was taught: the model is full. Forget a class first."
    TAKEN = 9, "This class is in use. Choose a free one, or forget it."
    UNNAMED = 10, "The buttons cannot change this model. Run gspped keep."
    CONFIRM = 11, "Press DOWN again to forget this class."
    FORGOTTEN = 12, "The class is forgotten."


class Storage(_Worded):
    """Whether the model in use would outlast a power cut."""

    LOADING = 0, "Loading the model."
    BUILT_IN = 1, "The model is the built-in one."
    KEPT = 2, "The model is saved."
    UNSAVED = 3, "The model is not saved."
    SAVING = 4, "Saving the model."
    NO_FLASH = 5, "Nothing can be saved: there is no flash chip of 4, 8 or 16 MB."
    OCCUPIED = 6, "Nothing can be saved: a bitstream reaches the models' place in the flash."
    FAILED = 7, "The model is not saved: the flash is protected or worn out."
    TOO_LARGE = 8, "The saved model is too large for this build, and was not loaded."
