"""A Postgres cluster that is made and migrated once, and copied by each later run of the tests."""

import hashlib
import shutil
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.servers import ROOT, throwaway_servers

TEMPLATE = "migrated"  # The database of which each test database is a copy.


def _digest():
    """It changes with whatever would make another schema."""
    digest = hashlib.sha256(f"{version('django')} {version('django-pgtrigger')}".encode())
    package = ROOT / "reviewapp"
    for path in (*sorted(package.rglob("migrations/*.py")), package / "settings.py", Path(__file__)):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def create_database(name, template=TEMPLATE):
    from django.db import connection

    with connection._nodb_cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name} TEMPLATE {template}")


def _migrate(home):
    from django.core.management import call_command
    from django.db import connection

    with throwaway_servers(home), pytest.MonkeyPatch.context() as patch:
        create_database(TEMPLATE, template="template1")
        patch.setitem(connection.settings_dict, "NAME", TEMPLATE)
        try:
            call_command("migrate", verbosity=0, skip_checks=True)
        finally:
            connection.close()


def put_migrated_cluster(home, cache):
    """Give `home` a cluster that has TEMPLATE. `cache` is a folder that other runs may be using too."""
    kept = cache / _digest()
    if kept.exists():
        shutil.copytree(kept, home / "postgres")
        return
    _migrate(home)
    with tempfile.TemporaryDirectory(dir=cache, prefix=".") as draft:
        shutil.copytree(home / "postgres", Path(draft) / "postgres")
        with suppress(OSError):  # Another worker was quicker.
            (Path(draft) / "postgres").rename(kept)
    for outdated in set(cache.glob("[!.]*")) - {kept}:
        shutil.rmtree(outdated, ignore_errors=True)
