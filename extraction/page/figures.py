"""The figures in a phrase, as a table or a list of totals prints them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from extraction.page.grid import Phrase
from extraction.values.currencies import CODES
from extraction.values.figures import FIGURE, numbers_in

SIGN = rf"(?:[A-Z]{{0,3}}[$€£¥₹]|{'|'.join(sorted(CODES))}|RM|Rs\.?|Fr\.)"  # Of a currency.
SIGN_ALONE = re.compile(rf"(?<![^\W\d]){SIGN}(?![^\W\d])")  # No part of a word.
OPEN_MARK = "Its mark may be for thousands or decimals."
_MINUS_BEFORE = re.compile(
    rf"(?:(?:^[-−–]\s?|\./\.\s?|(?<=[\s:(])[-−–])(?:{SIGN}\s?)?|(?<![a-z]){SIGN}\s?[-−–]\s?)\Z"
)
_MINUS_AFTER = re.compile(rf"(?:\s?{SIGN})?(?:[-−](?!\S)|\s[-−]\Z|\s?CR\b)")
_BRACKET_BEFORE = re.compile(rf"^(?:{SIGN}\s?)?\((?:{SIGN}\s?)?\Z")
_BRACKET_AFTER = re.compile(rf"(?:\s?{SIGN})?\)\Z")
_SIGN_BEFORE = re.compile(rf"(?<![A-Za-z]){SIGN}\s?[-−–]?\Z")
_SIGN_AFTER = re.compile(rf"\s?{SIGN}(?![a-z])")
_NO_DECIMAL_POINT = re.compile(r"(?<=[^\W\d_]|\.)\.")  # As after "Rs", or in a row of dots.
_IN_A_CODE_BEFORE = re.compile(r"(?:[^\W\d_]|\w[-/]|\d:|[#*])\Z")
_IN_A_CODE_AFTER = re.compile(r"[-/:]\d|[^\W\d_]+[-/]?\d")
_NO_CENTS = re.compile(r"[.,][-–—]")
_PERCENT = re.compile(r"\s?%")
_WORD = re.compile(r"[^\W\d_]+")
_MOST_UNIT_LETTERS = 10
_LONGEST_FIGURE = 20


class Figure(NamedTuple):
    start: int
    end: int
    number: Decimal
    decimals: int
    is_percent: bool
    is_money: bool  # It has cents or a currency's sign.
    is_open: bool  # Its mark may be for thousands or for decimals. `number` takes it for thousands.


def figures_in(phrase: Phrase, decimal_mark: str) -> list[Figure]:
    """Those that are no part of a date, a time or a code."""
    found = _figures(phrase.text, decimal_mark)
    return [one._replace(start=one.start + phrase.start, end=one.end + phrase.start) for one in found]


def only_figure(phrase: Phrase, decimal_mark: str) -> Figure | None:
    """That of a phrase which has nothing else, but for a unit or a currency."""
    figures = figures_in(phrase, decimal_mark)
    if len(figures) != 1:
        return None
    before = _WORD.findall(phrase.text[: figures[0].start - phrase.start])
    after = _WORD.findall(phrase.text[figures[0].end - phrase.start :])
    if figures[0].is_percent:  # With a word, it is a label: "VAT 20%".
        return None if before or len("".join(after)) > 1 else figures[0]
    if before and len(before[0]) > 2 and not _SIGN_AFTER.fullmatch(before[0]):
        return None
    is_bare = (
        len("".join(before)) <= 3
        and len(after) <= 2
        and len("".join(after)) <= _MOST_UNIT_LETTERS - 3 * (len(after) > 1)
    )
    return figures[0] if is_bare else None


@lru_cache(maxsize=4096)
def _figures(text: str, decimal_mark: str) -> tuple[Figure, ...]:
    return tuple(_read(text, decimal_mark))


def _read(text: str, decimal_mark: str) -> Iterator[Figure]:
    for found in FIGURE.finditer(_NO_DECIMAL_POINT.sub(" ", text)):
        digits, end = found[0].lstrip("-−"), found.end()
        start = end - len(digits)
        reach = max(0, start - 12)
        has_sign = bool(_SIGN_BEFORE.search(text, reach, start))
        is_code = _IN_A_CODE_AFTER.match(text, end) or (
            not has_sign and _IN_A_CODE_BEFORE.search(text, reach, start)
        )
        numbers = [Decimal(number) for number in numbers_in(digits)]
        if is_code or not numbers or len(digits) > _LONGEST_FIGURE:
            continue
        number = min(numbers) if decimal_mark and decimal_mark in digits else max(numbers)
        decimals = _decimals(digits, number)
        is_percent = bool(_PERCENT.match(text, end))
        is_money = decimals >= 2 or has_sign or _SIGN_AFTER.match(text, end) or _NO_CENTS.match(text, end)
        signed = _with_minus(text, start, end)
        yield Figure(
            *(signed or (start, end)),
            -number if signed else number,
            decimals,
            is_percent,
            bool(is_money) and not is_percent,
            len(numbers) > 1 and not decimal_mark,
        )


def _decimals(digits: str, number: Decimal) -> int:
    """As printed: 2 for `5,00`, and none for `5,000` where that is five thousand."""
    *before, last = re.split(r"[.,]", digits)
    return len(last) if before and not (number and number == int(re.sub(r"\D", "", digits))) else 0


def _with_minus(text: str, start: int, end: int) -> tuple[int, int] | None:
    """Its place with whatever makes it negative: `-$5`, `€ -5`, `5,00-`, `5.00 CR` or `(5.00)`."""
    if before := _MINUS_BEFORE.search(text, max(0, start - 12), start):
        return before.start(), end
    if after := _MINUS_AFTER.match(text, end):
        return start, after.end()
    is_bracketed = _BRACKET_BEFORE.search(text, 0, start) and _BRACKET_AFTER.match(text, end)
    return (0, len(text)) if is_bracketed and not text[start:end].isdigit() else None
