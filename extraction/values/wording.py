"""Typed values as people read them. The sheet, its search and its files all take their words from here."""

import re
from decimal import Decimal
from typing import NamedTuple

from extraction.values.figures import iso_date

_DURATION = re.compile(
    r"P(?:(?P<year>[\d.]+)Y)?(?:(?P<month>[\d.]+)M)?(?:(?P<week>[\d.]+)W)?(?:(?P<day>[\d.]+)D)?"
    r"(?:T(?:(?P<hour>[\d.]+)H)?(?:(?P<minute>[\d.]+)M)?(?:(?P<second>[\d.]+)S)?)?"
)
_AMOUNT = re.compile(r"(-?\d{1,40}(?:\.(\d{1,40}))?) ([A-Z]{3})", re.ASCII)
_CENTS = re.compile(r"[.,]\d\d(?!\d)")
_WITHOUT_CENTS = frozenset({"CLP", "ISK", "JPY", "KRW", "PYG", "UGX", "VND", "XAF", "XOF"})


class Amount(NamedTuple):
    number: Decimal
    currency: str
    decimals: int  # How many it is shown with.

    @property
    def figure(self) -> str:
        """With no mark for thousands, so that any spreadsheet takes it for a number."""
        return f"{self.number:.{self.decimals}f}"


def amount_of(value: str) -> Amount | None:
    """For an amount in its own form, such as `104 EUR`."""
    if not (found := _AMOUNT.fullmatch(value)):
        return None
    number, decimals, currency = found.groups("")
    return Amount(Decimal(number), currency, max(len(decimals), 0 if currency in _WITHOUT_CENTS else 2))


def decimals_of(number: str, quote: str) -> int:
    """How many to show of a plain number. Its own form drops zeros, but an amount keeps its cents."""
    return max(len(number.partition(".")[2]), 2 if _CENTS.search(quote) else 0)


def in_words(value: str) -> str:
    """2027-03-04 and 2027-04-03 are too easily taken for each other, and few people read P30D."""
    if duration := _DURATION.fullmatch(value):
        units = ((number, unit) for unit, number in duration.groupdict().items() if number)
        return " ".join(f"{number} {unit}{'s' * (number != '1')}" for number, unit in units) or value
    day = iso_date(value)
    return f"{day.day} {day:%B} {day.year}" if day and day.isoformat() == value else value
