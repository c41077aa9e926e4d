"""The backups that an upgrade makes by itself. They hold no key, and last until something is erased."""

import json
import shutil
import zipfile
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from extraction.errors import InputError
from reviewapp.runtime import archive, environment
from reviewapp.runtime.folder import private_file, private_folder, say

Migrations = Collection[tuple[str, str]]


def stored() -> list[Path]:
    """The oldest first."""
    return sorted(_folder().glob("before-upgrade-*.zip"))


def make(applied: Migrations, target: Migrations) -> Path:
    """Back up before migrating to `target`, unless this upgrade began earlier and was cut short."""
    if (latest := stored()[-1:]) and _was_cut_short(latest[0], applied, target):
        say(f"Going on with an upgrade that was cut short. Its backup is {latest[0]}.")
        return latest[0]
    path = private_folder(_folder()) / f"before-upgrade-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.zip"
    say(f"Backing up to {path} before the upgrade.")
    archive.write(path, keys=False, upgrading_to=sorted(target))
    return path


def delete_all() -> None:
    """A backup cannot forget one document, so an erasure takes them all, and what a killed one left."""
    for path in _folder().glob("*before-upgrade-*"):
        path.unlink(missing_ok=True)


def tidy() -> None:
    """Delete what a killed backup left, and take the keys out of those that earlier releases made."""
    for path in set(_folder().glob("*before-upgrade-*")) - set(stored()):
        path.unlink()
    for path in stored():
        with suppress(InputError):  # One that is damaged must not keep the site from starting.
            _take_keys_out(path)


def _folder() -> Path:
    return environment.home() / "backups"


def _was_cut_short(backup: Path, applied: Migrations, target: Migrations) -> bool:
    """The database is on its way to the backup's target, and no longer as that found it."""
    with suppress(InputError), archive.opened(backup) as (_, manifest):
        began_with, aimed_at = (
            {*map(tuple, manifest.get(key, ()))} for key in ("migrations", "upgrading_to")
        )
        return began_with < set(applied) and not aimed_at <= set(applied) and aimed_at <= set(target)
    return False


def _take_keys_out(path: Path) -> None:
    with archive.opened(path) as (old, manifest):
        if not (keys := archive.keys_in(old)):
            return
        with (
            private_file(path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
        ):
            for name in (name for name in old.namelist() if name.startswith("tables/")):
                with old.open(name) as source, new.open(name, "w", force_zip64=True) as copy:
                    shutil.copyfileobj(source, copy)
            new.writestr("manifest.json", json.dumps(manifest | {"key_digests": archive.key_digests(keys)}))
