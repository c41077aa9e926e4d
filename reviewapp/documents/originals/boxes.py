"""The boxes of stored documents' words, and so of their spans."""

import struct
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Protocol

from extraction import spans as values
from extraction.layout import Box, PageLayout, WordBox, boxes_on_page, upright_turn
from reviewapp.db.tables import copy_rows
from reviewapp.documents.models import Document, Page

_WORD = struct.Struct("<3I4H")  # Its start, end and line, and then its edges in _STEPS.
_STEPS = 50_000


class Placed(Protocol):
    """A span of any kind: a stored one, a prediction, a value."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def parts(self) -> Any: ...


def write_pages(documents: Mapping[int, values.Document]) -> None:
    """Store the layout of each document that has one, under its row id."""

    def rows() -> Iterator[tuple[Any, ...]]:
        for document_id, document in documents.items():
            ends = (*document.pages[1:], len(document.text))
            for number, (page, start, end) in enumerate(
                zip(document.layout, document.pages, ends, strict=False), 1
            ):
                size = (page.width, page.height, upright_turn(page))
                yield document_id, number, start, end, document.text[start:end], *size, _packed(page)

    if any(document.layout for document in documents.values()):
        copy_rows(Page, "document_id number start end text width height turn words", rows())


def _packed(page: PageLayout) -> bytes:
    return b"".join(
        _WORD.pack(start, end, line, *(round(min(max(edge, 0), 1) * _STEPS) for edge in edges))
        for start, end, line, *edges in page.words
    )


def layout_of(page: Page) -> PageLayout:
    words = (
        WordBox(start, end, line, left / _STEPS, top / _STEPS, right / _STEPS, bottom / _STEPS)
        for start, end, line, left, top, right, bottom in _WORD.iter_unpack(page.words)
    )
    return PageLayout(page.width, page.height, tuple(words), page.turn)


def stored_layout(document: Document) -> tuple[PageLayout, ...]:
    """Empty for a document that has no pages, or whose file did not say where its words stand."""
    pages = Page.objects.filter(document=document).defer("text").order_by("number") if document.pages else ()
    return tuple(map(layout_of, pages))


def parts_of(span: Placed) -> Sequence[Sequence[int]]:
    parts: Sequence[Sequence[int]] = span.parts or ((span.start, span.end),)
    return parts


def span_boxes(spans: Sequence[tuple[int, Placed]]) -> list[tuple[Box, ...]]:
    """The boxes of each span, which is given with its document's row id. It takes two queries."""
    extents = Page.objects.filter(document__among={document_id for document_id, _ in spans})
    starts: dict[int, list[int]] = defaultdict(list)
    page_ids: dict[int, list[int]] = defaultdict(list)
    for page_id, document_id, start in extents.order_by("document", "number").values_list(
        "id", "document", "start"
    ):
        starts[document_id].append(start)
        page_ids[document_id].append(page_id)
    wanted: dict[int, list[tuple[int, int, int]]] = defaultdict(list)  # By page: which span, and its part.
    for index, (document_id, span) in enumerate(spans):
        for start, end in parts_of(span) if document_id in starts else ():
            first, last = bisect_right(starts[document_id], start) - 1, bisect_left(starts[document_id], end)
            for page_id in islice(page_ids[document_id], max(first, 0), last):
                wanted[page_id].append((index, start, end))
    found: list[tuple[Box, ...]] = [()] * len(spans)
    for page in Page.objects.filter(id__among=wanted).order_by("number"):
        layout = layout_of(page)
        for index, start, end in wanted[page.id]:
            found[index] += tuple(boxes_on_page(page.text, page.number, layout, start, end, page.start))
    return found


def with_boxes(documents: Sequence[tuple[int, values.Document]]) -> list[values.Document]:
    """The documents, which are given with their row ids, with boxes on all their spans."""
    listed = [
        (document_id, span)
        for document_id, document in documents
        if document.pages
        for span in (*(document.spans or ()), *(document.rejected or ()))
    ]
    found = iter(span_boxes(listed))

    def boxed(spans: tuple[values.Span, ...] | None) -> tuple[values.Span, ...] | None:
        return spans and tuple(replace(span, boxes=next(found)) for span in spans)

    return [
        replace(document, spans=boxed(document.spans), rejected=boxed(document.rejected))
        if document.pages
        else document
        for _, document in documents
    ]
