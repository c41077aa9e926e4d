"""The data folder: its format version, its keys, and the lock that gives it one owner at a time."""

import json
import os
import secrets
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psutil

from extraction.errors import InputError
from reviewapp.runtime import environment

FORMAT = 1


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, and that appears whole or not at all.

    Where the system allows it, it has no name until it is whole, so that a killed writer leaves nothing.
    Elsewhere it leaves NAME.partial in plain sight, which the next try replaces.
    """
    draft = path.with_name(f"{path.name}.partial")
    draft.unlink(missing_ok=True)
    nameless = _nameless_file(path.parent)
    try:
        with os.fdopen(nameless or os.open(draft, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless:  # Only with a `dir_fd` does Python ask for the link's target. It is not used.
                os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _nameless_file(folder: Path) -> int | None:
    if sys.platform == "linux" and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # The file system has no such files.
            return os.open(folder, os.O_RDWR | os.O_TMPFILE, 0o600)
    return None


def write_private(path: Path, text: str) -> None:
    with private_file(path) as file:
        file.write(text.encode())


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = path.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():
        raise InputError(f"{path} is not a folder of this user's. Remove it, or run this as its owner.")
    path.chmod(0o700)
    return path


def check_format(home: Path) -> None:
    try:
        text = (home / "format").read_text(errors="replace").strip()
    except FileNotFoundError:
        return
    if not text.isdecimal():
        raise InputError(f"{home} is not a Spanreview data folder. Set SPANREVIEW_HOME to another one.")
    if int(text) > FORMAT:
        raise InputError(
            f"{home} was written by a newer Spanreview (format {text}; this one reads up to {FORMAT}). "
            "Upgrade Spanreview, or set SPANREVIEW_HOME to another folder."
        )


def create(home: Path) -> None:
    """Make the data folder, or check the one that is there."""
    if sys.platform == "win32":
        raise InputError("Redis and Celery do not run on Windows. Use WSL, or Docker Compose.")
    if home.exists() and not home.is_dir():
        raise InputError(f"{home} is a file. Set SPANREVIEW_HOME to a folder.")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    check_format(home)
    if (lock := home / "lock").exists() and lock.stat().st_uid != os.geteuid():
        raise InputError(f"{home} belongs to another user. Run this as that user, or set SPANREVIEW_HOME.")
    if not (home / "format").exists():
        write_private(home / "format", f"{FORMAT}\n")


def ensure_keys(home: Path) -> None:
    """Generate each key that neither the environment nor the folder has."""
    for name in environment.KEY_VARIABLES:
        if environment.key_text(name) is None:
            write_private(home / name, secrets.token_hex(32) + "\n")
            say(f"Generated {home / name}.")


class Lock:
    """Held by whoever runs the folder's servers. The system frees it when its holder dies."""

    def __init__(self, home: Path) -> None:
        self._path = home / "lock"
        self._descriptor: int | None = None

    def acquire(self, command: str) -> bool:
        import fcntl  # Missing on Windows, where `create` explains.

        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        self.announce(command)
        return True

    def announce(self, command: str, *, serving: bool = False) -> None:
        """Tell others who holds the lock, and whether they may use its servers."""
        assert self._descriptor is not None
        note = {"pid": os.getpid(), "command": command, "serving": serving}
        os.ftruncate(self._descriptor, 0)
        os.pwrite(self._descriptor, json.dumps(note).encode(), 0)

    def holder(self) -> dict[str, Any]:
        try:
            note: dict[str, Any] = json.loads(self._path.read_bytes())
            return note if psutil.Process(note["pid"]).status() != psutil.STATUS_ZOMBIE else {}
        except (OSError, ValueError, psutil.Error):
            return {}

    def release(self) -> None:
        if self._descriptor is not None:
            os.ftruncate(self._descriptor, 0)
            os.close(self._descriptor)
            self._descriptor = None
