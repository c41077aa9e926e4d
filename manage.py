#!/usr/bin/env python3
"""The `spanreview` commands from a checkout, and `test`. It installs what they need into .venv."""

from __future__ import annotations  # An old Python has to get as far as the message about it.

import hashlib
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
LOG = VENV / "install.log"
LOCK = ROOT / "requirements.lock"
OLDEST = (3, 11)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def fail(message: str) -> NoReturn:
    say(f"manage.py: {message}")
    raise SystemExit(2)


def newer_python() -> str:
    for minor in range(OLDEST[1], OLDEST[1] + 10):
        found = shutil.which(f"python3.{minor}")
        if found and subprocess.run([found, "-V"], capture_output=True).returncode == 0:
            return found
    fail(f"Spanreview needs Python 3.11 or later, and this is {sys.version.split()[0]}. Install a newer one.")


def has_dependencies(extras: list[str]) -> bool:
    """Whether the running Python has all that the project names. Only `--version` needs it installed."""
    import tomllib
    from importlib.metadata import PackageNotFoundError, distribution

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    required = [*project["dependencies"], *(["spanreview"] if "--version" in sys.argv[1:2] else [])]
    required += [line for extra in extras for line in project["optional-dependencies"][extra]]
    try:
        for line in required:
            if ";" not in line:  # One with a marker may not be meant for this machine.
                distribution(re.split(r"[^\w.-]", line)[0])
    except PackageNotFoundError:
        return False
    return True


def stamp(extra: str) -> tuple[Path, str]:
    """A file that says which dependencies .venv was given, and for which place of the checkout."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + LOCK.read_bytes() + os.fsencode(ROOT)
    return VENV / f"installed-{extra}", hashlib.sha256(wanted).hexdigest()


def is_installed(extras: list[str]) -> bool:
    stamps = map(stamp, ["base", *extras])
    return PYTHON.exists() and all(path.exists() and path.read_text() == text for path, text in stamps)


def succeeds(*command: str | Path) -> bool:
    """Run one step of the installation. What it prints goes to the log."""
    with LOG.open("ab") as log:
        return subprocess.run(command, stdout=log, stderr=log, cwd=ROOT).returncode == 0


def fail_with_log(message: str) -> NoReturn:
    print(LOG.read_text(errors="replace"), end="", file=sys.stderr)
    fail(message)


def install_packages(extras: list[str]) -> None:
    target = ["--constraint", LOCK.name, "--editable", f".[{','.join(extras)}]" if extras else "."]
    # uv is much faster, but it does not read pip's settings, such as a company's index.
    uv = shutil.which("uv")
    if uv and succeeds(uv, "pip", "install", "--compile-bytecode", "--python", PYTHON, *target):
        return
    has_pip = subprocess.run([PYTHON, "-c", "import pip"], capture_output=True).returncode == 0
    if not has_pip and not succeeds(PYTHON, "-m", "ensurepip", "--default-pip"):
        fail_with_log("This Python has no ensurepip. On Debian and Ubuntu: sudo apt install python3-venv")
    if not succeeds(PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *target):
        fail_with_log("The dependencies could not be installed: see pip's log above, then run this again.")


@contextmanager
def progress() -> Iterator[None]:
    """Show that a long step is still alive."""
    began, ended = time.monotonic(), threading.Event()

    def report() -> None:
        while not ended.wait(30):
            say(f"Still installing, after {time.monotonic() - began:.0f} s.")

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
    say(f"Installed in {time.monotonic() - began:.0f} s.")


def install(extras: list[str]) -> None:
    import fcntl

    with (ROOT / "pyproject.toml").open() as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if is_installed(extras):
            return
        if not os.access(VENV if VENV.exists() else ROOT, os.W_OK):
            fail(f"{VENV} cannot be written. Use a checkout of your own.")
        say(f"Installing Spanreview's dependencies into {VENV}. This happens once.")
        say(f"It can take a few minutes. The details go to {LOG}.")
        VENV.mkdir(exist_ok=True)
        LOG.write_text("")
        with progress():
            if not PYTHON.exists() and not succeeds(sys.executable, "-m", "venv", "--without-pip", VENV):
                fail_with_log(f"{VENV} could not be made: see the message above.")
            install_packages(extras)
        for path, text in map(stamp, ["base", *extras]):
            path.write_text(text)


def pytest_arguments(given: list[str]) -> list[str]:
    """Run in parallel, unless files or tests are named: every worker has to start servers of its own."""
    if any(".py" in argument or argument.startswith("-k") for argument in given):
        return given
    return ["--numprocesses=auto", "--maxprocesses=6", *given]


def main(arguments: list[str]) -> NoReturn:
    if os.name == "nt":
        fail("Redis and Celery do not run on Windows. Use WSL, or Docker Compose.")
    if sys.version_info < OLDEST:
        python = newer_python()
        os.execv(python, [python, __file__, *arguments])
    testing = arguments[:1] == ["test"]
    extras = ["test"] if testing else []
    in_venv = Path(sys.prefix).resolve() == VENV.resolve()
    # In a .venv that this script filled, a changed lock file counts even if no name in it is new.
    if (in_venv and stamp("base")[0].exists()) or not has_dependencies(extras):
        if not is_installed(extras):
            install(extras)
        if not in_venv:
            os.execv(PYTHON, [str(PYTHON), __file__, *arguments])
    if testing:
        if len(arguments) == 1 or not Path.cwd().is_relative_to(ROOT):
            os.chdir(ROOT)
        os.execv(sys.executable, [sys.executable, "-m", "pytest", *pytest_arguments(arguments[1:])])
    # Through a new process, which also sees a project that was installed a moment ago.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    os.execv(sys.executable, [sys.executable, "-P", "-m", "reviewapp", *arguments])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        raise SystemExit(130) from None
