"""CoNLL: a token a line. Reads IOB1, IOB2, BIOES and BILOU, and writes IOB2."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from extraction.formats import limits
from extraction.formats.annotations.losses import (
    count,
    kept_spans,
)
from extraction.formats.annotations.tokens import iob2, taggable
from extraction.formats.assembly import build
from extraction.formats.jsontypes import Json
from extraction.formats.problems import FileProblem
from extraction.formats.source import BAD_BYTE, Source
from extraction.spans import Document

_TAG = re.compile(r"O|[BIESLUM]-.+")
_COMMENT = re.compile(r"#\s*(newdoc(?: id)?|[\w.]+(?=\s*=))\s*=?\s*(.*)")
_CHUNK = re.compile(
    r"B-([A-Z]{1,4}P|[NVP]C|SBAR|PRT|INTJ|LST)"
)  # CoNLL-2003 has phrases before its entities.
_NUMERALS = ("CD", "NUM", "CARD", "Z")  # As parts of speech.
_HEADER = re.compile(r"(words?|tokens?)\s(.*\s)?(tags?|labels?|ner|ner_tags?)\s*", re.IGNORECASE)
_LABEL_STUDIO_START = ["-DOCSTART-", "-X-", "O"]  # Written once, before all of the tasks.


def _cells(line: str) -> list[str]:
    return [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else re.split(" +", line.strip(" "))


class _Row(NamedTuple):
    cells: list[str]
    tag: str
    tabbed: bool


def _row(line: str) -> _Row | None:
    cells = _cells(line.rstrip())
    if cells[1:3] == ["-X-", "_"] and len(cells) > 3:
        cells = [cells[0], " ".join(cells[3:])]
    for at in range(len(cells) - 1, 0, -1):
        if _TAG.fullmatch(cells[at]):
            return _Row(cells[:at], cells[at], "\t" in line)
    return None


def _comment(line: str) -> re.Match[str] | None:
    """A hashtag with its tag is a token."""
    match = _COMMENT.match(line)
    row = match and _row(line)
    return None if row and len(row.cells) == 1 and " " not in row.cells[0] else match


def _tokens(rows: list[_Row], source: Source, line: int) -> list[tuple[str, str]]:
    """A sentence's words and tags. One row cannot show whether it begins with a word or with its number."""
    numbered = (
        all(len(row.cells) > 1 and row.cells[0].isdecimal() for row in rows)
        and (rows[0].tabbed or rows[0].cells[0] in ("0", "1"))
        and not all(row.cells[1].upper() in _NUMERALS or _TAG.fullmatch(row.cells[1]) for row in rows)
    )
    others = (cell for row in rows for cell in row.cells[numbered + 1 :])
    if any(cell.startswith("B-") and cell[2:].isupper() and not _CHUNK.fullmatch(cell) for cell in others):
        source.note(
            "several columns hold tags, and only the last was read. For another, remove the last.", line
        )
    return [(row.cells[numbered], row.tag) for row in rows]


def recognises(sample: str) -> bool:
    lines = [line for line in sample.splitlines()[:200] if line.strip() and not line.startswith("#")]
    if lines and lines[0].startswith("-DOCSTART-"):
        return True
    rows = (_row(line) for line in lines if len(_cells(line)) <= 12)
    tagged = [
        row.tag
        for row in rows
        if row and " " not in row.cells[row.cells[0].isdecimal() and len(row.cells) > 1]
    ]
    plain = sum(tag == "O" or tag[0] in "BI" for tag in tagged)
    return len(tagged) > 1 and len(tagged) >= 0.8 * len(lines) and plain > 0


@dataclass
class _Draft:
    line: int
    id: str | None = None
    pieces: list[str] = field(default_factory=list)
    length: int = 0
    spans: list[Json] = field(default_factory=list)
    problem: FileProblem | None = None

    def add(self, tokens: list[tuple[str, str]], original: str) -> None:
        sentence, starts = _lay_out([word for word, _ in tokens], original)
        offset = self.length + bool(self.pieces)
        self.pieces.append(sentence)
        self.length = offset + len(sentence)
        open_label = None
        for (word, tag), start in zip(tokens, starts, strict=True):
            end = offset + start + len(word)
            if tag[0] in "IEML" and tag[2:] == open_label:
                self.spans[-1]["end"] = end
            elif tag != "O" and word:
                self.spans.append({"start": offset + start, "end": end, "label": tag[2:]})
            open_label = tag[2:] if tag[0] in "BIM" and word else None

    def finish(self, source: Source) -> Iterator[Document | FileProblem]:
        if self.problem:
            yield self.problem
        elif self.pieces:
            yield build(
                source, {"id": self.id, "text": "\n".join(self.pieces), "spans": self.spans}, self.line
            )


def _lay_out(words: list[str], original: str) -> tuple[str, list[int]]:
    """The sentence as its `# text` comment has it where the tokens fit that, or else joined by spaces."""
    starts: list[int] = []
    at = 0
    for word in words:
        if (found := original.find(word, at)) < 0:
            return _lay_out(words, " ".join(words))
        starts.append(found)
        at = found + len(word)
    return original, starts


def read(source: Source) -> Iterator[Document | FileProblem]:
    draft, grouped = _Draft(1), False  # Without document marks, each sentence is a document.
    rows: list[_Row] = []
    original, size = "", 0
    for number, line in enumerate(_then_blank(source.lines()), 1):
        line = line.lstrip("\ufeff").rstrip("\r\n")
        comment = None if rows else _comment(line)
        starts = line.startswith("-DOCSTART-") or bool(comment and comment[1].startswith("newdoc"))
        if starts or not line.strip():
            if rows:
                draft.add(_tokens(rows, source, number - len(rows)), original)
            rows, original = [], ""
            if starts or not grouped:
                yield from draft.finish(source)
                draft, size = _Draft(number if starts else number + 1), 0
            if starts:
                grouped, draft.id = line.split() != _LABEL_STUDIO_START, comment[2] if comment else None
        elif BAD_BYTE in line:
            draft.problem = draft.problem or source.problem(number, source.undecodable())
        elif comment:
            original = comment[2] if comment[1] == "text" else original
            draft.id = comment[2] if comment[1] == "sent_id" and not grouped else draft.id
        elif row := _row(line):
            if (size := size + max(1, len(row.cells[0]))) > limits.MAX_DOCUMENT_CHARACTERS:
                message = f"the document is past the limit of {limits.MAX_DOCUMENT_CHARACTERS:,} characters."
                draft.problem = draft.problem or source.problem(number, message)
            else:
                rows.append(row)
        elif not line.startswith("#") and not (number == 1 and _HEADER.fullmatch(line)):
            message = "expected a token and a tag such as O or B-PER. The line's document was left out."
            draft.problem = draft.problem or source.problem(number, message)
    yield from draft.finish(source)


def _then_blank(lines: Iterable[str]) -> Iterator[str]:
    yield from lines
    yield ""


def _rows(document: Document, losses: Counter[str]) -> Iterator[str]:
    from extraction.text.sentences import split_sentences

    text = document.text
    spans = kept_spans(document, losses, ("marks of documents read in full",))
    tokens, tags = iob2(text, spans, losses)
    breaks = {sentence.start for sentence in split_sentences(text)}
    written: list[str] = []
    for (start, end), tag in zip(tokens, tags, strict=True):
        word = "".join(text[start:end].split())
        new_sentence = bool(written) and start in breaks and tag[0] != "I"
        written.append(("\n" if new_sentence else " " * bool(written)) + word)
        yield "\n" * new_sentence + f"{word} {tag}\n"
    count(losses, "documents whose spacing, and so offsets, changed", "".join(written) != text)


def write(documents: Iterable[Document], losses: Counter[str]) -> Iterator[bytes]:
    for document in taggable(documents, losses):
        yield f"-DOCSTART- -X- O O\n\n{''.join(_rows(document, losses))}\n".encode()
