"""Where a text's words stand on its pages, whether a PDF's text layer or OCR gave them.

A box is in shares of the page as it is shown, after rotation and cropping, from its top left corner.
"""

from dataclasses import dataclass
from typing import NamedTuple


class WordBox(NamedTuple):
    """A word on one line. A word that was broken at a line's end has two."""

    start: int
    end: int
    line: int  # Which line of the page, from 0 and in reading order.
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class PageLayout:
    width: float  # As shown: in points for a PDF, and in pixels for an image.
    height: float
    words: tuple[WordBox, ...] = ()  # In the order of their offsets.
