"""The typed value of a span's text, whichever engine or reviewer set its edges."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module

from extraction.errors import InputError
from extraction.labels import Conventions
from extraction.values.figures import decimal_of, written
from extraction.values.meaning import APOSTROPHES, UNREAD, Reading

__all__ = ["Reading", "check_typed_value", "form_of", "read_value"]

# For each type: the module that reads it, and the form that a person is asked to type.
_TYPES = {
    "date": ("dates", "an ISO 8601 date, such as 2027-05-03, 2027-05 or 2027-05-03/2027-05-07"),
    "day": ("dates", "an ISO 8601 date, such as 2027-05-03"),
    "duration": ("durations", "an ISO 8601 duration, such as P30D or PT4H"),
    "money": ("money", "an amount and a currency code, such as 1200.50 USD"),
    "percent": ("percents", "a percentage, such as 12.5%"),
    "dosage": ("dosages", "an amount and a unit, such as 5 mg or 5 mg twice daily"),
    "clause": ("clauses", "one of governing_law, assignment, termination, renewal, liability, exclusivity"),
    "amount": ("fields", "an amount and a currency code, such as 1200.50 USD"),
    "jurisdiction": ("fields", "the name of a place, such as New York"),
    "number": ("figures", "a number, such as 1200.5"),
    "integer": ("figures", "a whole number, such as 12"),
    "currency": ("money", "a currency's code, such as EUR"),
    "reference": ("identifiers", "a reference, such as RE-2027/014"),
    "tax_id": ("identifiers", "a VAT or tax number, such as DE136695976"),
    "card": ("identifiers", "a card number of 12 to 19 digits"),
    "iban": ("identifiers", "an IBAN, such as GB82WEST12345698765432"),
    "ipv4": ("identifiers", "an IPv4 address, such as 192.0.2.1"),
    "email": ("identifiers", "an email address, such as billing@example.com"),
}
_LONGEST_VALUE = 300
_LONGEST_TEXT = 2_000
_LONGEST_CLAUSE = 20_000
_PLAIN = str.maketrans(
    dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\ufeff")
    | {"’": "'", "⁄": "/", "·": ".", "⋅": ".", "∙": "."}
)
_FRACTION_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[¼½¾⅓⅔⅛⅜⅝⅞])")
# NFKC would join a raised digit to the figure before it, and turn an accent into a space.
_RAISED_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹₀-₉])")
_APOSTROPHE = re.compile(rf"(?<=\d)[{APOSTROPHES}](?=\d)")
_NO_CONVENTIONS = Conventions(currency="")


def read_value(value_type: str, text: str, conventions: Conventions = Conventions()) -> Reading:  # noqa: B008
    """Never raises. Text that is not understood, or has no absolute value, gives `Reading(None)`."""
    if value_type == "text":  # A field with no type, where its value has to be stored.
        return Reading(" ".join(text.split())[:_LONGEST_TEXT])
    if value_type not in _TYPES or len(text) > _LONGEST_CLAUSE:
        return UNREAD
    if len(text) <= _LONGEST_VALUE:
        return _read_short(value_type, text, conventions)
    is_long = value_type in ("clause", "jurisdiction")
    return _reader(value_type)(_tidy(text), conventions) if is_long else UNREAD


def form_of(value_type: str) -> str:
    """How a value of this type is written, for a message. Empty where any text will do."""
    return _TYPES[value_type][1] if value_type in _TYPES else ""


def check_typed_value(value_type: str, value: str, quoted: str = "") -> str:
    """The canonical form of a value that a person typed. Raises InputError naming the form expected.

    One that fails its check is taken for a slip of the hand, unless it is just what its quote says.
    """
    value = value.strip()
    if value_type not in _TYPES:
        return value
    if value_type == "day":
        value_type = "date"  # A person may know that the document gives no more than a month.
    if value_type == "number" and (number := decimal_of(value)) is not None:
        return written(number)  # In a number's own form, a point is never for thousands.
    reading = read_value(value_type, value, _NO_CONVENTIONS)
    if reading.value is None or (reading.problem and reading.value != read_value(value_type, quoted).value):
        cause = reading.problem or reading.open_question or "That value could not be read."
        raise InputError(f"{cause} Type {form_of(value_type)}.")
    return reading.value


@lru_cache(maxsize=4096)
def _read_short(value_type: str, text: str, conventions: Conventions) -> Reading:
    return _reader(value_type)(_tidy(text), conventions)


@cache
def _reader(value_type: str) -> Callable[[str, Conventions], Reading]:
    # A grammar is compiled when it is first needed, so that an idle process pays for none.
    return getattr(import_module(f"{__name__}.{_TYPES[value_type][0]}"), f"read_{value_type}")


def _tidy(text: str) -> str:
    """Plain characters and single spaces, without the punctuation that a loose edge takes in."""
    if not text.isascii():
        text = _APOSTROPHE.sub("'", _RAISED_AFTER_DIGIT.sub("^", text))
        text = unicodedata.normalize("NFKC", _FRACTION_AFTER_DIGIT.sub(" ", text)).translate(_PLAIN)
        text = "".join(str(unicodedata.decimal(character, character)) for character in text)
    return " ".join(text.split()).lstrip(" ,;:\"'“‘«").rstrip(" .,;:!?\"'”»。")
