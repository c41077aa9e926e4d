"""What the apps need from Postgres beyond Django's ORM: tables that only grow, long lists of ids, COPY."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import orjson
import pgtrigger
from django.core.exceptions import EmptyResultSet
from django.db import connection, models

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@models.ForeignObject.register_lookup
@models.IntegerField.register_lookup
class Among(models.Lookup):
    """`id__among=ids` is `id__in=ids` for a batch: one array, where `in` builds a parameter for each id."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        if not self.rhs:
            raise EmptyResultSet
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::bigint[])", (*parameters, f"{{{','.join(map(str, self.rhs))}}}")


def append_only() -> list[pgtrigger.Trigger]:
    """Refuses every change but an insert. The trigger is for the statement, so TRUNCATE fires it too."""
    refusal = pgtrigger.Trigger(
        name="append_only",
        level=pgtrigger.Statement,
        when=pgtrigger.Before,
        operation=pgtrigger.Update | pgtrigger.Delete | pgtrigger.Truncate,
        func="RAISE EXCEPTION USING MESSAGE = TG_TABLE_NAME || ' is append-only';",
    )
    return [refusal]


def storable(text: str) -> str:
    """Postgres holds neither NUL nor a lone surrogate. One U+FFFD for each keeps every offset."""
    return _UNSTORABLE.sub("\ufffd", text)


def reserve_ids(model: type[models.Model], count: int) -> list[int]:
    """Primary keys for rows that will be copied in, so that other new rows can point at them."""
    if not count:
        return []
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT array_agg(nextval(s) ORDER BY n) "
            "FROM CAST(pg_get_serial_sequence(%s, 'id') AS regclass) s, generate_series(1, %s) n",
            [model._meta.db_table, count],
        )
        ids: list[int] = sorted(cursor.fetchone()[0])
    return ids


def copy_rows(model: type[models.Model], columns: str, rows: Iterable[Sequence[Any]]) -> None:
    """Insert many rows, some ten times faster than bulk_create. Other columns take their db_default."""
    names = ", ".join(f'"{name}"' for name in columns.split())
    statement = f"COPY {model._meta.db_table} ({names}) FROM STDIN"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def update_rows(model: type[models.Model], names: Sequence[str], rows: Iterable[models.Model]) -> None:
    """Save these fields of many rows in one statement. bulk_update spends a millisecond on each row."""
    fields: list[Any] = [model._meta.get_field(name) for name in ("id", *names)]
    latest = {row.pk: {field.column: getattr(row, field.attname) for field in fields} for row in rows}
    if not latest:
        return
    table = model._meta.db_table
    changes = ", ".join(f'"{field.column}" = given."{field.column}"' for field in fields[1:])
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET {changes} FROM jsonb_populate_recordset(NULL::{table}, %s) given "
            f"WHERE {table}.id = given.id AND {table}.id = ANY(%s::bigint[])",
            [orjson.dumps(list(latest.values())).decode(), list(latest)],
        )
