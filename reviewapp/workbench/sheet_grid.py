"""The sheet as its page draws it: one line for each document, or for each row of one of their tables."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from extraction.fields.sheet import SEVERAL, Cells, Entry, SheetRow
from extraction.labels import INTEGER, NUMBER, TABLE
from extraction.values.figures import decimal_of
from extraction.values.wording import decimals_of
from reviewapp.documents.models import Document
from reviewapp.exports.contents import finished_documents
from reviewapp.exports.sheet.rows import IMPORTED, Sheet
from reviewapp.exports.sheet.selection import NUMERIC, failed_checks
from reviewapp.review.models import RECORDS, Answer
from reviewapp.review.record_checks import kept_with_a_reason

_LONGEST = 300  # Characters of a cell's words, or of its quote.
_FAILS, _WAITS, _UNCHECKED, _ACCEPTED, _VERIFIED = "fails", "waits", "unchecked", "accepted", "verified"
_STATES_IN_WORDS = {
    _FAILS: "Fails a check",
    _WAITS: "Waiting for review",
    _UNCHECKED: "Nothing found, and not checked",
    _ACCEPTED: "Accepted automatically",
    _VERIFIED: "Verified",
}


@dataclass(frozen=True, slots=True)
class Head:
    title: str
    is_number: bool  # It is aligned to the right.
    decimals: int = 0  # The most that any plain number below it has, and that all are then shown with.
    is_table: bool = False  # Its cells count a table's rows.


@dataclass(frozen=True, slots=True)
class Cell:
    words: str
    state: str
    note: str  # Its state in words, and where it came from.
    link: str
    is_number: bool = False
    currency: str = ""
    entries: Sequence[Entry] = ()


@dataclass(frozen=True, slots=True)
class Line:
    name: str
    link: str
    is_finished: bool
    cells: list[Cell]


class Grid:
    def __init__(self, sheet: Sheet, ids: Sequence[int], table: str = "") -> None:
        self._sheet, self._table, self._rows = sheet, table, sheet.rows(ids)
        self._root = f"/projects/{sheet.project.slug}"
        self._can_review = sheet.project.can_decide and sheet.project.has_fields
        self._finished = set(
            finished_documents(sheet.project).filter(id__among=ids).values_list("id", flat=True)
        )
        self._failures: dict[tuple[int, str], list[str]] = defaultdict(list)
        for issue in failed_checks().filter(document__among=ids).order_by("id"):
            for name in issue.about["cells"]:
                self._failures[issue.document_id, name].append(issue.message)
        self._kept: dict[tuple[int, str], list[str]] = defaultdict(list)
        for id, kept in kept_with_a_reason(sheet.project, Document.objects.filter(id__among=ids)).items():
            for failure in kept:
                for name in failure.cells:
                    self._kept[id, name].append(failure.message)
        # The cell of a table itself says that no row is missing.
        own_cells = Answer.objects.filter(
            document__among=ids,
            label__in=[name for name in sheet.tables if sheet.type_of(name) == TABLE],
            status__in=(Answer.Status.NEEDS_REVIEW, *RECORDS),
        )
        self._own_cells = {
            (own.document_id, own.label): Entry("", status=own.status, answer=own.id) for own in own_cells
        }
        labels = sheet.tables[table] if table else {name: name for name in sheet.columns}
        self.heads = [self._head(title, label) for title, label in labels.items()]
        if not table:
            self.heads += [Head(name, is_number=False, is_table=True) for name in sheet.tables]

    def lines(self) -> list[Line]:
        return [
            Line(row.id, self._link(id), id in self._finished, [self._cell(id, cells, x) for x in self.heads])
            for id, row in self._rows.items()
            for cells in self._shown_of(row)
        ]

    def _shown_of(self, row: SheetRow) -> list[Cells]:
        return row.tables.get(self._table, []) if self._table else [row.cells]

    def _head(self, title: str, label: str) -> Head:
        value_type, decimals = self._sheet.type_of(label), 0
        if value_type in (NUMBER, INTEGER):
            lines = (cells for row in self._rows.values() for cells in self._shown_of(row))
            numbers = (entry for cells in lines for entry in cells.get(title, ()) if entry.is_number)
            decimals = max((decimals_of(entry.value, entry.quote) for entry in numbers), default=0)
        return Head(title, value_type in (*NUMERIC, "date"), decimals)

    def _cell(self, id: int, cells: Cells, head: Head) -> Cell:
        if head.is_table:
            return self._count_of_rows(id, head.title)
        entries = cells.get(head.title, [])
        filled = [entry for entry in entries if entry.value]
        if not any(entry.status for entry in entries):  # Nothing is linked, or it is an outer row's number.
            return Cell(SEVERAL.join(entry.value for entry in filled), "", "", self._link(id))
        failures = self._failures.get((id, entries[0].cell), [])
        state, currency = _FAILS if failures else _state_of(entries), ""
        words = SEVERAL.join(dict.fromkeys(_words(entry, head.decimals) for entry in filled))
        if len(filled) == 1 and filled[0].amount:
            words, _, currency = words.rpartition(" ")
        note = " ".join([f"{_STATES_IN_WORDS[state]}{_by_whom(entries, state)}.", *failures, _source(filled)])
        shown = _cut(words) if filled else {_VERIFIED: "None", _UNCHECKED: "–"}.get(state, "Nothing found")
        link = self._link(id, entries[0].cell, entries[0].link)
        cell = Cell(
            shown,
            state if filled else f"{state} blank",
            note.strip(),
            link,
            head.is_number,
            currency,
            entries,
        )
        return self._marked_if_kept(cell, id, [entries[0].cell])

    def _count_of_rows(self, id: int, table: str) -> Cell:
        """It has the state of the least settled of their cells."""
        items = self._rows[id].tables.get(table, [])
        entries = [entry for item in items for own in item.values() for entry in own if entry.status]
        names = dict.fromkeys([table, *(entry.cell for entry in entries)])
        failures = list(dict.fromkeys(said for name in names for said in self._failures.get((id, name), ())))
        own = self._own_cells.get((id, table))
        state = _FAILS if failures else _state_of([*entries, own] if own else entries)
        words = (
            f"{len(items):,} row{'s' * (len(items) != 1)}"
            if items
            else "–"
            if state == _UNCHECKED
            else "No rows"
        )
        note = " ".join([f"{_STATES_IN_WORDS[state]}.", *failures[:3]])
        first = next((entry for entry in entries if entry.waits), entries[0] if entries else Entry(""))
        link = self._link(id, first.cell or (table if own else ""), first.link)
        return self._marked_if_kept(Cell(words, state if items else f"{state} blank", note, link), id, names)

    def _marked_if_kept(self, cell: Cell, id: int, names: Iterable[str]) -> Cell:
        """A reason lets values that fail a check stand, and whoever reads the sheet should know of it."""
        failures = list(dict.fromkeys(said for name in names for said in self._kept.get((id, name), ())))
        if not failures:
            return cell
        note = " ".join([cell.note, "Kept with a reason, although a check fails:", *failures[:3]])
        return replace(cell, state=f"{cell.state} kept", note=note)

    def _link(self, id: int, cell: str = "", in_the_text: str = "") -> str:
        """A cell opens in its record. A linked span, or any for someone who cannot decide, in its text."""
        if self._can_review and (cell or not in_the_text):
            return f"{self._root}/review/?{urlencode({'document': id} | ({'field': cell} if cell else {}))}"
        return in_the_text or f"{self._root}/documents/{id}/"


def _state_of(entries: Sequence[Entry]) -> str:
    """A field that has no cell yet waits for nobody."""
    if any(entry.waits and entry.answer for entry in entries):
        return _WAITS
    if entries and all(entry.status == Answer.Status.VERIFIED for entry in entries):
        return _VERIFIED
    return _ACCEPTED if any(entry.value for entry in entries) else _UNCHECKED


def _words(entry: Entry, decimals: int) -> str:
    """Whole numbers have no mark for thousands, since they may be years or codes."""
    if amount := entry.amount:
        return f"{amount.number:,.{amount.decimals}f} {amount.currency}"
    number = decimal_of(entry.value) if entry.is_number and decimals else None
    return entry.words if number is None else f"{number:,.{decimals}f}"


def _by_whom(entries: Sequence[Entry], state: str) -> str:
    people = list(dict.fromkeys(entry.reviewer for entry in entries if entry.reviewer))
    if state != _VERIFIED or not people:
        return ""
    return ", as imported" if people == [IMPORTED] else f" by {', '.join(people)}"


def _source(entries: Sequence[Entry]) -> str:
    if not (quoted := next((entry for entry in entries if entry.quote), None)):
        return ""
    return f"From “{_cut(quoted.quote)}”{f' on page {quoted.page}' if quoted.page else ''}."


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
