"""Dates as ISO 8601: a day, a month, a year, or an interval `first/last` of those.

Nothing is guessed from today's date, so a text has the same value whenever it is read.
"""

import re
from dataclasses import replace
from datetime import date

from extraction.labels import Conventions
from extraction.values.languages import ENGLISH, LANGUAGES, OTHER_LANGUAGES
from extraction.values.meaning import UNREAD, Reading, one_of
from extraction.values.numbers import any_of, grammar
from extraction.values.translation import date_in_english

MONTH_NAMES = list(ENGLISH.months)
MONTHS = ENGLISH.months | ENGLISH.short_months
WEEKDAYS = ENGLISH.weekdays
WEEKDAY_NAMES = [name for name in WEEKDAYS if name.endswith("day")]
ORDINALS = ENGLISH.ordinals | {word.replace(" ", "-"): day for word, day in ENGLISH.ordinals.items()}

MONTH = rf"(?:{any_of(MONTH_NAMES)}\b|{any_of(MONTHS.keys() - set(MONTH_NAMES))}\b(?:\.(?=,? ?\d))?)"
WEEKDAY = rf"(?:{any_of(WEEKDAYS)}\b)"
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)\b|{any_of(ORDINALS)}\b)"

_LEAD = grammar(rf"(?:{any_of(ENGLISH.date_leads)} ){{0,3}}")
_WEEKDAY = grammar(rf"({WEEKDAY})\.?,? (?:the )?")
_TIME = grammar(
    r"(?:T|(?<=\d{4}):|,? (?:at )?)"
    r"\d\d?(?::\d\d[\d:.]{0,13} ?(?:[ap]\.?m)?| ?[ap]\.?m) ?(?:Z|UTC|GMT|[+-][\d:]{2,5})?$"
)
_ORDINAL = grammar(rf"\b{ORDINAL}")
_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>[a-z]{3,9})\.?", r"(?P<year>\d{4}|'\d\d)"
_LAST = r"(?: ?(?:-|to|through|and) ?(?P<last>\d\d?))?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"{_DAY}\.?{_LAST}(?: day)?(?: of)? {_MONTH}(?: ?,? ?(?:of |in the year )?{_YEAR})?",
        rf"{_MONTH}(?: |(?<=\.))(?:the )?{_DAY}{_LAST}(?:(?: ?, ?| | of ){_YEAR})?",
        rf"{_MONTH}(?:,? (?:of )?|-){_YEAR}",
        rf"{_MONTH}-(?P<year>\d\d)",
        rf"{_DAY}[-/ ]?{_MONTH}[-/ ]?(?P<year>\d{{4}}|\d\d)",
        rf"{_MONTH}[-/]{_DAY}[-/](?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[-/. ](?P<month>\d\d?|[a-z]{{3,9}})[-/. ]{_DAY}",
        r"(?P<year>\d{4})-(?P<month>0\d|1[0-2])",
        r"(?P<month>\d\d?)/(?P<year>\d{4})",
        r"(?P<year>\d{4}) ?[年년](?: ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日号일])?)?",
        r"(?:a\.?d\.? )?(?P<year>[12]\d{3})",
        r"(?P<year>\d{1,4}) ?(?:a\.?d|c\.?e)",
    )
]
_NUMERIC = re.compile(r"(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)")
_DECADE = re.compile(r"([12]\d\d)0'?s")
_PARTS_OF_YEAR = [
    re.compile(form)
    for form in (
        r"(?P<size>[qh])(?P<n>[1-4])(?:,? |[-/]| ?')(?P<year>\d{4}|\d\d)",
        r"(?P<n>[1-4])[ -]?(?P<size>[qh])(?:uarter|alf)?(?: of)?,? ?'?(?P<year>\d{4}|\d\d)",
        r"(?P<year>\d{4})[- ]?(?P<size>[qh])(?P<n>[1-4])",
    )
]
_RANGE = re.compile(r" (?:-|to|through|until|and) |(?<=\d{4})-(?=\d{4}$)|(?<=\d)/(?=\d{4}(?:-|$))")


def read_date(text: str, conventions: Conventions) -> Reading:
    if len(text) == 4 and text.isdecimal() and text[0] in "12":
        return Reading(text)  # The commonest date needs none of the grammar.
    text = _TIME.sub("", text).lower()
    if (reading := _read_english(text, conventions)) is not UNREAD:
        return reading
    if own := date_in_english(text, LANGUAGES.get(conventions.settled.language, ENGLISH)):
        return _read_english(own, conventions)
    translations = dict.fromkeys(date_in_english(text, language) for language in OTHER_LANGUAGES)
    readings = [_read_english(english, conventions) for english in translations if english]
    if len(values := {reading.value for reading in readings if reading.value}) > 1:
        return one_of(sorted(values), "The month has this name in more than one language.")
    return next((reading for reading in readings if reading is not UNREAD), UNREAD)


def read_day(text: str, conventions: Conventions) -> Reading:
    """For a field, which asks for one day. A year or a month keeps its value, for a person to judge."""
    reading = read_date(text, conventions)
    if reading.value is None or len(reading.value) == len("2027-05-03"):
        return reading
    given = "a period" if "/" in reading.value else "only a month" if "-" in reading.value else "only a year"
    return replace(reading, problem=f"The field asks for a day, and this is {given}.")


def _read_english(text: str, conventions: Conventions) -> Reading:
    text = text[lead.end() :] if (lead := _LEAD.match(text)) else text
    if (reading := _read_one(text, conventions)) is not UNREAD:
        return reading
    ends = [_read_one(end, conventions) for end in _RANGE.split(text)]
    if len(ends) != 2:
        return UNREAD
    if problem := ends[0].problem or ends[1].problem:
        return Reading(None, problem=problem)
    return _interval(ends[0].value, ends[1].value)


def _interval(first: str | None, last: str | None) -> Reading:
    if not first or not last or "/" in first + last:
        return UNREAD
    if first[: len(last)] > last:
        return Reading(None, problem="The period ends before it starts.")
    return Reading(f"{first}/{last}")


def _read_one(text: str, conventions: Conventions) -> Reading:
    weekday = None
    if named := _WEEKDAY.match(text):
        weekday, text = WEEKDAYS.get(named[1]), text[named.end() :]
    text = _ORDINAL.sub(lambda match: str(ORDINALS.get(match[0], match[0][:-2])), text)
    if numeric := _NUMERIC.fullmatch(text):
        return _read_numeric(int(numeric[1]), int(numeric[3]), numeric[4], weekday, conventions)
    if decade := _DECADE.fullmatch(text):
        return Reading(f"{decade[1]}0/{decade[1]}9")
    if "q" in text or "h" in text:
        for form in _PARTS_OF_YEAR:
            if part := form.fullmatch(text):
                return _read_part_of_year(part["year"], int(part["n"]), part["size"] == "q")
    for form in _FORMS:
        if not (match := form.fullmatch(text)):
            continue
        year, name, day, last_day = map(match.groupdict().get, ("year", "month", "day", "last"))
        month = int(name) if name and name.isdecimal() else MONTHS.get(name or "")
        if name and month is None:
            continue
        first = _calendar(
            year if name or not year else year.zfill(4), month, int(day) if day else None, weekday
        )
        if not last_day or first.problem:
            return first
        end = _calendar(year, month, int(last_day), None)
        return _interval(first.value, end.value) if end.value else end
    return UNREAD


def _read_part_of_year(year: str, number: int, is_quarter: bool) -> Reading:
    months = 3 if is_quarter else 6
    first, last = (_calendar(year, m, None, None).value for m in (months * (number - 1) + 1, months * number))
    note = f"Read as a calendar {'quarter' if is_quarter else 'half-year'}."
    return Reading(f"{first}/{last}", note=note) if first and last else UNREAD


def _read_numeric(a: int, b: int, year: str, weekday: int | None, conventions: Conventions) -> Reading:
    readings = {"dmy": _calendar(year, b, a, weekday), "mdy": _calendar(year, a, b, weekday)}
    possible = {order: reading for order, reading in readings.items() if reading.value}
    if not possible:
        return readings["mdy" if b > 12 else "dmy"]
    orders = conventions.settled.date_orders
    # A person's choice gives way to the document's own dates, but not to its language alone.
    if conventions.date_order and not conventions.settled.shows_date_order:
        orders |= {conventions.date_order}
    if len(orders) == 1 and (order := min(orders)) in possible:
        return possible[order]
    return one_of(
        (reading.value or "" for reading in possible.values()),
        "The day and the month could be either way round.",
        next(iter(possible.values())).note,
    )


def _calendar(written_year: str | None, month: int | None, day: int | None, weekday: int | None) -> Reading:
    digits = (written_year or "2000").lstrip("'")  # With no year, 29 February may exist.
    year, note = int(digits), ""
    if len(digits) == 2:
        year += 1900 if year >= 69 else 2000  # As POSIX has it.
        note = f"The year is read as {year}."
    if month is not None and not 1 <= month <= 12:
        return Reading(None, problem=f"There is no month {month}.")
    if year == 0:
        return Reading(None, problem="There is no year 0.")
    try:
        found = date(year, month or 1, 1 if day is None else day)
    except ValueError:
        name = MONTH_NAMES[(month or 1) - 1].title() + (f" {year}" if written_year else "")
        return Reading(None, problem=f"{name} has no day {day}.")
    if not written_year:
        return Reading(None, note="The text gives no year.")
    # Before 1753 an English text may be using the Julian calendar.
    if day and weekday not in (None, found.weekday()) and year > 1752:
        return Reading(None, problem=f"{found} is a {WEEKDAY_NAMES[found.weekday()].title()}.")
    return Reading(found.isoformat()[: 10 if day else 7 if month else 4], note=note)
