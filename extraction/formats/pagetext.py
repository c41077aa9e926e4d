"""One page, as a text layer or OCR gives it."""

from dataclasses import dataclass

from extraction.layout import Box, PageLayout
from extraction.spans import Doubt, Issue


@dataclass(frozen=True, slots=True)
class PageText:
    """One page. The offsets of its words and doubts count from the start of its own text."""

    text: str
    layout: PageLayout
    doubts: tuple[Doubt, ...] = ()
    issues: tuple[Issue, ...] = ()
    scanned: bool = False  # It shows something that its text layer does not hold, so it needs OCR.
    pictures: tuple[Box, ...] = ()  # The places that may hold text of their own. OCR then reads only those.
    suspect: str = ""  # Some of its text that may be gibberish, for OCR to compare with the page.
