"""A table of values that are known already: reading it, and matching its rows to documents."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import BinaryIO

from extraction.errors import InputError
from extraction.fields.sheet import is_unchecked
from extraction.formats import ReadOptions
from extraction.formats.annotations.cells import plain_cell
from extraction.formats.inputs import read_table
from extraction.labels import Label
from extraction.spans import Document, FieldValue
from extraction.values.comparison import plain

Row = dict[str, tuple[str, ...]]  # By column. No values: the document has none. No column: it is not known.


@dataclass(frozen=True, slots=True)
class KnownTable:
    name: str
    columns: tuple[str, ...]  # Without the one of ids.
    rows: Mapping[str, Row]  # By id.

    def column_of(self, field: str) -> str | None:
        """`Effective date` is the column of `effective_date`."""
        alike = (column for column in self.columns if plain(column) == plain(field))
        return field if field in self.columns else next(alike, None)

    def columns_of(self, fields: Sequence[Label]) -> dict[str, str]:
        columns = {field.name: self.column_of(field.name) or "" for field in fields}
        if lacking := [name for name, column in columns.items() if not column]:
            raise InputError(
                f"{self.name} has no column {', '.join(lacking)}. It has: {', '.join(self.columns)}."
            )
        return columns

    def match(self, ids: Iterable[str]) -> dict[str, str]:
        """For each document that has a row, that row's id. People often leave out folders and extensions."""
        own = list(ids)
        found = {id: id for id in own if id in self.rows}
        for shorten in (str.casefold, _file_name, _stem):
            rows = _unique(self.rows.keys() - found.values(), shorten)
            documents = _unique((id for id in own if id not in found), shorten)
            found |= {documents[short]: rows[short] for short in rows.keys() & documents.keys()}
        return found


def read_known(file: BinaryIO, name: str, id_column: str = "id", encoding: str | None = None) -> KnownTable:
    """From CSV, TSV or XLSX. Raises InputError for any row that cannot be read."""
    columns, lines = read_table(file, name, ReadOptions(text_column=id_column, encoding=encoding))
    at = next((n for n, column in enumerate(columns) if plain(column) == plain(id_column)), None)
    if at is None:
        raise InputError(
            f'{name} has no "{id_column}" column (found: {", ".join(columns[:20])}). '
            f"Give that title to the column with the documents' ids or file names."
        )
    rows: dict[str, Row] = {}
    for line, cells in lines:
        id = plain_cell(cells[at]).strip()
        row = {
            column: _values(cell)
            for n, (column, cell) in enumerate(zip(columns, cells, strict=True))
            if n != at and not is_unchecked(plain_cell(cell))
        }
        if not id:
            raise InputError(
                f'{name}, line {line}: the "{columns[at]}" cell is empty. Fill it, or remove the row.'
            )
        if rows.setdefault(id, row) != row:
            raise InputError(
                f'{name}, line {line}: {id!r} has an earlier row too. Part several values with " | ".'
            )
    return KnownTable(name, tuple(column for n, column in enumerate(columns) if n != at), rows)


def with_known(
    documents: Sequence[Document], table: KnownTable, fields: Sequence[Label]
) -> Iterator[Document]:
    """Each document, with its row as its fields if it has one."""
    columns = table.columns_of(fields)
    rows = table.match(document.id for document in documents if document.id)
    if not rows:
        examples = next(iter(table.rows), ""), next((document.id for document in documents), "")
        raise InputError(
            f"No id in {table.name} is that of a document. Its first is {examples[0]!r}, "
            f"and the first document's is {examples[1]!r}."
        )
    for document in documents:
        if row := table.rows.get(rows.get(document.id or "", "")):
            known = {
                name: tuple(map(FieldValue, row[column])) for name, column in columns.items() if column in row
            }
            document = replace(document, fields={**(document.fields or {}), **known})
        yield document


def _values(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (value.strip() for value in plain_cell(cell).split("|")))))


def _file_name(id: str) -> str:
    return PurePosixPath(id.replace("\\", "/")).name.casefold()


def _stem(id: str) -> str:
    name = PurePosixPath(_file_name(id))
    return name.stem if name.suffix[1:].isalpha() else name.name


def _unique(ids: Iterable[str], shorten: Callable[[str], str]) -> dict[str, str]:
    """By short form, where only one has it."""
    groups: dict[str, list[str]] = {}
    for id in ids:
        groups.setdefault(shorten(id), []).append(id)
    return {short: group[0] for short, group in groups.items() if len(group) == 1}
