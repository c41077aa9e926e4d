"""The database's version, and moving it forward."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from extraction.errors import InputError
from reviewapp.runtime import archive, upgrade_backups
from reviewapp.runtime.folder import say

_LOCK = 0x5350414E


@contextmanager
def held_still() -> Iterator[None]:
    """Keep others from migrating, backing up or restoring meanwhile. Ordinary work goes on."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_LOCK])
    try:
        yield
    finally:
        connection.close()  # It frees the lock, in whatever state a failure left the connection.


def _standing() -> tuple[bool, bool]:
    """Whether the database has a schema, and whether migrations are pending."""
    executor = MigrationExecutor(connection)
    applied: Iterable[tuple[str, str]] = executor.loader.applied_migrations
    archive.refuse_newer(applied, executor, "The database")
    return bool(applied), bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def require_current() -> None:
    if _standing()[1]:
        raise InputError(
            "The database is not set up for this version yet. "
            "Run `spanreview up` (in a deployment, `spanreview service migrate`) first."
        )


def upgrade() -> Path | None:
    """Migrate if anything is pending, after backing up what is there. Gives the backup."""
    in_use, pending = _standing()
    upgrade_backups.tidy()
    if not pending:
        _finish()
        return None
    loader = MigrationExecutor(connection).loader
    backup = upgrade_backups.make(loader.applied_migrations, loader.disk_migrations) if in_use else None
    say("Upgrading the database." if in_use else "Setting up the database.")
    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    _finish()
    return backup


def _finish() -> None:
    from reviewapp.operations.upgrades import finish_upgrade

    finish_upgrade()
