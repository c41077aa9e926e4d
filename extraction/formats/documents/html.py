"""HTML, as the text that a browser shows: a line for each block, and a tab between cells."""

import codecs
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import repeat
from typing import Any, Literal
from xml.etree.ElementTree import TreeBuilder

from cssselect2 import ElementWrapper
from lxml import etree

from extraction.formats import limits
from extraction.formats.documents import css, equations
from extraction.formats.documents.appearance import Appearance, appearance_of, declared, gap_around, is_padded
from extraction.formats.documents.tableroles import Columns, count_in, filled_cells
from extraction.formats.documents.transcript import EQUATION, Transcript
from extraction.formats.jsontypes import clean
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.spans import Document

_UNSEEN = frozenset(
    ("title", "script", "style", "template", "noscript", "noframes", "noembed", "datalist", "rt", "rp")
)
_PICTURES = frozenset(("img", "svg", "canvas"))
_EMBEDDED = frozenset(("iframe", "frame", "object", "embed", "video", "audio"))
_ROW_GROUPS = frozenset(("table", "thead", "tbody", "tfoot"))
_UNWRITTEN_INPUTS = ("hidden", "password", "file", "image", "range", "color")
_DEEPEST_STYLED = 200  # Matching a selector takes longer with every level.
_SPACES = re.compile(r"[ \t\r\n\f]+")
_CHARSET = re.compile(
    rb"""<(?:meta[^>]{0,200}charset|\?xml[^>]{0,99}encoding)=["']?([\w-]+)""", re.IGNORECASE
)

_PICTURE_HERE = "A picture stands here, which may show a sign or a figure."
_STYLED_ELSEWHERE = "Part of this figure has a style from another file, which may raise or hide it."


class _Tree:
    """A parser target. The parser's own tree would end at a depth that unclosed tags soon reach."""

    def __init__(self, source: Source) -> None:
        self.source, self.builder, self.markup = source, TreeBuilder(), 0
        self.builder.start("root", {})
        self.data, self.end = self.builder.data, self.builder.end

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.markup += 1 + len(attributes)
        if self.markup > limits.MAX_MARKUP:
            limit = f"{limits.MAX_MARKUP:,}"
            raise self.source.unusable(f"the page has more than the limit of {limit} tags and attributes.")
        self.builder.start(tag.replace("}", ""), dict(attributes))

    def close(self) -> Any:
        self.builder.end("root")
        return self.builder.close()


@dataclass(slots=True)
class _Open:
    """An element whose children are being written."""

    element: Any
    children: Iterator[tuple[Any, ElementWrapper | None]]
    appearance: Appearance
    styles: dict[str | None, css.Declarations]
    style: css.Declarations
    gap: str
    columns: Columns  # Of the table that it is in.
    row: Literal["", "cells", "blocks"] = ""  # What the row that it is, or is in, holds. "" inside a cell.
    began_row: bool = False


class _Page:
    def __init__(self, source: Source, root: Any, is_email: bool) -> None:
        self.out, self.sheets = Transcript(source), css.StyleSheets(root)
        self.is_email = is_email
        self.at_class_edge = self.at_padding = False
        self.stack = [_Open(root, self._tops(root), Appearance(), {}, {}, "", Columns())]
        self.filled: dict[Any, int] = {}  # How many cells with text each row has.

    def _tops(self, root: Any) -> Iterator[tuple[Any, ElementWrapper | None]]:
        return ((top, ElementWrapper.from_html_root(top) if self.sheets.rules else None) for top in root)

    def write(self) -> Transcript:
        while self.stack:
            if following := next(self.stack[-1].children, None):
                self._enter(*following)
            else:
                self._leave(self.stack.pop())
        return self.out

    def _enter(self, element: Any, node: ElementWrapper | None) -> None:
        outer, tag = self.stack[-1], element.tag
        if tag in _UNSEEN:
            self._text(element.tail, outer.appearance)
            return
        styles = self.sheets.cascade(node, element.get("style", ""))
        style = declared(element, styles.get(None, {}))
        appearance = appearance_of(tag, style, outer.appearance)
        gap = gap_around(tag, style, outer.appearance)
        is_too_deep = len(self.stack) > _DEEPEST_STYLED
        nodes = repeat(None) if node is None or is_too_deep else node.iter_children()
        children: Iterator[tuple[Any, ElementWrapper | None]] = zip(element, nodes, strict=False)
        if tag == "table":  # Its foot shows last, wherever it is written.
            children = iter(sorted(children, key=lambda pair: pair[0].tag == "tfoot"))
        columns = Columns() if tag in _ROW_GROUPS else outer.columns
        opened = _Open(element, children, appearance, styles, style, gap, columns)
        self.stack.append(opened)
        self._edge(opened, "left")
        if not appearance.is_gone:
            self._enter_table(opened, outer)
        self._generated(opened, "before")
        if self._replaced(element, appearance):
            opened.children = iter(())
        else:
            self._text(element.text, appearance)

    def _enter_table(self, box: _Open, outer: _Open) -> None:
        """Begin a table, a row or a cell, if it is one."""
        element, display = box.element, box.style.get("display")
        if element.tag == "table":
            if len(self.stack) <= _DEEPEST_STYLED and next(element.iter("tr"), None) not in self.filled:
                self.filled |= filled_cells(element, lambda inner: str(inner.tag))
        elif element.tag == "tr" or display == "table-row":
            if not self.out.in_row:
                self._enter_row(box)
        elif display != "table-cell":
            box.row = outer.row  # A form may stand between a row and its cells.
        elif outer.row == "cells":
            down = count_in(element.get("rowspan")) or limits.MAX_MARKUP  # 0 means all that follow.
            self.out.begin_cell(box.columns.take(count_in(element.get("colspan")), down))
        elif outer.row == "blocks":
            self.out.part("\n")
        elif "\n" not in self.out.gap:
            self.out.gap = self.out.gap.strip(" ") + "\t"

    def _enter_row(self, row: _Open) -> None:
        filled = self.filled.get(row.element)
        if filled is None:  # Only its style makes it a row.
            is_plain = len(self.stack) <= _DEEPEST_STYLED and row.element.find(".//tr") is None
            filled = len(row.element) if is_plain else 0
        row.row, row.began_row = "cells" if filled else "blocks", bool(filled)
        row.columns.begin_row()
        if filled:
            self.out.begin_row(filled)

    def _leave(self, closed: _Open) -> None:
        self._generated(closed, "after")
        if closed.began_row:
            self.out.end_row()
        elif closed.style.get("display") == "table-cell" and not closed.appearance.is_gone:
            self.out.gap = self.out.gap or " "
        self._edge(closed, "right")
        if self.stack:
            self._text(closed.element.tail, self.stack[-1].appearance)

    def _edge(self, box: _Open, side: str) -> None:
        if box.appearance.is_gone:
            return
        if box.gap:
            self.out.part(box.gap)
        self.at_class_edge |= "class" in box.element.attrib
        self.at_padding |= bool(box.style) and is_padded(box.style, side)

    def _generated(self, box: _Open, place: str) -> None:
        style = box.styles.get(place)
        if style and "content" in style:
            appearance = appearance_of("span", style, box.appearance)
            text = css.generated_text(style["content"], box.element.attrib)
            if not appearance.look.hidden:
                self._text(text, appearance)

    def _replaced(self, element: Any, appearance: Appearance) -> bool:
        """Write an element that shows something other than its text. False for any other."""
        tag, is_shown = element.tag, not appearance.look.hidden
        if tag == "br":
            if not appearance.is_gone:
                self.out.gap = self.out.gap.strip(" ") + "\n"
        elif tag == "input":
            kind = element.get("type", "").lower()
            if kind in ("checkbox", "radio"):
                self._text("☐" if element.get("checked") is None else "☒", appearance)
            elif kind not in _UNWRITTEN_INPUTS:
                self._text(element.get("value"), appearance)
        elif tag == "select":
            options = list(element.iter("option"))
            chosen = [option for option in options if option.get("selected") is not None]
            chosen = chosen if element.get("multiple") is not None else chosen[-1:] or options[:1]
            self._text(", ".join(one.get("label") or "".join(one.itertext()) for one in chosen), appearance)
        elif tag.rpartition(":")[2] == "math":
            if is_shown:
                self.out.doubt_here(EQUATION)
                self.out.gap += " " * self.out.last.isdigit()
            look = replace(appearance.look, doubt=EQUATION)
            self._text(equations.written_out(element), replace(appearance, look=look))
        elif tag in _PICTURES:
            if is_shown:
                self._picture(element)
        elif tag in _EMBEDDED:
            if is_shown:
                self.out.leave_out("An embedded page or object was left out.")
                self.out.part(" ")
            return tag not in ("embed", "frame")  # The parser puts what follows these inside them.
        else:
            return False
        return True

    def _picture(self, element: Any) -> None:
        self.at_padding = True
        if any(element.get(side, "").removesuffix("px") in ("0", "1") for side in ("width", "height")):
            return  # It makes room, or counts who opens the page.
        self.out.doubt_here(_PICTURE_HERE)
        if not (self.is_email and element.get("src", "").startswith("cid:")):  # That one is an attachment.
            self.out.leave_out("A picture was left out, with any words in it.")

    def _text(self, text: str | None, appearance: Appearance) -> None:
        if not text:
            return
        out, look = self.out, appearance.look
        if look.hidden:
            out.write(text, look)
            self.at_padding |= appearance.is_invisible and not appearance.is_gone
            return
        is_kept = appearance.white_space.startswith(("pre", "break-spaces"))
        if not is_kept:
            text = _SPACES.sub(" ", text)
            out.gap = out.gap or " " * text.startswith(" ")
        if not (words := text if is_kept else text.strip(" ")):
            return
        if self.is_email and words.isspace() and not is_kept and "\n" in out.gap:
            return  # Mail programs write an empty line as a paragraph with one hard space.
        if self.at_padding and out.last.isalnum() and words[0].isalnum() and not look.shift:
            out.part(" ")
        is_inside_figure = out.last.isdigit() and words[0].isdigit() and not look.shift
        if is_inside_figure and self.at_class_edge and self.sheets.is_partial:
            out.doubt_here(_STYLED_ELSEWHERE)
        self.at_class_edge = self.at_padding = False
        out.write(words, look)
        out.gap = out.gap or " " * (not is_kept and text.endswith(" "))


def named_charset(page: bytes) -> str:
    """The character set that a page names for itself, if any."""
    named = _CHARSET.search(page, 0, 4096)
    return named[1].decode() if named else ""


def read(source: Source) -> Iterator[Document | FileProblem]:
    named = named_charset(source.head(4096))
    if named and not source.options.encoding and source.foreign_bytes:
        with suppress(LookupError, ValueError):
            name = codecs.lookup(named).name
            if b"<".decode(name) == "<" and not name.startswith("utf") and b"\0" not in source.head(64):
                source.encoding = "cp1252" if name in ("iso8859-1", "ascii") else name
    page = shown(source, source.text(limits.MAX_RECORD_CHARACTERS))
    if not page.length:
        raise source.unusable("the page has no text.")
    yield page.document()


def shown(source: Source, markup: str, is_email: bool = False) -> Transcript:
    replaced: list[str] = []
    markup = clean(markup, replaced)
    if replaced:
        source.note("each NUL or lone surrogate became U+FFFD.")
    parser = etree.HTMLParser(target=_Tree(source), encoding="utf-8", huge_tree=True, no_network=True)
    try:
        # The parser stops at a closing body or html tag, where a browser reads on.
        root = etree.fromstring(re.sub(r"(?i)</(?:body|html)\s*>", "", markup).encode() or b" ", parser)
    except etree.LxmlError:
        raise source.unusable("the HTML cannot be read. Save the page again, or as text.") from None
    return _Page(source, root, is_email).write()
