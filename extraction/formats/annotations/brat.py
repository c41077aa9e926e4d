"""brat standoff: a `.ann` file beside each `.txt`. Written as a zip."""

import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from types import SimpleNamespace
from typing import BinaryIO, cast

from extraction.formats.annotations.losses import count, kept_spans, plain_label
from extraction.formats.assembly import build
from extraction.formats.diskmap import DiskMap
from extraction.formats.jsontypes import Json
from extraction.formats.problems import FileProblem
from extraction.formats.source import BAD_BYTE, Source
from extraction.spans import Document, Span

_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)(?:\s(.*))?")
_NOTE = re.compile(r"#\S*\s+AnnotatorNotes (\S+)\s(.*)")
_UNFIT_FOR_A_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|]|^[.~]')
_LINE = re.compile(r"[^\r\n\v\f\x1c-\x1e\x85\u2028\u2029]+")


def _span(match: re.Match[str], text: str) -> Json:
    parts = [[int(edge) for edge in part.split()] for part in match[3].split(";")]
    quoted = match[4] if parts == sorted(parts) else None
    parts.sort()
    joined = parts[:1]
    for (_, before), (start, end) in pairwise([tuple(part) for part in parts]):
        gap = text[before:start]
        # brat has to cut a span at each line end. That is no gap in the span.
        if gap and not _LINE.search(gap):
            joined[-1][1] = end
        else:
            joined.append([start, end])
    return {"label": match[2], "parts": joined, "text": quoted}


def _document(annotations: Source, id: str, text: str) -> Document | FileProblem:
    spans: dict[str, Json] = {}
    lines: dict[str, int] = {}
    for number, line in enumerate(() if annotations.options.ignore_spans else annotations.lines(), 1):
        line = line.rstrip("\r\n")
        if BAD_BYTE in line:
            raise annotations.unusable(annotations.undecodable(), number)
        if match := _ENTITY.fullmatch(line):
            key = f"{match[1]} {number}" if match[1] in spans else match[1]
            spans[key], lines[key] = _span(match, text), number
        elif (note := _NOTE.fullmatch(line)) and note[1] in spans:
            spans[note[1]]["notes"] = note[2]
        elif line.strip() and line[0] in "REAMN#*":
            annotations.note("relations, events, attributes and normalisations were left out.", number)
        elif line.strip():
            raise annotations.unusable("expected an annotation such as T1<TAB>Label 0 5<TAB>text.", number)
    result = build(annotations, {"id": id, "text": text, "spans": list(spans.values())})
    if isinstance(result, Document):
        return result
    singly = (build(annotations, {"text": text, "spans": [spans[key]]}, lines[key]) for key in spans)
    return next((one for one in singly if isinstance(one, FileProblem)), result)


def read_pair(annotations: Source, text_file: Source) -> Iterator[Document | FileProblem]:
    text, id = text_file.text(), text_file.id[: -len(".txt")]
    result = _document(annotations, id, text)
    if text_file.head(3) == b"\xef\xbb\xbf":
        # brat counts a byte order mark as a character, unless an editor added it afterwards.
        marked = _document(annotations, id, "\ufeff" + text)
        result = marked if isinstance(marked, Document) and marked.spans else result
    yield from text_file.notices
    yield result


def read(source: Source) -> Iterator[Document | FileProblem]:
    raise source.unusable("brat needs each .ann file with its .txt. Give their folder, or a zip of it.")


def _entity(span: Span, number: int, text: str, losses: Counter[str]) -> str:
    parts = span.parts or ((span.start, span.end),)
    pieces = [line.span() for start, end in parts for line in _LINE.finditer(text, start, end)]
    if not pieces:
        losses["spans of only spaces left out"] += 1
        return ""
    count(losses, "spans trimmed of line ends", (pieces[0][0], pieces[-1][1]) != (span.start, span.end))
    places, quoted = ";".join(f"{a} {b}" for a, b in pieces), " ".join(text[a:b] for a, b in pieces)
    note = f"#{number}\tAnnotatorNotes T{number}\t{' '.join(span.notes.split())}\n" if span.notes else ""
    return f"T{number}\t{plain_label(span.label, losses)} {places}\t{quoted}\n{note}"


def _named(documents: Iterable[Document]) -> Iterator[tuple[str, Document]]:
    """Each with a name that any system takes for a file, and that no other has in any letter case."""
    with DiskMap() as taken:
        for position, document in enumerate(documents, 1):
            name = _UNFIT_FOR_A_NAME.sub("_", document.id or f"document-{position}")
            name = name.encode()[:200].decode(errors="ignore")
            while not taken.add(unicodedata.normalize("NFC", name.casefold())):
                name += f"-{position}"
            yield name, document


def files(documents: Iterable[Document], losses: Counter[str]) -> Iterator[tuple[str, bytes]]:
    """Each file's name, which holds no folder, and its content."""
    labels: set[str] = set()
    for name, document in _named(documents):
        count(losses, "ids changed to make file names", document.id not in (None, name))
        spans = kept_spans(document, losses, ("document ids", "notes"))
        labels.update(plain_label(span.label, Counter()) for span in spans)
        yield f"{name}.txt", document.text.encode()
        yield (
            f"{name}.ann",
            "".join(_entity(s, n, document.text, losses) for n, s in enumerate(spans, 1)).encode(),
        )
    sections = [
        "[entities]",
        *sorted(labels),
        "[relations]",
        "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>",
    ]
    yield "annotation.conf", "\n".join([*sections, "[events]", "[attributes]", ""]).encode()


def zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """Stream a zip. Every file is dated 1 January 1980, so equal files give equal bytes."""
    chunks: list[bytes] = []

    def keep(chunk: bytes) -> int:
        chunks.append(chunk)
        return len(chunk)

    with zipfile.ZipFile(cast(BinaryIO, SimpleNamespace(write=keep, flush=lambda: None)), "w") as archive:
        for name, content in files:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
            yield b"".join(chunks)
            chunks.clear()
    yield b"".join(chunks)


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    return zipped(files(documents, losses))
