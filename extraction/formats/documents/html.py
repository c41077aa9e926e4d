"""HTML, as the text that a browser shows: a line for each block, and a tab between cells."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

from lxml import etree

from extraction.formats import limits
from extraction.formats.assembly import build
from extraction.formats.documents.superscripts import raised
from extraction.formats.jsontypes import clean
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.spans import Document

_UNSEEN = frozenset(("title", "script", "style", "template", "noscript", "svg", "select", "iframe"))
_PARAGRAPHS = re.compile("p|h[1-6]|ul|ol|dl|table|pre|blockquote|section|article|header|footer|figure|hr")
_LINES = re.compile("div|li|tr|dt|dd|caption|figcaption|nav|aside|main|form|address|summary|details|center")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_CHARSET = re.compile(
    rb"""<(?:meta[^>]{0,200}charset|\?xml[^>]{0,99}encoding)=["']?([\w-]+)""", re.IGNORECASE
)


class _Text:
    """A parser target. It builds no tree, so no depth of nesting can cut the text short."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.gap = ""
        self.unseen = self.preformatted = self.cells = self.raised = 0

    def _boundary(self, tag: str) -> None:
        gap = "\n\n" if _PARAGRAPHS.fullmatch(tag) else "\n" if _LINES.fullmatch(tag) else ""
        if gap and self.cells:
            self.gap = self.gap or " "
        elif gap.count("\n") > self.gap.count("\n"):
            self.gap = gap

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        style = attributes.get("style", "").replace(" ", "").lower()
        if self.unseen or tag in _UNSEEN or "hidden" in attributes or "display:none" in style:
            self.unseen += 1
            return
        self.preformatted += tag == "pre"
        self.raised += tag == "sup"
        if tag in ("table", "tr"):
            self.cells = 0
        self._boundary(tag)
        if tag == "br":
            self.gap = self.gap.strip(" ") + "\n"
        elif tag in ("td", "th"):
            self.cells = 1

    def end(self, tag: str) -> None:
        if self.unseen:
            self.unseen -= 1
            return
        self.preformatted -= tag == "pre"
        self.raised -= tag == "sup"
        if tag in ("td", "th"):
            self.cells, self.gap = 0, self.gap.strip(" ") + "\t" * ("\n" not in self.gap)
        self._boundary(tag)

    def data(self, data: str) -> None:
        if self.unseen:
            return
        if not self.preformatted:
            data = _SPACES.sub(" ", data)
            self.gap = self.gap or " " * data.startswith(" ")
        if words := data if self.preformatted else data.strip(" "):
            if self.raised and self.pieces and not self.gap:
                words = raised(self.pieces[-1], words)
            self.pieces += [self.gap * bool(self.pieces), words]
            self.gap = " " * (not self.preformatted and data.endswith(" "))

    def close(self) -> str:
        return "".join(self.pieces)


def read(source: Source) -> Iterator[Document | FileProblem]:
    declared = _CHARSET.search(source.head(4096))
    if declared and not source.options.encoding and source.foreign_bytes:
        with suppress(LookupError, ValueError):
            name = codecs.lookup(declared[1].decode()).name
            if b"<".decode(name) == "<" and not name.startswith("utf") and b"\0" not in source.head(64):
                source.encoding = "cp1252" if name in ("iso8859-1", "ascii") else name
    replaced: list[str] = []
    markup = clean(source.text(limits.MAX_RECORD_CHARACTERS), replaced)
    if replaced:
        source.note("each NUL or lone surrogate became U+FFFD.")
    parser = etree.HTMLParser(target=_Text(), encoding="utf-8", huge_tree=True, no_network=True)
    try:
        # The parser stops at a closing body or html tag, where a browser reads on.
        text = etree.fromstring(re.sub(r"(?i)</(?:body|html)\s*>", "", markup).encode() or b" ", parser)
    except etree.LxmlError:
        raise source.unusable("the HTML cannot be read. Save the page again, or as text.") from None
    if not text or not text.strip():
        raise source.unusable("the page has no text.")
    yield build(source, {"id": source.id, "text": text})
