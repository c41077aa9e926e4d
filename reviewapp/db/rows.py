"""Model instances from and to plain SQL, for the few statements that run on every decision.

Building a query with the ORM costs several times what Postgres takes to run it. Everywhere else, use the ORM.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import orjson
from django.db import connection, models

from reviewapp.db.tables import copy_rows, update_rows

M = TypeVar("M", bound=models.Model)


def query(statement: str, *parameters: Any, prepared: bool = True) -> list[tuple[Any, ...]]:
    with connection.prepared_cursor() if prepared else connection.cursor() as cursor:  # type: ignore[attr-defined]
        cursor.execute(statement, parameters)
        return cursor.fetchall() if cursor.rownumber is not None else []


class Columns(Generic[M]):
    """A model's columns in a SELECT. It formats as their list, and `load` takes their values off a row."""

    def __init__(self, model: type[M], alias: str, without: Sequence[str] = ()) -> None:
        self.model, self.alias, self.without = model, alias, without

    @cached_property
    def _fields(self) -> list[Any]:
        return [field for field in self.model._meta.concrete_fields if field.name not in self.without]

    @cached_property
    def _names(self) -> list[str]:
        return [field.attname for field in self._fields]

    @cached_property
    def _json(self) -> list[int]:
        return [index for index, field in enumerate(self._fields) if isinstance(field, models.JSONField)]

    def __str__(self) -> str:
        return ", ".join(f'{self.alias}."{field.column}"' for field in self._fields)

    def load(self, row: list[Any]) -> M:
        values = self._take(row)
        for index in self._json:
            values[index] = values[index] and orjson.loads(values[index])
        return self.model.from_db("default", self._names, values)

    def load_joined(self, row: list[Any]) -> M | None:
        """For an outer join, which may have found no row."""
        if row[0] is not None:
            return self.load(row)
        self._take(row)
        return None

    def _take(self, row: list[Any]) -> list[Any]:
        values = row[: len(self._fields)]
        del row[: len(values)]
        return values


def insert(row: models.Model, *changed: tuple[models.Model, Sequence[str]]) -> None:
    """Insert a row, and in the same statement save the named fields of each `changed` one."""
    updates: list[str] = []
    values: list[Any] = []
    for other, names in changed:
        fields: list[Any] = [other._meta.get_field(name) for name in names]
        changes = ", ".join(f'"{field.column}" = %s' for field in fields)
        updates.append(f"u{len(updates)} AS (UPDATE {other._meta.db_table} SET {changes} WHERE id = %s)")
        values += [*(_stored(field, getattr(other, field.attname)) for field in fields), other.pk]
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    columns, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    values += [_stored(field, field.pre_save(row, add=True)) for field in fields]
    before = f"WITH {', '.join(updates)} " if updates else ""
    statement = f"{before}INSERT INTO {row._meta.db_table} ({columns}) VALUES ({marks}) RETURNING id"
    [(row.pk,)] = query(statement, *values)
    row._state.adding, row._state.db = False, "default"


def insert_many(rows: Sequence[models.Model], changed: Sequence[tuple[models.Model, Sequence[str]]]) -> None:
    """The same for many rows of one table, which have their ids already: see `tables.reserve_ids`."""
    alike = defaultdict(list)
    for other, names in changed:
        alike[type(other), tuple(names)].append(other)
    for (model, names), others in alike.items():
        update_rows(model, names, others)
    if rows:
        fields: Any = rows[0]._meta.concrete_fields
        values = ([_stored(field, field.pre_save(row, add=True)) for field in fields] for row in rows)
        copy_rows(type(rows[0]), " ".join(field.column for field in fields), values)
    for row in rows:
        row._state.adding, row._state.db = False, "default"


def _stored(field: Any, value: Any) -> Any:
    return (
        orjson.dumps(value).decode() if value is not None and isinstance(field, models.JSONField) else value
    )
