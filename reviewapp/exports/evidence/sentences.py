"""A sentence in pieces, so that a page can link and stress some of them, and a file can join them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any

from extraction.records.names import in_words, rows_of

LONGEST_VALUE = 200


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    is_value: bool = False
    link: str = ""


class Sentence(tuple[Piece, ...]):
    __slots__ = ()

    @classmethod
    def of(cls, pattern: str, words: Mapping[str, Any]) -> "Sentence":
        """Fill the pattern's braces. Raises KeyError if `words` lacks one of them."""
        return cls(_pieces(pattern, words))

    def __str__(self) -> str:
        return "".join(piece.text for piece in self)


def _pieces(pattern: str, words: Mapping[str, Any]) -> Iterator[Piece]:
    for literal, name, form, _ in Formatter().parse(pattern):
        if literal:
            yield Piece(literal)
        word = words[name] if name else Sentence()
        if isinstance(word, Sentence):
            yield from word
        elif isinstance(word, Piece):
            yield word
        elif isinstance(word, int) and form:  # "{count:document}" gives "3 documents".
            yield Piece(counted(word, form))
        else:
            yield Piece(plainly(word))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str], most: int = 6) -> str:
    if len(names) > most:
        return f"{', '.join(names[: most - 1])} and {len(names) - most + 1:,} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def plainly(value: Any) -> str:
    """Any member of an event's data."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        return listed([plainly(member) for member in value]) or "none"
    return "none" if value is None or value == "" else str(value)


def shortened(text: str, most: int = LONGEST_VALUE) -> str:
    """On one line, and with both of its ends."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"


def field_in_words(name: str) -> str:
    """As it can stand in a sentence: `lines[2].unit_price` is "unit price (lines, row 3)"."""
    *_, row = "", *rows_of(name)
    column = in_words(name.removeprefix(row).removeprefix(".")).replace(": ", " ")
    if not row:
        return column
    return f"{column or 'value'} ({in_words(row)})"
