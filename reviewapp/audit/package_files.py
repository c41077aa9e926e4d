"""The files of an auditor's package: in its zip, in a zip that someone made of it again, or in a folder."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, cast

from reviewapp.audit.verifier import BrokenTrailError

TRAIL, CHECKPOINT, MANIFEST = "audit.jsonl", "checkpoint.json", "manifest.json"
MAX_FILES = 250_000
MAX_LIST_BYTES = 64 * 1024**2  # Of a zip's list of its files, and of the manifest.
MAX_UNPACKED_BYTES = 32 * 1024**3
MAX_RATIO = 100  # Of the unpacked size to the zip's, for a zip that unpacks to more than _SMALL.
_SMALL = 128 * 1024**2
_UNZIP_IT = "If you trust it, unzip it and run verify-audit on the folder."
# What macOS, Windows, Excel and LibreOffice leave in a folder by themselves.
_LITTER = re.compile(r"\._.+|\.DS_Store|Thumbs\.db|desktop\.ini|~\$.+\.(?:xlsx|docx)|\.~lock\..+#", re.I)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


class UncheckedPackageError(BrokenTrailError):
    """It is past a limit, or is packed in a way that cannot be read here."""


@dataclass(frozen=True, slots=True)
class PackedFile:
    name: str
    size: int
    opener: Callable[[], IO[bytes]]

    @property
    def is_litter(self) -> bool:
        return bool(_LITTER.fullmatch(self.name.rpartition("/")[2]))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as file:
                yield file
        except _DAMAGE:
            raise BrokenTrailError(f"{self.name} was damaged or changed inside the zip.") from None


def is_zip(file: IO[bytes]) -> bool:
    """A damaged one counts too: no trail begins or ends as a zip does."""
    found = file.read(2) == b"PK" or zipfile.is_zipfile(file)
    file.seek(0)
    return found


def in_zip(file: IO[bytes]) -> list[PackedFile]:
    size = file.seek(0, os.SEEK_END)
    try:
        archive = zipfile.ZipFile(cast(IO[bytes], _ShortReads(file)))
    except (*_DAMAGE, ValueError):
        raise BrokenTrailError("The zip is damaged, or was cut short. Get it again.") from None
    entries = [entry for entry in archive.infolist() if entry.file_size or not _path(entry).endswith("/")]
    if not all(0 <= entry.header_offset < size for entry in entries):
        raise BrokenTrailError("The zip is damaged: a part of it is missing. Get it again.")
    unpacked = sum(entry.file_size for entry in entries)
    most = min(max(size * MAX_RATIO, _SMALL), MAX_UNPACKED_BYTES)
    if unpacked > most:
        largest = max(entries, key=lambda entry: entry.file_size).filename
        raise UncheckedPackageError(
            f"The zip unpacks to {unpacked:,} bytes, and the most for its size is {most:,}. "
            f"Its largest file is {largest[:200]!a}. {_UNZIP_IT}"
        )
    for entry in entries:
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UncheckedPackageError(
                f"The zip has a password, or is compressed by another method than Deflate. {_UNZIP_IT}"
            )
    return _from_the_root([PackedFile(_path(e), e.file_size, partial(archive.open, e)) for e in entries])


def in_folder(folder: Path) -> list[PackedFile]:
    files = []
    for path in (path for path in folder.rglob("*") if path.is_file()):
        name = path.relative_to(folder).as_posix()
        files.append(PackedFile(name, path.stat().st_size, partial(_opened, path)))
        if len(files) > 2 * MAX_FILES:
            raise UncheckedPackageError(f"{folder} has more than the {MAX_FILES:,} files of any package.")
    return _from_the_root(files)


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _path(entry: zipfile.ZipInfo) -> str:
    """PowerShell writes backslashes, and tar begins with a dot."""
    return entry.filename.replace("\\", "/").removeprefix("./") or "/"


def _from_the_root(files: list[PackedFile]) -> list[PackedFile]:
    """Zipping a folder puts its name before every file's. What lies outside it keeps a sign of that."""
    own = (file.name for file in files if file.name.rpartition("/")[2] in (TRAIL, MANIFEST))
    root = min((name[: name.rfind("/") + 1] for name in own), key=len, default="")
    return [
        replace(file, name=file.name.removeprefix(root) if file.name.startswith(root) else f"../{file.name}")
        for file in files
    ]


class _ShortReads(io.RawIOBase):
    """zipfile reads a zip's list of files in one piece, and then makes an object for each of them."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        if size > MAX_LIST_BYTES:
            raise UncheckedPackageError(f"The zip has more than the {MAX_FILES:,} files of any package.")
        return self._file.read(size)
