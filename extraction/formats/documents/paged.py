"""A document made of pages that were each read by themselves, from a text layer or by OCR."""

from collections.abc import Iterable
from dataclasses import replace

from extraction.formats import limits
from extraction.formats.assembly import build
from extraction.formats.pagetext import PageText
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.layout import PageLayout
from extraction.packedwords import shifted
from extraction.spans import Document, Doubt, Issue

PAGE_BREAK = "\n\n"


def join_pages(source: Source, pages: Iterable[PageText]) -> Document | FileProblem:
    """The pages as one document, in which every offset counts from the start of the whole text."""
    texts: list[str] = []
    starts: list[int] = []
    layouts: list[PageLayout] = []
    doubts: list[Doubt] = []
    issues: list[Issue] = []
    at = 0
    for page in pages:
        if at + len(page.text) > limits.MAX_DOCUMENT_CHARACTERS:
            limit = f"{limits.MAX_DOCUMENT_CHARACTERS:,}"
            raise source.unusable(f"the file has more than the limit of {limit} characters. Split it.")
        texts.append(page.text)
        starts.append(at)
        layouts.append(replace(page.layout, words=shifted(page.layout.words, at)))
        doubts += (Doubt(doubt.start + at, doubt.end + at, doubt.reason) for doubt in page.doubts)
        issues += page.issues
        at += len(page.text) + len(PAGE_BREAK)
    document = build(source, {"id": source.id, "text": PAGE_BREAK.join(texts), "pages": starts})
    if isinstance(document, FileProblem):
        return document
    return replace(document, layout=tuple(layouts), doubts=tuple(doubts), issues=tuple(issues))
