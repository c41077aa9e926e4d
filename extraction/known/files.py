"""A table for a command. Nobody sees a preview there, so columns are matched only by their titles."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.formats.inputs import read_worksheets
from extraction.known import guessing, names
from extraction.known.cells import DateOrder
from extraction.known.matching import Matching
from extraction.known.rows import Problem, Row, RowReader
from extraction.labels import Conventions, Label
from extraction.spans import Document, FieldValue

_MOST_TOLD = 5


class KnownTable:
    def __init__(
        self,
        file: BinaryIO,
        name: str,
        fields: Sequence[Label] = (),
        *,
        encoding: str | None = None,
        tell: Callable[[str], object] = lambda message: None,
    ) -> None:
        """From CSV, TSV or XLSX. `fields` help to find the worksheet and the header. Raises InputError."""
        self.name, self._tell = name, tell
        sheets, notices = read_worksheets(file, name, encoding)
        for notice in notices:
            tell(str(notice))
        try:
            self._table, self._matching = guessing.find_table(sheets, Matching(), fields)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if self._matching.id_column is None:
            raise InputError(
                f'{name} has no "id" column (found: {", ".join(list(self._table.columns)[:20])}). '
                f"Give that title to the column with the documents' ids or file names."
            )

    def columns_of(self, fields: Sequence[Label]) -> dict[str, str]:
        """By the name of each of these fields that has one."""
        matched = guessing.match_titles(self._table, self._matching, fields)
        return {field: column for column, field in matched.columns.items() if field}

    def other_columns(self, fields: Sequence[Label] = ()) -> list[str]:
        """Those with a title and a value that hold neither the ids nor anything of these fields."""
        matched = guessing.match_titles(self._table, self._matching, fields)
        used = {matched.id_column, *matched.columns, *matched.currencies.values()}
        titled = (name for name, column in self._table.columns.items() if column.title)
        return [name for name in titled if name not in used and any(self._table.filled(name))]

    def require(self, fields: Sequence[Label]) -> None:
        columns = self.columns_of(fields)
        if lacking := [field.name for field in fields if field.name not in columns]:
            raise InputError(
                f"{self.name} has no column {', '.join(lacking)}. It has: {', '.join(self.other_columns())}."
            )

    def rows(self, fields: Sequence[Label], date_order: DateOrder = "") -> dict[str, Row]:
        """By id. Raises InputError for a row that cannot be read, or a value that can be read in two ways."""
        matching = guessing.match_titles(self._table, replace(self._matching, date_order=date_order), fields)
        return self._read(matching, fields, refused=("row", "rival", "ambiguous"))

    def onto(
        self, documents: Sequence[Document], fields: Sequence[Label], conventions: Conventions
    ) -> Iterator[Document]:
        """Each document, with its row as its fields if it has one. It settles what the row leaves open."""
        self.require(fields)
        texts = {document.id: document.text for document in documents if document.id}
        evidence = guessing.Documents(texts, lambda id: Mentions(texts[id], conventions))
        matching = guessing.match_titles(self._table, self._matching, fields)
        matching = guessing.with_date_order(self._table, matching, fields, evidence, conventions.date_order)
        rows = self._read(matching, fields, refused=("row", "rival"))
        matched = names.match(rows, texts)
        if not matched:
            raise InputError(
                f"No id in {self.name} is that of a document. Its first is {next(iter(rows), '')!r}, "
                f"and the first document's is {next(iter(texts), '')!r}."
            )
        if strangers := sorted(rows.keys() - matched.values(), key=lambda id: rows[id].line):
            self._tell(
                f"Rows with no document, which were left out: {len(strangers):,}, such as {strangers[0]!r}."
            )
        if rowless := [document.id for document in documents if document.id not in matched]:
            self._tell(
                f"Documents with no row, which teach no field: {len(rowless):,}, such as {rowless[0]!r}."
            )
        for document in documents:
            if document.id in matched and (known := fields_of(rows[matched[document.id]])):
                document = replace(document, fields={**(document.fields or {}), **known})
            yield document

    def _read(self, matching: Matching, fields: Sequence[Label], refused: Sequence[str]) -> dict[str, Row]:
        found = RowReader(self._table, matching, fields, keep_unread=True).read()
        if problem := next((problem for problem in found.problems if problem.kind in refused), None):
            remedy = " Give --date-order or, for a number, write it so that it is clear."
            raise InputError(self._said(problem) + remedy * (problem.kind == "ambiguous"))
        left_out = [problem for problem in found.problems if problem.kind in ("no_id", "no_value")]
        for problem in left_out[:_MOST_TOLD]:
            self._tell(f"{self._said(problem)} It was left out.")
        if len(left_out) > _MOST_TOLD:
            self._tell(f"{self.name}: {len(left_out) - _MOST_TOLD:,} more cells were left out like those.")
        return found.by_id

    def _said(self, problem: Problem) -> str:
        column = f', column "{problem.column}"' if problem.column else ""
        return f"{self.name}, line {problem.line}{column}: {problem.cause}"


def fields_of(row: Row) -> dict[str, tuple[FieldValue, ...]]:
    return {name: tuple(map(FieldValue, values)) for name, values in row.values.items()}
