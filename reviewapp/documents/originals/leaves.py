"""A page, or a band across it, as a browser draws it: upright, with the box of each word."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from extraction.layout import Box, PageLayout, boxes_on_page
from reviewapp.documents.models import Original, Page
from reviewapp.documents.originals.boxes import layout_of
from reviewapp.documents.originals.pictures import WHOLE

_PIECES = re.compile(r"\d+|[^\W\d]+|\S")  # An edge may stand between any two, as in "Total:RM12.50".


@dataclass(frozen=True)
class Leaf:
    page: Page
    band: tuple[float, float] = WHOLE  # Its top and bottom, in shares of the upright page.

    @cached_property
    def layout(self) -> PageLayout:
        return layout_of(self.page)

    @property
    def ratio(self) -> float:
        """The upright page's width over its height."""
        page = self.page
        return page.height / page.width if page.turn % 2 else page.width / page.height

    def boxes(self, start: int, end: int) -> list[Box]:
        page = self.page
        found = boxes_on_page(page.text, page.number, self.layout, start, end, page.start)
        return [box.turned(page.turn) for box in found]

    def as_json(self) -> dict[str, Any]:
        return {
            "number": self.page.number,
            "ratio": self.ratio,
            "band": self.band,
            "words": list(self._words()),
        }

    def _words(self) -> Iterator[tuple[float, ...]]:
        base = self.page.start
        for word in self.layout.words:
            whole = Box(0, *word[3:]).turned(self.page.turn)
            if self.band[0] <= (whole.top + whole.bottom) / 2 <= self.band[1]:
                for piece in _PIECES.finditer(self.page.text, word.start - base, word.end - base):
                    start, end = piece.start() + base, piece.end() + base
                    box = whole if (start, end) == word[:2] else self.boxes(start, end)[0]
                    yield start, end, word.line, *(round(edge, 4) for edge in box[1:])


def with_pictures(document_ids: Collection[int]) -> set[int]:
    """Which of these documents have pages that can be shown."""
    kept = Original.objects.filter(document__among=document_ids, kept=True, format__in=("pdf", "image"))
    return set(kept.values_list("document", flat=True))


def pages_between(document_id: int, start: int, end: int) -> QuerySet[Page]:
    return Page.objects.filter(document=document_id, start__lt=end, end__gt=start).order_by("number")


def crops(document_id: int, start: int, end: int, lines: float) -> list[Leaf]:
    """Bands that hold a stretch of the text with so many lines around it, on its first and last page."""
    ids = list(pages_between(document_id, start, end).values_list("id", flat=True))
    leaves = []
    for page in Page.objects.filter(id__in=ids[:1] + ids[-1:]).order_by("number"):
        if boxes := Leaf(page).boxes(start, end):
            margin = lines * min(box.bottom - box.top for box in boxes)
            top, bottom = min(box.top for box in boxes) - margin, max(box.bottom for box in boxes) + margin
            leaves.append(Leaf(page, (round(max(top, 0), 4), round(min(bottom, 1), 4))))
    return leaves
