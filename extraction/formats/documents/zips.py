"""Zips. Each file inside one is read by its own format."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from extraction.formats import limits
from extraction.formats.members import read_members
from extraction.formats.problems import FileProblem, UnusableFile
from extraction.formats.source import Source
from extraction.spans import Document

_ENCRYPTED = 1


def read(source: Source) -> Iterator[Document | FileProblem]:
    if source.depth >= limits.MAX_ARCHIVE_DEPTH:
        raise source.unusable(f"zips are nested more than {limits.MAX_ARCHIVE_DEPTH} deep. Unpack this one.")
    entries: dict[str, zipfile.ZipInfo] = {}
    for entry in source.archive.infolist():
        name = entry.filename.replace("\\", "/")
        if not name.endswith("/") and entries.setdefault(name, entry) is not entry:
            yield source.problem(None, f"it holds {name} twice. Only the first was read.")

    @contextmanager
    def unpacked(name: str) -> Iterator[BinaryIO]:
        path = f"{source.name}/{name}"
        if entries[name].flag_bits & _ENCRYPTED:
            raise UnusableFile(path, "the file is encrypted. Zip it with no password.")
        with SpooledTemporaryFile(1 << 22) as file:
            try:
                with source.archive.open(entries[name]) as packed:
                    shutil.copyfileobj(packed, file)
            except Exception:  # Each kind of compression has errors of its own.
                raise UnusableFile(path, "the file cannot be unpacked. Zip it again.") from None
            yield cast(BinaryIO, file)

    names = dict.fromkeys(sorted(entries))
    yield from read_members(f"{source.name}/", names, unpacked, source.options, source.read_inner, source)
