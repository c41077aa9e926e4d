"""Word documents as they are shown with changes accepted: the body, then notes, headers and footers.

It walks the XML itself, since python-docx's paragraphs omit insertions, content controls, symbols and notes.
"""

import email
import email.policy
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

from extraction.errors import EngineError
from extraction.formats import limits
from extraction.formats.documents import equations, symbols
from extraction.formats.documents.bindings import Bindings
from extraction.formats.documents.numbering import Numbering
from extraction.formats.documents.officexml import Package, attribute, child, is_on, name_of, setting
from extraction.formats.documents.runstyles import RunStyles
from extraction.formats.documents.tableroles import Columns, count_in, filled_cells
from extraction.formats.documents.transcript import EQUATION, PLAIN, REVERSED, Look, Transcript
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.source import ReadOptions, Source
from extraction.spans import LEFT_OUT, Document, Issue

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_UNSEEN = frozenset(("pPr", "rPr", "sdtPr", "sectPr", "tblPr", "tblGrid", "trPr", "tcPr", "Fallback", "rt"))
_PARTS = re.compile(r"word/(document|footnotes|endnotes|header|footer)\d*\.xml")
_ORDER = ("document", "footnotes", "endnotes", "header", "footer")
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(0x[0-9a-f]{1,4}|\d{1,5})\b(?:.*\\f\s*"?([^"\\]+))?', re.IGNORECASE)
_DRAWN_FIELDS = ("EQ", "MACROBUTTON", "GOTOBUTTON", "LISTNUM", "AUTONUM", "AUTONUMLGL", "AUTONUMOUT")
_GRAPHICS = {"chart": "A chart", "diagram": "A diagram"}

_TODAY = "Word shows the current date or time here. This is the one that was last saved."
_REFILLED = "Word fills this in from the file's data, and the text that was saved here differs from that."
_STALE = "The file stores another answer for this box than the one that it shows."
_MARGIN_PICTURE = "A picture in a header or footer was left out, with any words in it."
_MOST_MARGIN_PICTURES = 8  # Of one header or footer. Each goes through OCR.


@dataclass(slots=True)
class _Field:
    """A field that has begun. Its code is not shown, and its result is."""

    form: Any  # A form field's settings.
    code: str = ""
    result_at: int | None = None


class _Story:
    """One part of the file, such as its body or a header, written into a transcript."""

    def __init__(
        self, package: Package, part: str, styles: RunStyles, numbering: Numbering, bindings: Bindings
    ) -> None:
        self.package, self.part, self.styles, self.numbering = package, part, styles, numbering
        self.bindings = bindings
        self.relations = package.relations(part)
        self.out = Transcript(package.source)
        self.fields: list[_Field] = []
        self.boxes: list[Any] = []  # Text boxes, which follow the paragraph that they hang on.
        self.pictures: dict[str, None] = {}  # The parts that hold a header's or a footer's pictures.
        self.number = ""  # Of the paragraph, until its first text.
        self.style: str | None = None
        self.filled: dict[Any, int] = {}  # How many cells with text each row has.
        self.columns: Columns | None = None  # Of this row, unless it is inside another or arranges blocks.
        self.handlers: dict[str, Callable[[Any, Look], None]] = {
            "p": self._paragraph,
            "r": self._run,
            "t": lambda element, look: self._write(element.text or "", look),
            "tbl": self._table,
            "tr": self._row,
            "tc": self._cell,
            "sdt": self._control,
            "altChunk": self._embedded,
            "fldChar": self._field_edge,
            "fldSimple": self._simple_field,
            "instrText": self._field_code,
            "oMath": self._equation,
            "bdo": self._forced_direction,
            "commentReference": lambda *_: self.out.leave_out("Comments were left out."),
            **dict.fromkeys(("sym", "symEx"), self._symbol),
            **dict.fromkeys(("del", "moveFrom"), self._deletion),
            **dict.fromkeys(("drawing", "pict", "object", "contentPart"), self._drawing),
        }

    def walk(self, parent: Any, look: Look = PLAIN) -> None:
        for element in parent:
            name = name_of(element)
            if name in self.handlers:
                self.handlers[name](element, look)
            elif name in _SIGNS:
                self._write(_SIGNS[name], look)
            elif name not in _UNSEEN:
                self.walk(element, look)

    def _write(self, text: str, look: Look) -> None:
        if any(field.result_at is None for field in self.fields):
            return
        if self.number and text.strip() and not (look.hidden or look.struck):
            self.out.write(self.number)
            self.number = ""
        if text == "\n" and not look.hidden:
            self.out.gap += "\n"
        else:
            self.out.write(text, look)

    def _end_block(self) -> None:
        self.out.part("\n\n")

    def _paragraph(self, paragraph: Any, look: Look) -> None:
        mark = child(paragraph, "pPr", "rPr")
        self.style = setting(paragraph, "pPr", "pStyle")
        is_gone = mark is not None and (
            any(name_of(change) in ("del", "moveFrom") for change in mark) or is_on(child(mark, "vanish"))
        )
        self.number = "" if is_gone else self.numbering.number(paragraph)
        self.walk(paragraph, look)
        self.number = ""
        if not is_gone:  # Without its mark, a paragraph runs on into the next.
            self._end_block()
        boxes, self.boxes = self.boxes, []
        for box in boxes:
            self._end_block()
            self.walk(box)

    def _run(self, run: Any, outer: Look) -> None:
        look = self.styles.look(child(run, "rPr"), self.style)
        self.walk(run, replace(look, doubt=outer.doubt) if outer.doubt else look)

    def _table(self, table: Any, look: Look) -> None:
        if next(table.iter("{*}tr"), None) not in self.filled:  # Or else a table around it has counted.
            self.filled |= filled_cells(table, name_of)
        self._end_block()
        self.walk(table, look)
        self._end_block()

    def _row(self, row: Any, look: Look) -> None:
        if child(row, "trPr", "del") is not None:
            self._deletion(row, look)
            return
        outer, self.columns = self.columns, None
        if not self.out.in_row and (filled := self.filled.get(row)):
            self.columns = Columns()
            self.columns.begin_row(count_in(setting(row, "trPr", "gridBefore"), 0))
            self.out.begin_row(filled)
        self.walk(row, look)
        if self.columns:
            self.out.end_row()
        self.columns = outer
        self.out.part("\n")

    def _cell(self, cell: Any, look: Look) -> None:
        merges = (child(cell, "tcPr", way) for way in ("vMerge", "hMerge"))
        is_covered = any(merge is not None and attribute(merge) != "restart" for merge in merges)
        if self.columns:
            self.out.begin_cell(self.columns.take(count_in(setting(cell, "tcPr", "gridSpan"))))
        before, gap = self.out.length, self.out.gap
        if not is_covered and child(cell, "tcPr", "cellDel") is None:
            self.walk(cell, look)
        if self.out.in_row and not self.columns:  # It is part of a table inside a cell.
            self.out.gap = "\t" if self.out.length > before else gap

    def _control(self, control: Any, look: Look) -> None:
        start, is_refilled = self.out.length + bool(self.out.gap), self.bindings.refresh(control)
        is_stale = _as_a_box(control)
        self.walk(control, look)
        if is_refilled or is_stale:
            self.out.doubt(min(start, self.out.length), self.out.length, _REFILLED if is_refilled else _STALE)

    def _deletion(self, element: Any, look: Look) -> None:
        if any(text.strip() for text in element.itertext()):
            self.out.leave_out("Tracked changes were read as accepted, so deleted text was left out.")

    def _forced_direction(self, element: Any, look: Look) -> None:
        self.walk(element, replace(look, doubt=REVERSED) if attribute(element) == "rtl" else look)

    def _symbol(self, element: Any, look: Look) -> None:
        code, font = attribute(element, "char") or "", attribute(element, "font") or ""
        self._sign(int(code, 16) if re.fullmatch("[0-9A-Fa-f]{1,8}", code) else 0, font, look)

    def _sign(self, code: int, font: str, look: Look) -> None:
        is_character = 0x20 <= code < 0xD800 or 0xE000 <= code <= 0x10FFFF
        self._write(chr(code) if is_character else symbols.UNKNOWN, replace(look, font=font))

    def _equation(self, element: Any, look: Look) -> None:
        self.out.doubt_here(EQUATION)
        self.out.gap += " " * self.out.last.isdigit()
        self._write(equations.written_out(element), Look(doubt=EQUATION))
        self.out.doubt_here(EQUATION)

    def _field_edge(self, element: Any, look: Look) -> None:
        edge = attribute(element, "fldCharType")
        if edge == "begin":
            self.fields.append(_Field(child(element, "ffData")))
        elif edge == "separate" and self.fields:
            self.fields[-1].result_at = self.out.length
        elif edge == "end" and self.fields:
            self._end_field(self.fields.pop(), look)

    def _field_code(self, element: Any, look: Look) -> None:
        if self.fields:
            self.fields[-1].code = (self.fields[-1].code + (element.text or ""))[:200]

    def _simple_field(self, element: Any, look: Look) -> None:
        field = _Field(None, (attribute(element, "instr") or "")[:200], self.out.length)
        self.walk(element, look)
        self._end_field(field, look)

    def _end_field(self, field: _Field, look: Look) -> None:
        """Most fields keep their result as text. These keep it elsewhere, or work it out when shown."""
        kind = "".join(field.code.upper().split()[:1])
        if field.result_at is not None and field.result_at < self.out.length:
            if kind in ("DATE", "TIME"):
                self.out.doubt(field.result_at + 1, self.out.length, _TODAY)
        elif (choices := child(field.form, "ddList")) is not None:
            entries = [attribute(entry) or "" for entry in choices.iterchildren("{*}listEntry")]
            chosen = setting(choices, "result") or setting(choices, "default") or "0"
            self._write(dict(zip(map(str, range(len(entries))), entries, strict=True)).get(chosen, ""), look)
        elif (box := child(field.form, "checkBox")) is not None:
            state = child(box, "checked")
            self._write("☒" if is_on(child(box, "default") if state is None else state) else "☐", look)
        elif sign := _SYMBOL_FIELD.match(field.code):
            self._sign(
                int(sign[1], 16 if "x" in sign[1].lower() else 10), (sign[2] or look.font).strip(), look
            )
        elif kind in _DRAWN_FIELDS and not look.hidden:
            self._write(symbols.UNKNOWN, PLAIN)
            self.out.leave_out(f"What a field of the kind {kind} shows was left out.")

    def _drawing(self, element: Any, look: Look) -> None:
        if look.hidden:
            return
        held = [box for box in element.iter("{*}txbxContent") if _is_shown_in(box, element)]
        self.boxes += held
        graphic = next(element.iter("{*}graphicData"), None)
        kind = _GRAPHICS.get((attribute(graphic, "uri") or "").rpartition("/")[2])
        if name_of(element) == "object":
            kind = "An embedded object, such as a workbook or an old equation,"
        elif next(element.iter("{*}blip", "{*}imagedata", "{*}textpath"), None) is not None:
            kind = "A picture"
        if kind == "A picture" and self.part.startswith(("word/header", "word/footer")):
            self._margin_pictures(element)
        elif kind:
            is_in_line = child(element, "anchor") is None
            reason = "A picture or an object stands here, which may show a sign or a figure." * is_in_line
            self.out.leave_out(f"{kind} was left out, with any words in it.", reason)
            self.out.gap += " " * (is_in_line and self.out.last.isdigit())

    def _margin_pictures(self, drawing: Any) -> None:
        """A letterhead may hold its bank details as a picture. They follow the text of their part."""
        for picture in drawing.iter("{*}blip", "{*}imagedata"):
            relation = self.relations.get(attribute(picture, "embed") or attribute(picture, "id"))
            self.pictures[relation.part if relation else ""] = None
        for watermark in drawing.iter("{*}textpath"):
            if re.search(r"\d", watermark.get("string", "")):
                self.out.leave_out("A watermark with figures in it was left out.")

    def read_pictures(self) -> None:
        for number, part in enumerate(self.pictures):
            if number >= _MOST_MARGIN_PICTURES or part not in self.package.parts:
                self.out.leave_out(_MARGIN_PICTURE)
                continue
            from extraction.formats.documents import logos

            picture = Source(io.BytesIO(self.package.content(part)), part, ReadOptions())
            try:
                found = logos.unless_a_logo(picture)
            except (UnusableFile, EngineError):  # It is a drawing, or there is no OCR on this machine.
                self.out.leave_out(_MARGIN_PICTURE)
                continue
            if found:
                self.out.part("\n\n")
                self.out.add(Document(found.text, doubts=found.doubts))
                if found.failure:
                    self.out.leave_out(f"A picture in a header or footer could not be read: {found.failure}.")

    def _embedded(self, element: Any, look: Look) -> None:
        """A whole file, which Word turns into paragraphs when it opens the document."""
        relation = self.relations.pop(attribute(element, "id"), None)
        document = _embedded_document(self.package, relation.part) if relation else None
        if document:
            self._end_block()
            self.out.add(document)
            self._end_block()
        else:
            self.out.leave_out(
                "An embedded part could not be read. Save the file again in Word to include it."
            )


def _as_a_box(control: Any) -> bool:
    """Write a check box as ☒ or ☐, whatever signs its author chose. Return whether it stores the other."""
    box, content = child(control, "sdtPr", "checkbox"), child(control, "sdtContent")
    sign = None if box is None or content is None else next(content.iter("{*}t", "{*}sym"), None)
    if sign is None or len(shown := (sign.text or "").strip()) > 2:
        return False
    is_ticked = is_on(child(box, "checked"))
    if shown in ("☐", "☑", "☒"):
        return is_ticked == (shown == "☐")
    sign.tag, sign.text = "t", "☒" if is_ticked else "☐"
    return False


def _is_shown_in(box: Any, drawing: Any) -> bool:
    """Not a copy for older programs, nor inside another box, with which it is read."""
    holders = box.iterancestors("{*}txbxContent", "{*}Fallback", drawing.tag)
    return next(holders) is drawing


def _embedded_document(package: Package, part: str) -> Document | None:
    if part not in package.parts or package.source.depth > limits.MAX_ARCHIVE_DEPTH:
        return None
    content, encoding = package.content(part), None
    if part.endswith((".mht", ".mhtml")):
        page = email.message_from_bytes(content, policy=email.policy.default).get_body(("html",))
        if page is None:
            return None
        content = cast(bytes, page.get_payload(decode=True))
        encoding, part = page.get_content_charset(), "page.html"
    if not part.endswith((".html", ".htm", ".xhtml", ".docx", ".txt", ".dat")):
        return None
    options = ReadOptions("text" if part.endswith(".txt") else None, encoding=encoding)
    try:
        items = package.source.read_inner(Source(io.BytesIO(content), part, options, holder=package.source))
        return next((item for item in items if isinstance(item, Document)), None)
    except UnusableFile:
        return None


def _unshown_margins(package: Package, body: Any, story: _Story) -> set[str]:
    """Word keeps a header for first or even pages after it has been turned off."""
    has_even = is_on(child(package.tree("word/settings.xml"), "evenAndOddHeaders"))
    has_first = any(map(is_on, body.iter("{*}titlePg")))
    shown: set[str] = set()
    unshown: set[str] = set()
    for reference in body.iter("{*}headerReference", "{*}footerReference"):
        if relation := story.relations.get(attribute(reference, "id")):
            is_shown = {"first": has_first, "even": has_even}.get(attribute(reference, "type") or "", True)
            (shown if is_shown else unshown).add(relation.part)
    return unshown - shown


def _stories(package: Package) -> Iterator[Document]:
    definitions = package.tree("word/styles.xml")
    styles, numbering = RunStyles(definitions), Numbering(package.tree("word/numbering.xml"), definitions)
    parts = [(_ORDER.index(m[1]), len(m[0]), m[0]) for m in map(_PARTS.fullmatch, package.parts) if m]
    bindings = Bindings(package)
    unshown: set[str] = set()
    for order, _, part in sorted(parts):
        story, tree = _Story(package, part, styles, numbering, bindings), package.tree(part)
        story.walk(tree, PLAIN)
        if not order:
            unshown = _unshown_margins(package, tree, story)
        if any(field.result_at is None for field in story.fields):
            story.out.leave_out("A field is never closed, and the text after its start was left out.")
        if part not in unshown:
            story.read_pictures()
            yield story.out.finish()
        elif story.out.length:
            yield Document(
                "", issues=(Issue(LEFT_OUT, "A header or footer that is turned off was left out."),)
            )


def read(source: Source) -> Iterator[Document | FileProblem]:
    package = Package(source, "the Word file is damaged. Open it and save it again as .docx.")
    whole, seen = Transcript(source), set()
    with package.reading():
        for story in _stories(package):
            if not story.text or story.text not in seen:  # Odd and even pages often repeat a header.
                seen.add(story.text)
                whole.part("\n\n")
                whole.add(story)
    if not whole.length:
        raise source.unusable(
            "the Word file has no text. If it holds scans, save them as a PDF or as images."
        )
    yield whole.document()
