"""Other tools' ways of counting characters, and the way from them to code points."""

import re
from bisect import bisect_left
from collections.abc import Callable

from extraction.errors import InputError

ToCodePoints = Callable[[int], int]

OFFSET_UNITS = ("codepoints", "utf16", "graphemes")
UNIT_NAMES = {
    "codepoints": "code points",
    "utf16": "UTF-16 units",
    "graphemes": "graphemes",
    "lf": "each CRLF as one character",
}
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def _positions(pattern: str | re.Pattern[str], text: str) -> list[int]:
    return [match.start() for match in re.finditer(pattern, text)]


def to_utf16(text: str) -> Callable[[int], int]:
    wide = [] if text.isascii() else _positions(_ASTRAL, text)
    return lambda offset: offset + bisect_left(wide, offset)


def from_unit(text: str, unit: str) -> ToCodePoints | None:
    """None where the unit counts this text just as code points do."""
    if unit == "utf16":
        return None if text.isascii() else _from_utf16(text)
    if unit == "graphemes":
        return None if text.isascii() and "\r\n" not in text else _from_graphemes(text)
    if unit == "lf" and (ends := [at - n for n, at in enumerate(_positions("\r\n", text))]):
        return lambda offset: offset + bisect_left(ends, offset)
    return None


def _from_utf16(text: str) -> ToCodePoints | None:
    wide = [at + n for n, at in enumerate(_positions(_ASTRAL, text))]

    def convert(offset: int) -> int:
        before = bisect_left(wide, offset)
        if before and wide[before - 1] == offset - 1:
            raise InputError(
                f"the offset {offset}, counted in UTF-16 units, falls inside a character. "
                "If the offsets count code points, use --offsets codepoints."
            )
        return offset - before

    return convert if wide else None


def _from_graphemes(text: str) -> ToCodePoints | None:
    import regex

    starts = [match.start() for match in regex.finditer(r"\X", text)]
    if len(starts) == len(text):
        return None
    return lambda offset: starts[offset] if 0 <= offset < len(starts) else offset + len(text) - len(starts)


def same_but_for_spaces(quoted: str, found: str) -> bool:
    return squeezed(quoted) == squeezed(found)


def squeezed(text: str) -> str:
    """Tools quote loosely: they collapse spaces, and write a line end as a backslash and an n."""
    return "".join(text.replace("\\n", "").replace("\\r", "").split())
