import os
import shutil
import subprocess
import sys

import pytest

from tests.servers import ROOT, environment_for


def test_it_offers_the_same_commands_from_any_folder(tmp_path):
    (tmp_path / "note.txt").write_text("Pay $1,200.")
    command = [sys.executable, ROOT / "manage.py", "extract", "note.txt"]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment_for(tmp_path), capture_output=True, text=True
    )
    assert "1200" in result.stdout, result.stderr


def first_start(folder, installer):
    """Run a copy of manage.py that lacks a dependency, where `uv` is the shell script `installer`."""
    shutil.copy(ROOT / "manage.py", folder)
    (folder / "pyproject.toml").write_text('[project]\nname = "spanreview"\ndependencies = ["absent"]\n')
    (folder / "requirements.lock").touch()
    (folder / "reviewapp.py").write_text("print('started')")
    (folder / "uv").write_text(f"#!/bin/sh\n{installer}\n")
    (folder / "uv").chmod(0o755)
    env = os.environ | {"PIP_NO_INDEX": "1", "PATH": f"{folder}:{os.environ['PATH']}"}
    command = [sys.executable, folder / "manage.py", "up"]
    return subprocess.run(command, env=env, capture_output=True, text=True)


def test_a_first_start_installs_the_locked_versions_and_keeps_the_log_to_itself(tmp_path):
    result = first_start(tmp_path, 'echo "Collecting $*"')
    assert result.stdout == "started\n"
    assert "Installed in" in result.stderr
    assert "Collecting" not in result.stderr
    assert "--constraint requirements.lock" in (tmp_path / ".venv" / "install.log").read_text()


def test_it_installs_again_only_when_the_lock_file_has_changed(tmp_path):
    first_start(tmp_path, "true")
    assert first_start(tmp_path, "true").stderr == ""
    (tmp_path / "requirements.lock").write_text("absent==2\n")
    assert "Installed in" in first_start(tmp_path, "true").stderr


@pytest.mark.slow
def test_a_failed_install_shows_the_log_and_is_not_taken_for_done(tmp_path):
    result = first_start(tmp_path, "echo No route to the index; exit 1")
    assert result.returncode == 2
    assert "No route to the index" in result.stderr
    assert result.stderr.splitlines()[-1].startswith(
        ("manage.py: The dependencies", "manage.py: This Python")
    )
    assert not list((tmp_path / ".venv").glob("installed-*"))
