"""Word documents: paragraphs and tables in order, then notes, headers and footers. Changes are accepted."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from extraction.formats import limits
from extraction.formats.assembly import build
from extraction.formats.documents.numbering import Numbering, setting
from extraction.formats.documents.superscripts import raised
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.spans import Document

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011"}
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "Fallback", "instrText"))
_PARTS = re.compile(r"word/(document|footnotes|endnotes|header|footer)\d*\.xml")
_ORDER = ("document", "footnotes", "endnotes", "header", "footer")
_LISTS = ("word/numbering.xml", "word/styles.xml")


def _text(element: Any, numbering: Numbering) -> str:
    """Walks the XML itself: python-docx's paragraphs omit tracked insertions, content controls and notes."""
    name = element.tag.rpartition("}")[2] if isinstance(element.tag, str) else "del"
    if name in _UNSEEN:
        return ""
    if name == "t":
        return element.text or ""
    is_counted = name == "p" and element.find("{*}pPr/{*}rPr/{*}del") is None
    number = numbering.number(element) if is_counted else ""
    pieces = [""]
    for child in element:
        if piece := _text(child, numbering):
            is_raised = piece[0].isdigit() and setting(child, "rPr", "vertAlign") == "superscript"
            pieces.append(raised(pieces[-1], piece) if is_raised else piece)
    inner = "".join(pieces)
    if name == "p":
        return number + inner.rstrip("\n") + "\n\n" if inner.strip() else ""
    if name == "tc":
        return " ".join(filter(None, inner.split("\n"))) + "\t"
    if name == "tr":
        return inner.removesuffix("\t") + "\n"
    if name == "tbl":
        return inner + "\n"
    return "\n" + inner if name == "txbxContent" else _SIGNS.get(name, inner)


def read(source: Source) -> Iterator[Document | FileProblem]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    texts: dict[str, None] = {}  # Odd and even pages often repeat a header.
    try:
        with zipfile.ZipFile(source.file) as archive:
            parts = [(_ORDER.index(m[1]), m[0]) for m in map(_PARTS.fullmatch, archive.namelist()) if m]
            lists = [name for name in _LISTS if name in archive.namelist()]
            size = sum(archive.getinfo(name).file_size for name in lists + [name for _, name in parts])
            if not (too_large := size > limits.MAX_RECORD_CHARACTERS):
                trees = {name: etree.fromstring(archive.read(name), parser) for name in lists}
                numbering = Numbering(*map(trees.get, _LISTS))
                for _, name in sorted(parts):
                    texts[_text(etree.fromstring(archive.read(name), parser), numbering).strip("\n")] = None
    except Exception:  # Whatever the zip and XML layers raise.
        raise source.unusable("the Word file is damaged. Open it and save it again as .docx.") from None
    if too_large:
        raise source.unusable(
            f"its XML is past the limit of {limits.MAX_RECORD_CHARACTERS:,} bytes. Split it."
        )
    if not (text := "\n\n".join(filter(None, texts))):
        raise source.unusable("the Word file has no text. If it holds scans, run OCR on them first.")
    yield build(source, {"id": source.id, "text": text})
