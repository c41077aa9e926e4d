"""When two ways of writing say the same. Amounts are compared as amounts, and never as strings of digits."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

from extraction.labels import Conventions
from extraction.values import read_value
from extraction.values.figures import FIGURE, decimal_of, numbers_in
from extraction.values.marks import marks_agree
from extraction.values.meaning import BARE_FIGURE

Amount = tuple[Decimal, str]  # With its currency's code, which a bare figure lacks.

_NO_CHOICES = Conventions(currency="")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATIVE = re.compile(r"\s*[-−]\D{0,4}\d|\D{1,4}(?<![^\W\d_])[-−]\d")
_CODE_WITH_ZEROS = re.compile(r"0\d")
_WITH_EXPONENT = re.compile(r"-?\d{1,40}(?:\.\d{1,40})?[eE][-+]?[0-3]?\d", re.ASCII)
_LONGEST_AMOUNT = 300


def plain(text: str) -> str:
    """Without case, spacing or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def comparable(text: str) -> str:
    """As `plain`, but with the marks that change a number: 1.50 is not 150, nor -5 the same as 5 or 5%.

    Stored models have learned these keys, so they must not change. Texts that share one may still differ, as
    `1/2` and `12` do: ask `same_text`.
    """
    pieces, at = ["-" if _NEGATIVE.match(text) else ""], 0
    for number in _NUMBER.finditer(text):
        is_percent = text[number.end() : number.end() + 2].lstrip().startswith("%")
        pieces += [plain(text[at : number.start()]), _with_its_point(number[0]), "%" * is_percent]
        at = number.end()
    return "".join(pieces) + plain(text[at:])


def _with_its_point(number: str) -> str:
    """The last mark is a decimal point, unless it groups thousands or separates the parts of a date."""
    whole, mark, decimals = number.rpartition(max(".,", key=number.rfind))
    groups_thousands = len(decimals) == 3 and whole.isdigit() and int(whole[:4]) > 0
    if not mark or mark in whole or groups_thousands:
        return plain(number)
    return f"{plain(whole)}.{plain(decimals)}"


def amounts_in(text: str) -> frozenset[Amount]:
    """Every amount that the whole of this text can mean. There are none if it is no amount or figure."""
    return _amounts_in(text.strip()) if len(text) <= _LONGEST_AMOUNT else frozenset()


@lru_cache(maxsize=4096)
def _amounts_in(text: str) -> frozenset[Amount]:
    if text[:1] + text[-1:] == "()" and BARE_FIGURE.fullmatch(text[1:-1]):
        text = f"-{text[1:-1]}"  # As a spreadsheet shows a negative amount.
    is_bare = bool(BARE_FIGURE.fullmatch(text))
    if is_bare and _CODE_WITH_ZEROS.match(text):
        return frozenset()
    # Euros are written with either decimal mark, so they give a bare figure all of its readings.
    values = read_value("money", f"{text} EUR" if is_bare else text, _NO_CHOICES).values
    return frozenset((Decimal(number), "" if is_bare else code) for number, code in map(str.split, values))


def same_amount(one: str, other: str) -> bool:
    """Whether both are amounts, and can mean the same one. A bare figure fits any currency."""
    return any(
        number == other_number and (code == other_code or not code or not other_code)
        for number, code in amounts_in(one)
        for other_number, other_code in amounts_in(other)
    )


def number_meant(text: str) -> Decimal | None:
    """The one number that all of this text can mean, as for `6.5025E+2`, `1,250.50` or `€12`."""
    text = text.strip().removeprefix("+")
    if decimal_of(text) is not None or _WITH_EXPONENT.fullmatch(text):
        return Decimal(text)
    is_figure = FIGURE.fullmatch(text)
    numbers = set(map(Decimal, numbers_in(text))) if is_figure else {one for one, _ in amounts_in(text)}
    return numbers.pop() if len(numbers) == 1 else None


def same_text(one: str, other: str) -> bool:
    """Without case or spacing, and without any punctuation that leaves figures and addresses as they are."""
    return comparable(one) == comparable(other) and marks_agree(one, other)


def same_words(one: str, other: str) -> bool:
    """Two amounts by their value, and anything else as text."""
    if amounts_in(one) and amounts_in(other):
        return same_amount(one, other)
    return same_text(one, other)


def same_typed(one: str, other: str) -> bool:
    """Whether two typed values are one: `P2Y` is `P24M`, and `5.00 USD` is `5 USD`."""
    return in_small_units(one) == in_small_units(other) or same_amount(one, other)


def in_small_units(value: str) -> str:
    """Whole years as months, and whole weeks as days. Any other value stays as it is."""
    if not (length := re.fullmatch(r"P(\d{1,9})([YW])", value)):
        return value
    return f"P{12 * int(length[1])}M" if length[2] == "Y" else f"P{7 * int(length[1])}D"


def figures_in(text: str) -> set[Decimal]:
    """Every number, without its sign, that the figures of any text can mean."""
    return {number for figure in _NUMBER.findall(text) for number, _ in amounts_in(figure)}
