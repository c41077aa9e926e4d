"""A backup: one ZIP file with the schema's version, every table in COPY's text format, and perhaps the keys.

The migrations rebuild the schema, so a backup holds no SQL to run, needs no `pg_dump` of a matching
version, and moves between major versions of Postgres.
"""

import hmac
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from io import BufferedWriter
from pathlib import Path
from typing import Any, cast

import psycopg
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from psycopg import sql

from extraction.errors import InputError
from reviewapp.runtime import environment, folder

FORMAT = 1
_CHUNK = 1 << 20
# An unlogged table is a cache, and is left out.
_TABLES = """
    SELECT c.relname, array_agg(a.attname::text ORDER BY a.attnum)
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.relnamespace = current_schema()::regnamespace AND c.relkind = 'r' AND c.relpersistence = 'p'
      AND c.relname <> 'django_migrations' AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')
    GROUP BY 1 ORDER BY 1
"""
_SEQUENCES = """
    SELECT sequencename, last_value FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL AND sequencename !~ '^django_migrations'
"""


def write(path: Path, *, keys: bool = True, **notes: object) -> int:
    """Back up from one snapshot, while work goes on. Gives the number of rows. `notes` go in the manifest."""
    with (
        folder.private_file(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        transaction.atomic(),
        connection.wrap_database_errors,
    ):
        database: psycopg.Connection[Any] = connection.connection
        database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        database.execute("SET LOCAL statement_timeout = 0; SET LOCAL DateStyle = ISO")
        tables = {}
        for name, columns in database.execute(_TABLES).fetchall():
            entry = cast(Any, archive.open(f"tables/{name}.copy", "w", force_zip64=True))
            with BufferedWriter(entry, _CHUNK) as member, database.cursor() as cursor:
                with cursor.copy(_copy(name, columns, "TO STDOUT")) as copy:
                    for row in copy:
                        member.write(row)
                tables[name] = {"columns": columns, "rows": cursor.rowcount}
        own = {name: environment.key_text(name) or "" for name in environment.KEY_VARIABLES}
        for name in own if keys else ():
            archive.writestr(f"keys/{name}", f"{own[name]}\n")
        manifest = {
            **notes,
            "key_digests": key_digests(own),
            "format": FORMAT,
            "made": datetime.now(UTC).isoformat(timespec="seconds"),
            "migrations": database.execute("SELECT app, name FROM django_migrations ORDER BY id").fetchall(),
            "sequences": dict(database.execute(_SEQUENCES).fetchall()),
            "tables": tables,
        }
        archive.writestr("manifest.json", json.dumps(manifest))
    return sum(table["rows"] for table in tables.values())


@contextmanager
def opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The archive and its manifest. Damage that shows while it is read becomes one clear message."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise InputError(f"{path} was written by a newer Spanreview. Upgrade, then restore it.")
            yield archive, manifest
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is damaged, or is not a Spanreview backup. Nothing was restored.") from None


def restore(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> int:
    """Fill an empty database, all or nothing, and put the keys in place. Gives the number of rows."""
    if connection.introspection.table_names():
        place = "The database of DATABASE_URL" if environment.variable("DATABASE_URL") else environment.home()
        raise InputError(
            f"{place} already holds data, and restore never overwrites any. "
            "Set SPANREVIEW_HOME to a new folder, or DATABASE_URL to an empty database."
        )
    keys = keys_in(archive) or _keys_from_elsewhere(Path(str(archive.filename)), manifest["key_digests"])
    _refuse_other_keys(keys, str(archive.filename))
    executor = MigrationExecutor(connection)
    applied = {(app, name) for app, name in manifest["migrations"]}
    refuse_newer(applied, executor, str(archive.filename))
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in everything if (step[0].app_label, step[0].name) in applied]
    try:
        with transaction.atomic(), connection.wrap_database_errors:
            executor.migrate([], plan=plan)
            _load(archive, manifest)
            for name, text in keys.items():
                if environment.key_text(name) is None:
                    folder.write_private(environment.home() / name, text + "\n")
    except DatabaseError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{archive.filename} could not be loaded, so nothing was restored: {cause}."
        ) from None
    return sum(table["rows"] for table in manifest["tables"].values())


def refuse_newer(applied: Iterable[tuple[str, str]], executor: MigrationExecutor, what: str) -> None:
    known = set(executor.loader.disk_migrations)
    known.update(old for migration in executor.loader.disk_migrations.values() for old in migration.replaces)
    if unknown := sorted(set(applied) - known):
        raise InputError(
            f"{what} was written by a newer Spanreview: this one does not know the migration "
            f"{'.'.join(unknown[0])}. Upgrade Spanreview, or restore the backup made before that upgrade."
        )


def keys_in(archive: zipfile.ZipFile) -> dict[str, str]:
    if not any(name.startswith("keys/") for name in archive.namelist()):
        return {}
    return {name: archive.read(f"keys/{name}").decode().strip() for name in environment.KEY_VARIABLES}


def key_digests(keys: dict[str, str]) -> dict[str, str]:
    """By which a backup without its keys knows them again."""
    secrets = {name: _secret(name, text) for name, text in keys.items()}
    return {name: hmac.digest(secret, b"backup", "sha256").hex() for name, secret in secrets.items()}


def _secret(name: str, text: str) -> bytes:
    return environment.decode_signing_key(text) if name == "signing_key" else text.encode()


def _keys_from_elsewhere(path: Path, digests: dict[str, str]) -> dict[str, str]:
    """For a backup that an upgrade made: those in use, or else those of the data folder that holds it."""
    keys = {}
    for name, variable in environment.KEY_VARIABLES.items():
        beside = path.resolve().parent.parent / name
        keys[name] = environment.key_text(name) or (beside.read_text().strip() if beside.is_file() else "")
        if not keys[name] or key_digests({name: keys[name]})[name] != digests[name]:
            raise InputError(
                f"{path} holds no keys, and needs the {name} of the site that made it. Copy that file from "
                f"its data folder into {environment.home()}, or set {variable}. Nothing was restored."
            )
    return keys


def _refuse_other_keys(keys: dict[str, str], source: str) -> None:
    for name, variable in environment.KEY_VARIABLES.items():
        if (present := environment.key_text(name)) and _secret(name, present) != _secret(name, keys[name]):
            where = variable if environment.variable(variable) else environment.home() / name
            raise InputError(
                f"{where} is not the key that the backup's data was signed with. Remove it, or set it to "
                f"what `unzip -p {source} keys/{name}` prints."
            )


def _load(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    database: psycopg.Connection[Any] = connection.connection
    present = [name for name, _ in database.execute(_TABLES).fetchall()]
    if set(present) != set(manifest["tables"]):
        different = ", ".join(sorted(set(present) ^ set(manifest["tables"])))
        raise InputError(f"{archive.filename} does not have Spanreview's tables. These differ: {different}.")

    def on_each_table(statement: str) -> None:
        for name in present:
            database.execute(sql.SQL(statement).format(sql.Identifier(name)))

    database.execute("SET LOCAL statement_timeout = 0; SET CONSTRAINTS ALL IMMEDIATE")
    # Our own triggers have done their work on these rows already. Foreign keys are still checked, last.
    on_each_table("ALTER TABLE {} DISABLE TRIGGER USER")
    database.execute("SET CONSTRAINTS ALL DEFERRED")
    on_each_table("DELETE FROM {}")  # Rows that a migration made.
    for name, table in manifest["tables"].items():
        with archive.open(f"tables/{name}.copy") as member, database.cursor() as cursor:
            with cursor.copy(_copy(name, table["columns"], "FROM STDIN")) as copy:
                while chunk := member.read(_CHUNK):
                    copy.write(chunk)
            if cursor.rowcount != table["rows"]:
                raise ValueError(name)
    database.execute("SET CONSTRAINTS ALL IMMEDIATE")
    on_each_table("ALTER TABLE {} ENABLE TRIGGER USER")
    on_each_table("ANALYZE {}")
    for name, value in manifest["sequences"].items():
        database.execute("SELECT setval(quote_ident(%s), %s)", [name, value])


def _copy(table: str, columns: list[str], direction: str) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) " + direction).format(sql.Identifier(table), names)
