"""The one store of people's files: uploads until they are read, and originals.

They are in Postgres, since workers share no disk with the web server, and one transaction has to erase them.
A file belongs to one row of any table, and whoever deletes that row deletes the file.
"""

import io
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import IO, Any, BinaryIO, cast

from django.db.models import Model, QuerySet, Sum
from django.db.models.functions import Length

from reviewapp.db.tables import copy_rows
from reviewapp.documents.models import Piece

PIECE_BYTES = 1 << 18


def store_files(files: Iterable[tuple[Model, IO[bytes]]]) -> None:
    """Each with the row that it belongs to. An INSERT would pile the whole file up in memory."""

    def rows() -> Iterator[tuple[str | None, int, int, bytes]]:
        for owner, file in files:
            file.seek(0)
            number = 0
            while data := file.read(PIECE_BYTES):
                yield owner._meta.model_name, owner.pk, number, data
                number += 1

    copy_rows(Piece, "kind owner number data", rows())


def open_file(owner: Model) -> BinaryIO:
    """It is seekable. If it is deleted while it is read, it ends there."""
    pieces = Piece.objects.filter(kind=owner._meta.model_name, owner=owner.pk)
    return cast(BinaryIO, io.BufferedReader(_StoredFile(pieces)))


def with_files(owners: QuerySet[Any]) -> QuerySet[Any]:
    return owners.filter(id__in=Piece.objects.filter(kind=owners.model._meta.model_name).values("owner"))


def delete_files(owners: QuerySet[Any]) -> None:
    Piece.objects.filter(kind=owners.model._meta.model_name, owner__in=owners.values("id")).delete()


class _StoredFile(io.RawIOBase):
    def __init__(self, pieces: QuerySet[Piece]) -> None:
        self._size, self._at = pieces.aggregate(size=Sum(Length("data"), default=0))["size"], 0
        data = pieces.values_list("data", flat=True)
        self._piece = lru_cache(maxsize=32)(lambda number: next(iter(data.filter(number=number)), b""))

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
