"""The sheet: a row for each document, a cell for each field, and line items under their document."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from extraction.labels import BOOLEAN
from extraction.records.rows import renumbered, rows_among
from extraction.spans import Document, FieldValue, Span, Status, page_at
from extraction.values.wording import Amount, amount_of, in_words

SEVERAL = " | "
UNKNOWN = "?"  # In a file, it stands for a value that waits for review, or follows one in brackets.
_OWN_TITLES = ("id", "_sources", "_tables")  # What a file has beside the fields.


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
    cell: str = ""  # Its name in the record, such as `lines[2].amount`. A linked span has none.

    @property
    def words(self) -> str:
        return in_words(self.value) if self.typed else self.value

    @property
    def amount(self) -> Amount | None:
        return amount_of(self.value) if self.typed else None

    @property
    def waits(self) -> bool:
        return self.status == Status.NEEDS_REVIEW


Cells = Mapping[str, list[Entry]]


@dataclass(frozen=True, slots=True)
class SheetRow:
    id: str
    cells: Cells
    tables: Mapping[str, list[Cells]] = field(default_factory=dict)  # By the label that heads each.


class Column(NamedTuple):
    """A field's place in a file."""

    name: str
    has_currency: bool  # Its amounts are bare numbers, and the next column has their currency.

    @property
    def titles(self) -> list[str]:
        return [title_of(self.name), f"{self.name} currency"] if self.has_currency else [title_of(self.name)]

    def currency_of(self, entries: Iterable[Entry]) -> str:
        """For the next column. Amounts that differ in it keep their own."""
        amounts = [entry.amount for entry in entries if entry.value] if self.has_currency else []
        codes = {amount.currency if amount else "" for amount in amounts}
        return codes.pop() if len(codes) == 1 else ""


def columns_of(names: Sequence[str], amounts: Collection[str]) -> list[Column]:
    """A field that has the title of a column for the currency keeps it."""
    taken = set(names)
    return [Column(name, name in amounts and f"{name} currency" not in taken) for name in names]


def amounts_among(rows: Iterable[Cells]) -> set[str]:
    """The columns that hold an amount."""
    return {name for row in rows for name, entries in row.items() if any(entry.amount for entry in entries)}


def title_of(name: str) -> str:
    return f"{name} (field)" if name in _OWN_TITLES else name


def with_tables_spread(row: SheetRow) -> SheetRow:
    """Each cell of the record's tables beside the others, under a name such as `lines[2].amount`.

    Rows are numbered by their places, as the record has them.
    """
    cells, linked = dict[str, list[Entry]](), {}
    for table, items in row.tables.items():
        named = {own[0].cell: own for item in items for own in item.values() if own[0].cell}
        cells |= named
        if not named:
            linked[table] = items
    return SheetRow(row.id, {**row.cells, **renumbered(cells, rows_among(cells))}, linked)


def written(entries: Iterable[Entry]) -> str:
    """For a program: each value in its own form."""
    return SEVERAL.join(dict.fromkeys(entry.value for entry in entries if entry.value))


def withheld(entries: Iterable[Entry]) -> list[Entry]:
    """Without the values that wait for review. Their marks stay."""
    return [replace(entry, value="") if entry.waits else entry for entry in entries]


def marked(entries: Iterable[Entry], *, with_currency: bool = True) -> str:
    """For a person: each value in words, with a mark if it waits for review."""
    said = []
    for entry in entries:
        words = entry.words
        if amount := entry.amount:
            words = f"{amount.figure} {amount.currency}" if with_currency else amount.figure
        if entry.waits:
            words = f"{words} ({UNKNOWN})" if words else UNKNOWN
        said.append(words)
    return SEVERAL.join(dict.fromkeys(filter(None, said)))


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


def value_in_words(value_type: str, value: str) -> str:
    """A stored value of that type, as the sheet shows it."""
    if value_type == "money" and (amount := amount_of(value)):
        return f"{amount.number:,.{amount.decimals}f} {amount.currency}"
    return in_words(value) if value_type in ("date", "duration") else yes_or_no(value_type, value)
