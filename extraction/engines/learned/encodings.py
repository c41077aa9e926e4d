"""Encoded texts on disk, since encoding is the slow step and the same text always gives the same vectors."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Protocol


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


class Encodings(Protocol):
    """Keeps a text's vectors. It may drop or refuse any of them, which costs only time."""

    def get(self, text: str, key: str) -> bytes | None: ...

    def put(self, text: str, key: str, vectors: bytes) -> None: ...


class EncodingCache:
    """A folder that several processes may share. Past `limit` bytes, what was used longest ago is dropped.

    A word takes about a kilobyte. Much of a text can be recovered from its vectors, so the folder needs the
    same care as the documents.
    """

    def __init__(self, folder: Path, limit: int = 2_000_000_000) -> None:
        self._folder = Path(folder)
        self._limit = limit
        self._room = 0  # What this process may write before it measures the folder again.

    def get(self, text: str, key: str) -> bytes | None:
        path = self._folder / text_digest(text) / key
        try:
            os.utime(path)
            return path.read_bytes()
        except OSError:
            return None

    def put(self, text: str, key: str, vectors: bytes) -> None:
        """Store the vectors if possible. A full disk, or a race with another process, costs only time."""
        if len(vectors) > self._limit:
            return
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            if len(vectors) > self._room:
                self._make_room(len(vectors))
            self._room -= len(vectors)
            text_folder = self._folder / text_digest(text)
            text_folder.mkdir(exist_ok=True)
            with NamedTemporaryFile(dir=text_folder, delete=False) as partial:
                partial.write(vectors)
            os.replace(partial.name, text_folder / key)

    def _make_room(self, needed: int) -> None:
        self._room = max(needed, self._limit // 20)
        entries = []
        for path in self._folder.glob("*/*"):
            with suppress(FileNotFoundError):
                entries.append((path.stat(), path))
        total = sum(status.st_size for status, _ in entries)
        for status, path in sorted(entries, key=lambda entry: entry[0].st_mtime_ns):
            if total + self._room <= self._limit:
                break
            total -= status.st_size
            path.unlink(missing_ok=True)
            with suppress(OSError):  # It still holds another section's vectors.
                path.parent.rmdir()
