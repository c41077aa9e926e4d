"""The values in a JSON file, one at a time: from lines, from an array, or from indented objects."""

import json
import os
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TextIO

import orjson

from extraction.formats import limits
from extraction.formats.jsontypes import too_deep
from extraction.formats.problems import FileProblem
from extraction.formats.source import BAD_BYTE, Source

# Unlike orjson, it takes NaN, lone surrogates, huge integers and a bare tab or NUL in a string.
_LENIENT = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"[\s\ufeff]*")
_BLOCK = 1 << 16
_LONGEST_FOR_ORJSON = 1 << 23  # It sets aside twelve times the length of a line.
_MOST_STRAYS = 100_000  # In a list with more values that are not objects, no one keeps documents.


class ParsedValue(NamedTuple):
    line: int
    position: int | None  # In an array, where the line alone may not tell.
    value: Any


def values(
    source: Source, wrapped: Callable[[dict[str, Any]], str | None]
) -> Iterator[ParsedValue | FileProblem]:
    """`wrapped` gives the key under which an object holds the documents, if it does."""
    if source.file.seek(0, os.SEEK_END) > _BLOCK and (key := wrapped(_outline(source))) is not None:
        return _unwrapped(source, key)
    return _lines(source) if _is_lines(source.sample()) else _sequence(source)


def _is_lines(sample: str) -> bool:
    lines = [line.strip() for line in re.split(r"[\r\n]+", sample.strip(), maxsplit=3)[:3]]
    if lines[0].startswith("["):
        return len(lines) > 1 and lines[0].endswith("]") and _parses(lines[0])
    if lines[0] == "{":
        return len(lines) > 1 and lines[1].startswith("{")
    return not (lines[0].startswith("{") and len(lines) > 1 and lines[1].startswith('"')) or _parses(lines[0])


def _parses(line: str) -> bool:
    try:
        _LENIENT.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _check_size(text: str, start: int, end: int) -> None:
    """Raise OverflowError for a value that is too large. Parsed, each of its parts takes some 60 bytes."""
    most = limits.MAX_JSON_MARKS
    if end - start > limits.MAX_RECORD_CHARACTERS:
        limit = f"{limits.MAX_RECORD_CHARACTERS:,} characters"
    elif end - start > most and sum(text.count(mark, start, end) for mark in ",[{") > most:
        limit = f"{most:,} commas and brackets"
    else:
        return
    raise OverflowError(f"the JSON is past the limit of {limit}. Split it.")


def _invalid(error: Exception, column: bool = True) -> str:
    if isinstance(error, RecursionError):
        return too_deep()
    if not isinstance(error, json.JSONDecodeError):
        return "this is not valid JSON: a number is too long."
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"this is not valid JSON: {cause[0].lower()}{cause[1:]}{f' at column {error.colno}' * column}."


def _lines(source: Source) -> Iterator[ParsedValue | FileProblem]:
    for number, line in enumerate(source.lines(), 1):
        try:
            _check_size(line, 0, len(line))
        except OverflowError as error:
            yield source.problem(number, str(error))
            continue
        try:
            if len(line) > _LONGEST_FOR_ORJSON:
                raise ValueError
            value = orjson.loads(line)
            if type(value) is dict and type(value.get("id")) is float:  # orjson rounds huge integers.
                value = _LENIENT.decode(line)
        except (ValueError, RecursionError):
            if BAD_BYTE in line:
                yield source.problem(number, source.undecodable())
                continue
            # Joined files have a byte order mark inside, and lines cut from an array end in a comma.
            line = line.lstrip("\ufeff").rstrip().rstrip("\x1a").removesuffix(",")
            if not line:
                continue
            try:
                value = _LENIENT.decode(line)
            except (ValueError, RecursionError) as error:
                yield source.problem(number, f"{_invalid(error)} Each line must hold one whole document.")
                continue
        yield ParsedValue(number, None, value)


class _Buffer:
    """The part of a stream that has been read and not yet parsed."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.text = ""
        self.at = 0
        self.line = 1

    def grow(self) -> bool:
        more = self.stream.read(max(_BLOCK, len(self.text) - self.at))
        if more:
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def advance(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def peek(self) -> str:
        while True:
            space = _SPACE.match(self.text, self.at)
            self.advance(space.end() if space else self.at)
            if self.at < len(self.text) or not self.grow():
                return self.text[self.at : self.at + 1]

    def skip(self, sign: str) -> bool:
        if found := self.peek() == sign:
            self.advance(self.at + 1)
        return found

    def until(self, sign: str) -> Iterator[None]:
        """Stop at each element of the array or object that ends with `sign`."""
        while not self.skip(sign):
            yield
            self.skip(",")

    def take(self) -> tuple[Any, bool]:
        """The next value, and whether it has undecodable bytes."""
        while True:
            try:
                value, end = _LENIENT.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 16
                if cut_short:
                    _check_size(self.text, self.at, len(self.text))
                if cut_short and self.grow():
                    continue
                self.advance(error.pos)
                raise
            if end > len(self.text) - 3 and isinstance(value, int | float) and self.grow():
                continue  # The number may go on.
            _check_size(self.text, self.at, end)
            damaged = self.text.find(BAD_BYTE, self.at, end) >= 0
            self.advance(end)
            return value, damaged


def _sequence(source: Source) -> Iterator[ParsedValue | FileProblem]:
    with source.open() as stream:
        buffer, in_array, position = _Buffer(stream), False, 0
        while sign := buffer.peek():
            if sign == "," or sign == "[]"[in_array]:
                in_array ^= sign != ","
                buffer.advance(buffer.at + 1)
                continue
            line, position = buffer.line, position + 1
            try:
                value, damaged = buffer.take()
            except (ValueError, RecursionError, OverflowError) as error:
                cause = str(error) if isinstance(error, OverflowError) else _invalid(error, column=False)
                if position == 1:
                    raise source.unusable(cause, buffer.line) from None
                yield source.problem(buffer.line, f"{cause} Nothing from document {position} on was read.")
                return
            if damaged:
                yield source.problem(line, source.undecodable())
            else:
                yield ParsedValue(line, position if in_array else None, value)
        if in_array:
            yield source.problem(buffer.line, "the JSON array is never closed: the file was cut short.")


def _keys(buffer: _Buffer) -> Iterator[str]:
    """Each key of an object. The caller takes its value."""
    for _ in buffer.until("}"):
        key, _damaged = buffer.take()
        if not (isinstance(key, str) and buffer.skip(":") and buffer.peek()):
            raise ValueError
        yield key


def _outline(source: Source) -> dict[str, Any]:
    """The object that is the whole file, each list cut to its first value of each type. Or else {}."""
    outline: dict[str, Any] = {}
    with source.open() as stream:
        buffer = _Buffer(stream)
        try:
            for key in _keys(buffer) if buffer.skip("{") else ():
                if key in outline:
                    return {}
                if buffer.skip("["):
                    firsts: dict[type, Any] = {}
                    strays = 0
                    for element in (buffer.take()[0] for _ in buffer.until("]")):
                        firsts.setdefault(type(element), element)
                        if (strays := strays + (type(element) is not dict)) > _MOST_STRAYS:
                            return {}
                    outline[key] = list(firsts.values())
                else:
                    outline[key] = buffer.take()[0]
        except (ValueError, RecursionError, OverflowError):
            return {}
        return {} if buffer.peek() else outline


def _unwrapped(source: Source, wanted: str) -> Iterator[ParsedValue | FileProblem]:
    """The elements of one list in the object that `_outline` has been through."""
    with source.open() as stream:
        buffer = _Buffer(stream)
        buffer.skip("{")
        for key in _keys(buffer):
            if not buffer.skip("["):
                buffer.take()
                continue
            for position, _ in enumerate(buffer.until("]"), 1):
                line, (value, damaged) = buffer.line, buffer.take()
                if key == wanted:
                    yield (
                        source.problem(line, source.undecodable())
                        if damaged
                        else ParsedValue(line, position, value)
                    )
