"""An original's bytes in Postgres, written and read as a file."""

import io
import os
from collections.abc import Iterator
from functools import lru_cache
from typing import BinaryIO, cast

from reviewapp.db.tables import copy_rows
from reviewapp.documents.models import Original, Piece

PIECE_BYTES = 1 << 18


def write_pieces(files: dict[int, BinaryIO]) -> None:
    """Store each file under the id of its original."""

    def rows() -> Iterator[tuple[int, int, bytes]]:
        for original_id, file in files.items():
            file.seek(0)
            number = 0
            while data := file.read(PIECE_BYTES):
                yield original_id, number, data
                number += 1

    if files:
        copy_rows(Piece, "original_id number data", rows())


def open_original(original: Original) -> BinaryIO:
    """A seekable file. If the original is erased while it is read, the file ends there."""
    return cast(BinaryIO, io.BufferedReader(_StoredFile(original)))


class _StoredFile(io.RawIOBase):
    def __init__(self, original: Original) -> None:
        self._size, self._at = original.size, 0
        pieces = Piece.objects.filter(original=original.id).values_list("data", flat=True)
        self._piece = lru_cache(maxsize=32)(lambda number: next(iter(pieces.filter(number=number)), b""))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self._size}[whence]
        return self._at

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        number, skipped = divmod(self._at, PIECE_BYTES)
        data = self._piece(number)[skipped : skipped + len(buffer)] if self._at < self._size else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
