"""Checking a value that came with a span against the span's type and its quote."""

import re

from extraction.values import form_of, read_value
from extraction.values.comparison import (
    amounts_in,
    comparable,
    figures_in,
    same_amount,
    same_typed,
    same_words,
)
from extraction.values.meaning import BARE_FIGURE, Reading
from extraction.values.reader import MONEY_TYPES, ValueReader

_MEASURES = ("date", "duration", "percent", "dosage")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_SHOWN = 80  # Characters of a value in a note.


def check_claim(
    value: str, quoted: str, value_type: str, reading: Reading, reader: ValueReader
) -> tuple[str | None, str | None]:
    """The value to keep, and what is wrong with it. `reading` is that of the quote.

    A value that agrees with its quote gets the type's own form. One that fails stays as it came.
    """
    value_type = _without_its_question(value_type)
    if value == reading.value or not value.strip():
        return reading.value, None
    if value_type == "percent" and BARE_FIGURE.fullmatch(value):
        value += "%"
    if value_type in ("", "text"):
        return value, _contradiction(value, quoted) if _contradicts_untyped(value, quoted) else None
    if value.split() == quoted.split():
        return reading.value, None  # It only repeats the quote, so it settles nothing.
    if fault := type_fault(value, value_type):
        return value, fault
    if value_type in MONEY_TYPES:
        return _check_amount(value, quoted, reading, reader)
    own = reader.read_given(value_type, value)
    if value_type == "clause":  # Our reading of its kind is no more than a second opinion.
        return own.value or value, None
    meanings = reading.values or _with_a_year(quoted, value_type, own, reader)
    if not meanings:
        # With a note, the quote was understood, and has no single value.
        contradicts = bool(reading.note) or _has_other_figures(own.value or value, quoted, value_type)
        return (value, _contradiction(value, quoted)) if contradicts else (own.value or value, None)
    if value_type == "date" and own.value and _settles_the_century(own.value, quoted, meanings):
        return own.value, None
    same = {"jurisdiction": same_words, "email": _same_address}.get(value_type, same_typed)
    agreed = [meaning for meaning in meanings if any(same(meaning, x) for x in own.values or [value])]
    return _outcome(value, quoted, agreed, meanings)


def type_fault(value: str, value_type: str) -> str | None:
    """Why this is no value of its type."""
    value_type = _without_its_question(value_type)
    form = form_of(value_type)
    if not form or value_type == "jurisdiction" or (value_type in MONEY_TYPES and amounts_in(value)):
        return None
    own = read_value(value_type, value)
    if own.problem:
        return f"Its value, “{value[:_SHOWN]}”, fails a check. {own.problem}"
    return None if own.values or own.note else f"Its value, “{value[:_SHOWN]}”, is not {form}."


def _without_its_question(value_type: str) -> str:
    """A year is still a date, though it is no sound answer where a day is asked for."""
    return "date" if value_type == "day" else value_type


def _check_amount(
    value: str, quoted: str, reading: Reading, reader: ValueReader
) -> tuple[str | None, str | None]:
    meanings = reading.values or reader.read_words("amount", quoted).values
    if meanings:
        return _outcome(
            value, quoted, [meaning for meaning in meanings if same_amount(meaning, value)], meanings
        )
    if figures_in(quoted).isdisjoint(abs(number) for number, _ in amounts_in(value)):
        return value, _contradiction(value, quoted)
    own = reader.read_given("amount", value)
    if own.value and not amounts_in(quoted):
        return own.value, None
    return own.value or value, "Nothing in the document gives the currency of its value."


def _has_other_figures(value: str, quoted: str, value_type: str) -> bool:
    """For a quote that could not be read: whether it has figures, and the value has none of them."""
    if value_type == "date":
        years = _YEAR.findall(quoted)
        return bool(years) and not any(year in value for year in years)
    return value_type in _MEASURES and bool(own := figures_in(quoted)) and own.isdisjoint(figures_in(value))


def _settles_the_century(value: str, quoted: str, meanings: tuple[str, ...]) -> bool:
    return not _YEAR.search(quoted) and any(value[2:] == meaning[2:] for meaning in meanings)


def _same_address(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


def _with_a_year(quoted: str, value_type: str, own: Reading, reader: ValueReader) -> tuple[str, ...]:
    """A source may know the year of "3 May", but it must keep to the day and the month."""
    if value_type != "date" or own.value is None:
        return ()
    return reader.read_given("date", f"{quoted} {own.value[:4]}").values


def _outcome(
    value: str, quoted: str, agreed: list[str], meanings: tuple[str, ...]
) -> tuple[str | None, str | None]:
    if not agreed:
        return value, _contradiction(value, quoted, meanings)
    return (agreed[0] if len(agreed) == 1 else None), None


def _contradicts_untyped(value: str, quoted: str) -> bool:
    """With no type, a value may be anything, such as an id. Only two measures of one kind can disagree."""
    if comparable(value) == comparable(quoted) and not amounts_in(value):
        return False
    verdicts = [same_amount(value, quoted)] if amounts_in(value) and amounts_in(quoted) else []
    for kind in _MEASURES:
        own, read = read_value(kind, value), read_value(kind, quoted)
        if read.values and (own.values or own.problem):
            verdicts.append(any(same_typed(one, other) for one in own.values for other in read.values))
    return bool(verdicts) and not any(verdicts)


def _contradiction(value: str, quoted: str, meanings: tuple[str, ...] = ()) -> str:
    said = " or ".join(meanings[:3]) or f"“{quoted[:_SHOWN]}”"
    return f"Its value, “{value[:_SHOWN]}”, is not what the text says: {said}."
