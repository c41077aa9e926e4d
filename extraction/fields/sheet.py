"""The sheet: a row for each document, a cell for each field, and line items under their document."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from extraction.labels import BOOLEAN
from extraction.spans import Document, FieldValue, Span, Status, page_at
from extraction.values.figures import decimal_of

SEVERAL = " | "
UNKNOWN = "?"  # In a file, it stands for a value that waits for review, or follows one in brackets.


@dataclass(frozen=True, slots=True)
class Entry:
    """One value of a cell, and where it came from."""

    value: str
    typed: bool = False  # It was read as a date, an amount or the like, and is not just its text.
    quote: str = ""
    page: int | None = None
    status: str = ""
    confidence: float | None = None
    reviewer: str = ""
    link: str = ""
    is_number: bool = False  # Its field holds numbers. The digits of a code or a card are not one.
    answer: int | None = None  # Its number on a server.


Cells = Mapping[str, list[Entry]]


@dataclass(frozen=True, slots=True)
class SheetRow:
    id: str
    cells: Cells
    tables: Mapping[str, list[Cells]] = field(default_factory=dict)  # By the label that heads each.


def written(entries: Iterable[Entry]) -> str:
    return SEVERAL.join(dict.fromkeys(entry.value for entry in entries if entry.value))


def marked(entries: Sequence[Entry], *, waiting: bool) -> str:
    """As `written`, with a mark for each value that waits. With `waiting`, that value is given too."""
    words = []
    for entry in entries:
        if entry.status != Status.NEEDS_REVIEW:
            words.append(entry.value)
        else:
            words.append(f"{entry.value} ({UNKNOWN})" if waiting and entry.value else UNKNOWN)
    return SEVERAL.join(dict.fromkeys(filter(None, words)))


def is_plain_number(cell: str, entries: Sequence[Entry]) -> bool:
    return any(entry.is_number for entry in entries) and decimal_of(cell) is not None


def is_unchecked(cell: str) -> bool:
    """Whether a table's cell has that mark, and so says nothing."""
    return any(word.strip() == UNKNOWN or word.strip().endswith(f"({UNKNOWN})") for word in cell.split("|"))


def row_of(document: Document) -> SheetRow:
    """A document with no fields has a cell for each of its labels."""
    standing = [span for span in document.spans or () if span.status is not Status.REJECTED]
    spans = {span.id: span for span in standing if span.id}

    def entry(span: Span | None, value: FieldValue | None = None) -> Entry:
        said = value or FieldValue((span.value or span.text) if span else "")
        if span is None:
            return Entry(said.value, status=said.status or "", confidence=said.confidence)
        page = page_at(document.pages, span.start) if document.pages else None
        confidence = span.confidence if said.confidence is None else said.confidence
        return Entry(
            said.value, span.value == said.value, span.text, page, said.status or span.status, confidence
        )

    cells: dict[str, list[Entry]] = {}
    for name, values in (document.fields or {}).items():
        cells[name] = [entry(spans.get(v.span or ""), v) for v in values if v.status is not Status.REJECTED]
    for span in standing if document.fields is None else ():
        cells.setdefault(span.label, []).append(entry(span))
    links = (link for link in document.relations or () if link.status is not Status.REJECTED)
    pairs = ((spans[x.source], spans[x.target]) for x in links if {x.source, x.target} <= spans.keys())
    items: dict[Span, dict[str, list[Entry]]] = {}
    for head, target in sorted(pairs, key=lambda pair: (pair[0].start, pair[1].start)):
        item = items.setdefault(head, {head.label: [entry(head)]})
        item.setdefault(column_of(head.label, target.label), []).append(entry(target))
    for span in (span for span in standing if span.attributes):
        item = items.setdefault(span, {span.label: [entry(span)]})
        for name, value in span.attributes.items():
            item[name] = [Entry(attribute_in_words(value), status=span.status)]
    tables: dict[str, list[Cells]] = {}
    for head, item in items.items():
        tables.setdefault(head.label, []).append(item)
    return SheetRow(document.id or "", cells, tables)


def column_of(head: str, target: str) -> str:
    return f"linked {target}" if head == target else target


def yes_or_no(value_type: str, value: str) -> str:
    """A cell's value, with a word in place of the `true` or `false` of a yes or no."""
    return {"true": "yes", "false": "no"}.get(value, value) if value_type == BOOLEAN else value


def attribute_in_words(value: bool | str) -> str:
    return value if isinstance(value, str) else "yes" if value else "no"
