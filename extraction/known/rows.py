"""Reading a table's rows by a matching."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from extraction.errors import InputError
from extraction.known import cells
from extraction.known.cells import Judge, Style
from extraction.known.matching import Matching
from extraction.known.table import Table, text_of
from extraction.labels import Label

Values = tuple[str, ...]  # With none, the document has none.
_LONGEST_CELL = 32_767  # As in Excel.
_OVERFULL = "It has more cells than the header. Put quotes around a value that has the separator in it."


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a row or a cell was left out. The cause may quote it."""

    line: int
    column: str  # Empty for a whole row.
    text: str
    cause: str
    kind: str  # "row", "rival", "no_id", "no_value", "unread" or "ambiguous".


@dataclass(slots=True)
class Row:
    line: int  # Its first.
    values: dict[str, Values] = field(default_factory=dict)  # By field. One that is absent is not known.


@dataclass(slots=True)
class Rows:
    by_id: dict[str, Row] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


_KINDS = {cells.NoValueError: "no_value", cells.UnreadError: "unread", cells.AmbiguousError: "ambiguous"}


class RowReader:
    def __init__(
        self,
        table: Table,
        matching: Matching,
        fields: Sequence[Label],
        judge: Judge | None = None,
        *,
        keep_unread: bool = False,
    ) -> None:
        """With `keep_unread`, words that are no value of their field's type are still given, as they are."""
        self._table, self._matching, self._judge, self._keep_unread = table, matching, judge, keep_unread
        by_name = {own.name: own for own in fields}
        self.fields = {name: by_name[own] for name, own in matching.columns.items() if own}  # By column.
        self._styles = self._column_styles()

    def _column_styles(self) -> dict[str, Style]:
        """A column's own cells show how it is written. Where they do not, those of its kind may."""
        table, matching = self._table, self._matching
        dates = [name for name, own in self.fields.items() if own.value_type == "date"]
        figures = [name for name, own in self.fields.items() if own.value_type in cells.FIGURE_TYPES]
        order = cells.date_order_shown(chain.from_iterable(map(table.filled, dates)))
        mark = cells.decimal_mark_shown(chain.from_iterable(map(table.filled, figures)))
        if not mark and table.sheet.separator == ",":  # Excel uses another where the comma is for decimals.
            mark = "."
        styles = dict.fromkeys(self.fields, Style())
        for name in dates:
            own_order = matching.date_order or cells.date_order_shown(table.filled(name)) or order
            styles[name] = Style(own_order, from_1904=table.sheet.from_1904)
        for name in figures:
            own_mark = matching.decimal_mark or cells.decimal_mark_shown(table.filled(name)) or mark
            styles[name] = Style(decimal_mark=own_mark)
        return styles

    def cell(self, line: int, column: str) -> Values | None:
        """None if it says nothing. Raises InputError if it cannot be read."""
        label, content = self.fields[column], self._table.cell(line, column)
        if len(content.text) > _LONGEST_CELL:
            raise cells.NoValueError(f"It has more than the limit of {_LONGEST_CELL:,} characters.")
        of_currency = self._matching.currencies.get(label.name)
        currency = text_of(self._table.cell(line, of_currency)) if of_currency else ""
        values = cells.values_in(content, label, self._styles[column], currency, self._judge)
        return None if not content.text and self._matching.empty == "unknown" else values

    def read(self) -> Rows:
        """Several rows may be about one document, and several columns may hold one field."""
        found = Rows(problems=[Problem(line, "", "", _OVERFULL, "row") for line in self._table.overfull])
        spoiled: set[tuple[str, str]] = set()  # An id and a field, of which not all values are known.
        for line in self._table.rows:
            if not (id := self._id(line, found.problems)):
                continue
            row = found.by_id.setdefault(id, Row(line))
            for column, label in self.fields.items():
                values = self._values(line, column, found.problems)
                earlier = row.values.get(label.name, ())
                if values is None:
                    if self._table.cell(line, column).text or self._table.cell(line, column).fault:
                        spoiled.add((id, label.name))
                elif label.field == "one" and earlier and values and values != earlier:
                    cause = f"Row {row.line} gives this document another value, and the field holds one."
                    found.problems.append(self._problem(line, column, cause, "rival"))
                    spoiled.add((id, label.name))
                else:
                    row.values[label.name] = tuple(dict.fromkeys((*earlier, *values)))
        for id, name in spoiled:
            found.by_id[id].values.pop(name, None)
        found.problems.sort(key=lambda problem: problem.line)
        return found

    def _id(self, line: int, problems: list[Problem]) -> str:
        if (column := self._matching.id_column) is None:
            return ""
        content = self._table.cell(line, column)
        try:
            cells.check_has_value(content)
        except cells.NoValueError as error:
            problems.append(self._problem(line, column, str(error), "no_id"))
            return ""
        if not text_of(content) and any(self._table.cell(line, name).text for name in self.fields):
            problems.append(self._problem(line, column, "The row names no document.", "no_id"))
        return text_of(content)

    def _values(self, line: int, column: str, problems: list[Problem]) -> Values | None:
        try:
            return self.cell(line, column)
        except InputError as error:
            problems.append(self._problem(line, column, str(error), _KINDS.get(type(error), "unread")))
            if self._keep_unread and isinstance(error, cells.UnreadError):
                return cells.words_in(self._table.cell(line, column), self.fields[column])
            return None

    def _problem(self, line: int, column: str, cause: str, kind: str) -> Problem:
        return Problem(line, column, self._table.cell(line, column).text[:200], cause, kind)
