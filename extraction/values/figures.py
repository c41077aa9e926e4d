"""Plain numbers, which a cell holds as exact decimals."""

import re
from datetime import date
from decimal import Decimal

from extraction.labels import Conventions
from extraction.values.meaning import APOSTROPHES, UNREAD, Reading, one_of

# With any marks for thousands and decimals. A space parts thousands only in groups of three.
FIGURE = re.compile(
    rf"(?<![\d.,])(?:(?<![\w)])[-−])?(?:\d{{1,3}}(?:[\x20\u00a0\u202f{APOSTROPHES}]\d{{3}}(?!\d))+|\d+)(?:[.,]\d+)*"
)
_DECIMAL = re.compile(r"-?\d{1,40}(?:\.\d{1,40})?", re.ASCII)
_WITH_POINT = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?")
_WITH_COMMA = re.compile(r"-?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")
_GROUPING = str.maketrans(dict.fromkeys(f" \u00a0\u202f{APOSTROPHES}") | {"−": "-"})
_QUESTION = "The mark may be for thousands or for decimals."


def decimal_of(value: str) -> Decimal | None:
    """For a number in its own form."""
    return Decimal(value) if _DECIMAL.fullmatch(value) else None


def written(number: Decimal) -> str:
    text = f"{number:f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text) if number else "0"


def iso_date(value: str) -> date | None:
    """For a whole day in its own form."""
    try:
        return date.fromisoformat(value) if len(value) == 10 and value[4] == "-" else None
    except ValueError:
        return None


def numbers_in(figure: str) -> list[str]:
    """All that one figure can mean."""
    bare, found = figure.translate(_GROUPING), []
    if len(bare) <= 60 and _WITH_POINT.fullmatch(bare):
        found.append(bare.replace(",", ""))
    if len(bare) <= 60 and _WITH_COMMA.fullmatch(bare):
        found.append(bare.replace(".", "").replace(",", "."))
    return list(dict.fromkeys(written(Decimal(number)) for number in found))


def read_number(text: str, conventions: Conventions) -> Reading:
    """A figure, with any sign or unit beside it, or a number in words."""
    from extraction.values.money import read_money

    if FIGURE.fullmatch(text):
        return _read_figure(text, conventions)
    if text.endswith("-") and FIGURE.fullmatch(text[:-1]):  # As accounts write a minus.
        return _read_figure(f"-{text[:-1]}", conventions)
    amounts = read_money(text, conventions).values or read_money(f"{text} EUR", conventions).values
    if amounts:
        return one_of((written(Decimal(amount.split()[0])) for amount in amounts), _QUESTION)
    figures = FIGURE.findall(text)
    return _read_figure(figures[0], conventions) if len(figures) == 1 else UNREAD


def _read_figure(figure: str, conventions: Conventions) -> Reading:
    numbers = numbers_in(figure)
    if len(numbers) == 2 and (mark := conventions.settled.decimal_mark):
        with_point, with_comma = numbers
        return Reading(with_point if mark == "." else with_comma)
    return one_of(numbers, _QUESTION)


def read_integer(text: str, conventions: Conventions) -> Reading:
    numbers = read_number(text, conventions).values
    whole = [number for number in numbers if "." not in number]
    return one_of(whole, _QUESTION) if whole or not numbers else Reading(None, "It is not a whole number.")
