"""Text and colours for the pictures that the commands draw."""

import cv2

from gspped.model.formats import Array

from ..console import printable

Colour = tuple[int, int, int]
INK, PAPER, GREY = (30, 34, 40), (255, 255, 255), (120, 126, 134)
GREEN, RED, AMBER, BLUE = (0, 135, 70), (205, 45, 45), (175, 110, 0), (40, 100, 200)
FONT = cv2.FontFace("sans")
PALE = 238, 240, 243


def write(canvas: Array, text: str, x: int, y: int, size: int, colour: Colour = INK) -> None:
    """From the left end of the baseline."""
    cv2.putText(canvas, printable(text), (x, y), colour, FONT, size, 400)


def width_of(text: str, size: int) -> int:
    return cv2.getTextSize((0, 0), printable(text), (0, 0), FONT, size, 400)[2]
