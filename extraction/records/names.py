"""A cell is named by its path in the record, so that a table's cells are cells like any other.

`address.city` is a field in a group. `lines` is a table, `lines[].amount` is its column, and
`lines[2].amount` is that column's cell in the row `lines[2]`. A row keeps its number when others go.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

V = TypeVar("V")
ROW = re.compile(r"\[(\d{1,6})\]")


def field_of(cell: str) -> str:
    """The field or column that a cell belongs to."""
    return ROW.sub("[]", cell) if "[" in cell else cell


def whole_of(cell: str) -> str:
    """The field, or the outermost table that the cell is in."""
    return cell.partition("[")[0]


def cell_of(column: str, row: int) -> str:
    """The column's name, with this number for its first open row."""
    return column.replace("[]", f"[{row}]", 1)


def is_column(name: str) -> bool:
    return "[]" in name


def rows_of(cell: str) -> Iterator[str]:
    """The rows that a cell is in, the outermost first."""
    return (cell[: found.end()] for found in ROW.finditer(cell))


def table_of(row: str) -> str:
    return row[: row.rindex("[")]


def number_of(row: str) -> int:
    return int(row[row.rindex("[") + 1 : -1])


def pattern_of(field: str) -> str:
    """A regular expression for the names of a column's cells."""
    return "^" + r"\[\d+\]".join(map(re.escape, field.split("[]"))) + "$"


def in_words(name: str) -> str:
    """`lines[2].unit_price` as "lines, row 3: unit price"."""
    numbered = ROW.sub(lambda row: f", row {int(row[1]) + 1}", name.replace("[].", ".").replace("[]", ""))
    return re.sub(r"\.(?=[^\s\d])", ": ", numbered).replace("_", " ")


class ByField(dict[str, V]):
    """By a field's name, and by that of any of its cells."""

    def __missing__(self, name: str) -> V:
        if (field := field_of(name)) == name:
            raise KeyError(name)
        return self[field]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or (isinstance(name, str) and super().__contains__(field_of(name)))

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 (this is `get`)


def outside_tables(fields: Mapping[str, V]) -> dict[str, V]:
    """The fields of which every document has a cell."""
    return {name: field for name, field in fields.items() if not is_column(name)}
