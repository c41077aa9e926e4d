"""A page's word boxes as bytes. Most are never looked at, and an object for each takes six times the room."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from struct import Struct
from typing import Any

from extraction.layout import WordBox

_ROW = Struct("<3i4d")


@dataclass(frozen=True, slots=True)
class PackedWords(Sequence[WordBox]):
    rows: bytes
    shift: int = 0  # Added to every offset.

    def __len__(self) -> int:
        return len(self.rows) // _ROW.size

    def __iter__(self) -> Iterator[WordBox]:
        return map(self._word, _ROW.iter_unpack(self.rows))

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return tuple(self[each] for each in at)
        return self._word(_ROW.unpack_from(self.rows, at * _ROW.size))

    def _word(self, row: tuple[Any, ...]) -> WordBox:
        return WordBox(row[0] + self.shift, row[1] + self.shift, *row[2:])


def shifted(words: Iterable[WordBox], by: int) -> PackedWords:
    """The same words, further on in the text."""
    if isinstance(words, PackedWords):
        return PackedWords(words.rows, words.shift + by)
    return PackedWords(b"".join(_ROW.pack(*word) for word in words), by)
