"""brat standoff: a `.ann` file beside each `.txt`. Written as a zip."""

import re
import unicodedata
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from types import SimpleNamespace
from typing import BinaryIO, cast

from extraction.formats.annotations.losses import count, kept_links, kept_spans, plain_label
from extraction.formats.assembly import build
from extraction.formats.diskmap import DiskMap
from extraction.formats.jsontypes import Json
from extraction.formats.problems import FileProblem
from extraction.formats.references import with_links
from extraction.formats.source import BAD_BYTE, Source
from extraction.spans import Document, Span

_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)(?:\s(.*))?")
_NOTE = re.compile(r"#\S*\s+AnnotatorNotes (\S+)\s(.*)")
_RELATION = re.compile(r"R\S*\s+(\S+) [^\s:]+:(\S+) [^\s:]+:(\S+)(?:\s.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?: T\S*)+)\s*")
_EVENT = re.compile(r"(E\S*)\s+\S+:(\S+)((?: +[^\s:]+:\S+)*)\s*")
_ATTRIBUTE = re.compile(r"[AMN]\S*\s+(\S+) (\S+)(?: ([^\t]*\S))?(?:\s*\t.*| *)")  # N gives a code.
_UNFIT_FOR_A_TYPE = re.compile(r"[^a-zA-Z0-9_-]")  # brat rewrites these in its configuration.
_HOLDS = ("document ids", "notes", "links", "attributes")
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


def _read_references(lines: list[tuple[int, str]], spans: dict[str, Json], source: Source) -> list[Json]:
    """Gives the links, and sets the spans' attributes. An event is its trigger, linked to each argument."""
    triggers = {event[1]: event[2] for _, line in lines if (event := _EVENT.fullmatch(line))}
    links: list[tuple[str, str, str]] = []
    for number, line in lines:
        if found := _RELATION.fullmatch(line):
            links.append((found[2], found[3], found[1]))
        elif found := _EQUIVALENCE.fullmatch(line):
            links += [(one, other, found[1]) for one, other in pairwise(found[2].split())]
        elif found := _EVENT.fullmatch(line):
            arguments = (argument.split(":", 1) for argument in found[3].split())
            # A repeated role is numbered: Theme, Theme2.
            links += [(found[2], target, role.rstrip("0123456789") or role) for role, target in arguments]
        elif (found := _ATTRIBUTE.fullmatch(line)) and (span := spans.get(triggers.get(found[2], found[2]))):
            span.setdefault("attributes", {})[found[1]] = found[3] or True
        else:
            source.note("notes and attributes that are not about a span were left out.", number)
    return [
        {"from": triggers.get(one, one), "to": triggers.get(other, other), "label": label}
        for one, other, label in links
    ]


def _document(annotations: Source, id: str, text: str) -> Document | FileProblem:
    spans: dict[str, Json] = {}
    lines: dict[str, int] = {}
    others: list[tuple[int, str]] = []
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
            others.append((number, line))
        elif line.strip():
            raise annotations.unusable("expected an annotation such as T1<TAB>Label 0 5<TAB>text.", number)
    links = _read_references(others, spans, annotations)
    marked = [span | {"id": key} for key, span in spans.items()]
    record = with_links(marked, links, lambda message: annotations.note(message, None))
    result = build(annotations, {"id": id, "text": text} | record)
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


def _type(name: str, losses: Counter[str]) -> str:
    plain = plain_label(name, losses)
    if _UNFIT_FOR_A_TYPE.search(plain):
        losses["names that brat will not keep as they are (it takes a-z, A-Z, 0-9, _ and -)"] += 1
    return plain


def _entity(span: Span, number: int, text: str, losses: Counter[str]) -> str:
    parts = span.parts or ((span.start, span.end),)
    pieces = [line.span() for start, end in parts for line in _LINE.finditer(text, start, end)]
    if not pieces:
        losses["spans of only spaces left out"] += 1
        return ""
    count(losses, "spans trimmed of line ends", (pieces[0][0], pieces[-1][1]) != (span.start, span.end))
    places, quoted = ";".join(f"{a} {b}" for a, b in pieces), " ".join(text[a:b] for a, b in pieces)
    note = f"#{number}\tAnnotatorNotes T{number}\t{' '.join(span.notes.split())}\n" if span.notes else ""
    return f"T{number}\t{_type(span.label, losses)} {places}\t{quoted}\n{note}"


def _named(documents: Iterable[Document]) -> Iterator[tuple[str, Document]]:
    """Each with a name that any system takes for a file, and that no other has in any letter case."""
    with DiskMap() as taken:
        for position, document in enumerate(documents, 1):
            name = _UNFIT_FOR_A_NAME.sub("_", document.id or f"document-{position}")
            name = name.encode()[:200].decode(errors="ignore")
            while not taken.add(unicodedata.normalize("NFC", name.casefold())):
                name += f"-{position}"
            yield name, document


class _Corpus:
    """Writes each document's annotations, and remembers the names that the configuration must list."""

    def __init__(self, losses: Counter[str]) -> None:
        self.losses = losses
        self.labels: set[str] = set()
        self.relations: set[str] = set()
        self.attributes: dict[str, set[str]] = defaultdict(set)  # With their values. A mark has none.

    def annotations(self, document: Document) -> Iterator[str]:
        written: dict[int, Span] = {}
        for number, span in enumerate(kept_spans(document, self.losses, _HOLDS), 1):
            self.labels.add(plain_label(span.label, Counter()))
            if entity := _entity(span, number, document.text, self.losses):
                written[number] = span
                yield entity
        numbers = {span.id: number for number, span in written.items()}
        for number, link in enumerate(kept_links(document, list(written.values()), self.losses), 1):
            self.relations.add(kind := _type(link.label, self.losses))
            yield f"R{number}\t{kind} Arg1:T{numbers[link.source]} Arg2:T{numbers[link.target]}\n"
        marks = (mark for number, span in written.items() for mark in self._marks(span, number))
        yield from (f"A{number}\t{mark}\n" for number, mark in enumerate(marks, 1))

    def configuration(self) -> str:
        overlap = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
        relations = [f"{kind}\tArg1:<ENTITY>, Arg2:<ENTITY>" for kind in sorted(self.relations)]
        attributes = [
            f"{name}\tArg:<ENTITY>" + (f", Value:{'|'.join(sorted(values))}" if values else "")
            for name, values in sorted(self.attributes.items())
        ]
        lines = ["[entities]", *sorted(self.labels), "[relations]", overlap, *relations]
        return "\n".join([*lines, "[events]", "[attributes]", *attributes, ""])

    def _marks(self, span: Span, number: int) -> Iterator[str]:
        for name, value in span.attributes.items():
            if value is False:  # brat says no by leaving the mark off.
                self.losses["attributes that say no left out"] += 1
                continue
            name = _type(name, self.losses)
            values = [] if value is True else ["_".join(value.split())]
            count(self.losses, "attributes' values written with _ for a space", values not in ([], [value]))
            self.attributes[name].update(values)
            yield " ".join([name, f"T{number}", *values])


def files(documents: Iterable[Document], losses: Counter[str]) -> Iterator[tuple[str, bytes]]:
    """Each file's name, which holds no folder, and its content."""
    corpus = _Corpus(losses)
    for name, document in _named(documents):
        count(losses, "ids changed to make file names", document.id not in (None, name))
        yield f"{name}.txt", document.text.encode()
        yield f"{name}.ann", "".join(corpus.annotations(document)).encode()
    yield "annotation.conf", corpus.configuration().encode()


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
