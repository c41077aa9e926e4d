import json
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from reviewapp.runtime import environment
from tests.servers import ROOT, Stack, free_port, refusal, spanreview, throwaway_servers

FIXTURES = Path(__file__).parent / "fixtures"
LINES = [
    {
        "id": f"note-{n}",
        "text": f"😀\t\\N {n}\r\nTake 5 mg.",
        "spans": [{"start": 0, "end": 1, "label": "DOSAGE"}],
    }
    for n in range(300)
]


def fill(stack, slug, lines):
    stack.api.post("/projects", json={"slug": slug, "labels": ["DOSAGE"]}).raise_for_status()
    file = "\n".join(map(json.dumps, lines)).encode()
    stack.api.post(f"/projects/{slug}/imports", files={"file": ("notes.jsonl", file)}).raise_for_status()
    stack.processed(slug)


def decide(api, slug):
    reply = api.post(f"/projects/{slug}/queue/next").raise_for_status()
    if reply.status_code == 200:
        api.post(f"/items/{reply.json()['id']}/decision", json={"action": "accept"}).raise_for_status()


def exports(api, slug):
    return [
        api.get(f"/projects/{slug}/exports/{kind}").raise_for_status().text for kind in ("records", "eval")
    ]


def rewritten(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return target


@pytest.fixture(scope="module")
def backup(stack, tmp_path_factory):
    """A backup taken while a reviewer works in the project `backup-busy`."""
    path = tmp_path_factory.mktemp("backup") / "all.zip"
    fill(stack, "backup-quiet", LINES[:3])
    decide(stack.api, "backup-quiet")
    fill(stack, "backup-busy", LINES)
    with ThreadPoolExecutor() as pool:
        backing_up = pool.submit(stack.command, "backup", path)
        while not backing_up.done():
            decide(stack.api, "backup-busy")
        backing_up.result()
    return path


def test_a_restored_folder_gives_the_same_exports_and_goes_on_working(stack, backup, tmp_path):
    assert backup.stat().st_mode & 0o777 == 0o600
    restored = Stack(tmp_path / "data")
    restored.command("restore", backup)
    for name in environment.KEY_VARIABLES:
        assert (restored.home / name).read_text() == (stack.home / name).read_text()
    with restored, restored.client(stack.token) as api:
        assert exports(api, "backup-quiet") == exports(stack.api, "backup-quiet")
        restored.command("replay-audit", "backup-busy")
        decide(api, "backup-quiet")
        assert api.get("/projects/backup-quiet").json()["counts"]["decisions"] == 2
        (tmp_path / "audit.jsonl").write_bytes(api.get("/projects/backup-busy/exports/audit").content)
        restored.command("verify-audit", tmp_path / "audit.jsonl")
        url = environment.embedded_database_url(restored.home)
        with psycopg.connect(url) as database, pytest.raises(psycopg.errors.RaiseException):
            database.execute("DELETE FROM review_decision")


def test_restore_refuses_to_overwrite_data(stack, backup):
    assert "already holds data" in refusal(stack.command("restore", backup, check=False))


def test_a_failed_restore_leaves_the_folder_ready_for_another(backup, tmp_path):
    home = tmp_path / "data"
    short = rewritten(backup, tmp_path / "short.zip", "tables/accounts_user.copy", lambda _: b"")
    assert "damaged" in refusal(spanreview(home, "restore", short))
    assert not (home / "secret_key").exists()
    other_key = spanreview(home, "restore", backup, SPANREVIEW_SIGNING_KEY="ab" * 32)
    assert "SPANREVIEW_SIGNING_KEY is not the key" in refusal(other_key)
    assert spanreview(home, "restore", backup).returncode == 0


def test_a_file_that_is_no_usable_backup_is_refused_before_anything_is_made(backup, tmp_path):
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    rewritten(backup, tmp_path / "newer.zip", "manifest.json", lambda _: b'{"format": 2}')
    for name, cause in {
        "cut.zip": "damaged",
        "newer.zip": "newer Spanreview",
        "none.zip": "No such file",
    }.items():
        assert cause in refusal(spanreview(tmp_path / "data", "restore", tmp_path / name))
    assert not (tmp_path / "data").exists()


def test_up_backs_up_before_it_migrates_and_refuses_a_newer_database(backup, tmp_path):
    old = Stack(tmp_path / "data")
    old.command("restore", backup)
    old.command("django", "migrate", "sessions", "zero")
    assert "not set up for this version" in refusal(old.command("token", "admin", check=False))
    with old, psycopg.connect(environment.embedded_database_url(old.home)) as database:
        assert database.execute("SELECT count(*) FROM django_session").fetchone() == (0,)
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('audit', '9999_x', now())"
        )
    assert "migration audit.9999_x" in refusal(old.command("up", "--port", free_port(), check=False))

    (before,) = (old.home / "backups").iterdir()
    assert "tables/django_session.copy" not in zipfile.ZipFile(before).namelist()
    assert spanreview(tmp_path / "back", "restore", before).returncode == 0
    assert (tmp_path / "back/signing_key").read_text() == (old.home / "signing_key").read_text()


def keys_in(path, home):
    keys = {name: (home / name).read_text().strip().encode() for name in environment.KEY_VARIABLES}
    with zipfile.ZipFile(path) as archive:
        return {name for name, key in keys.items() for x in archive.namelist() if key in archive.read(x)}


def test_an_upgrade_keeps_one_backup_from_before_it_began_and_no_key(backup, tmp_path):
    home = tmp_path / "data"
    with throwaway_servers(home) as urls:

        def run(*command):
            result = spanreview(home, *command, **urls)
            assert result.returncode == 0, result.stderr

        run("restore", backup)
        (home / "backups").mkdir()
        earlier = Path(shutil.copy(backup, home / "backups/before-upgrade-20200101T000000Z.zip"))
        (home / "backups/.before-upgrade-20200102T000000Z.zip.x1").write_text("What a killed backup left.")
        with psycopg.connect(urls["DATABASE_URL"], autocommit=True) as database:
            run("django", "migrate", "training", "0004")
            run("django", "migrate", "sessions", "zero")
            database.execute("CREATE TYPE django_session AS ENUM ()")  # It is in the way of that table.
            assert spanreview(home, "service", "migrate", **urls).returncode != 0  # After that of training.
            database.execute("DROP TYPE django_session")
        run("service", "migrate")
    first, second = sorted((home / "backups").iterdir())
    assert (first, keys_in(first, home), keys_in(second, home)) == (earlier, set(), set())
    assert "tables/django_session.copy" not in zipfile.ZipFile(second).namelist()
    moved = shutil.copy(first, tmp_path / "moved.zip")
    assert "holds no keys" in refusal(spanreview(tmp_path / "back", "restore", moved))
    assert spanreview(tmp_path / "back", "restore", first).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere it leaves NAME.partial.")
def test_a_killed_writer_leaves_no_file(tmp_path):
    program = (
        "import os, pathlib, sys; from reviewapp.runtime.folder import private_file\n"
        "with private_file(pathlib.Path(sys.argv[1])) as file:\n"
        "    file.write(b'half'); file.flush(); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", program, tmp_path / "all.zip"], cwd=ROOT).returncode == -9
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("format-*.zip")), ids=lambda path: path.name)
def test_a_stored_backup_of_each_format_opens(fixture, tmp_path):
    """Each is `spanreview backup` after `up --demo` on a new folder. Its keys protect nothing."""
    with throwaway_servers(tmp_path / "data") as urls:
        for command in (["restore", fixture], ["service", "migrate"], ["replay-audit", "demo"]):
            result = spanreview(tmp_path / "data", *command, **urls)
            assert result.returncode == 0, result.stderr
        with psycopg.connect(urls["DATABASE_URL"]) as database:
            assert database.execute("SELECT count(*) FROM documents_document").fetchone() == (6,)
