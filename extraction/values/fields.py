"""Readings that only a field's question makes safe: a figure that is asked for as an amount, and a place."""

import re
from dataclasses import replace

from extraction.labels import Conventions
from extraction.values.currencies import currencies_of_figure
from extraction.values.meaning import BARE_FIGURE, UNREAD, Reading
from extraction.values.money import read_money

_REALM = r"(?:(?:State|Commonwealth|Province|Territory|Emirate|Canton)\s+of\s+(?:the\s+)?)"
_NOT_A_PLACE = (
    r"(?!(?:without|with|applicable|excluding|except|as|in|that|which|regardless|shall|will|and|the|to|for"
    r"|by|or|any|governing|this|such|state|federal|internal|substantive|governed)\b)"
)
_WORD = rf"{_NOT_A_PLACE}(?-i:[A-Z])[\w'-]*"
_PLACE = rf"(?P<place>{_WORD}(?:\s(?:(?:of|and(?=\s(?:Wales|Tobago|Labrador)))\s)?{_WORD}){{0,4}})"
_LAWS = (
    re.compile(rf"\blaws?\b[^.;]{{0,60}}?\b(?:of|in)\s+(?:the\s+)?{_REALM}{_PLACE}", re.IGNORECASE),
    re.compile(rf"\blaws?\s+of\s+(?:the\s+)?{_PLACE}", re.IGNORECASE),
    re.compile(rf"\b{_PLACE}\s+laws?\b", re.IGNORECASE),
    re.compile(rf"\A(?:the\s+)?{_REALM}?{_PLACE}\Z", re.IGNORECASE),
)
_OF_A_PEOPLE = {
    "English": "England",
    "Scots": "Scotland",
    "Scottish": "Scotland",
    "Irish": "Ireland",
    "French": "France",
    "German": "Germany",
    "Swiss": "Switzerland",
    "Dutch": "Netherlands",
    "Italian": "Italy",
    "Spanish": "Spain",
    "Swedish": "Sweden",
    "Japanese": "Japan",
    "Israeli": "Israel",
}


def read_amount(text: str, conventions: Conventions) -> Reading:
    """As money, but a bare figure is in the currency of its document, or else in the one that was chosen."""
    if not BARE_FIGURE.fullmatch(text):
        return read_money(text, conventions)
    codes, remark = currencies_of_figure(conventions)
    readings = [read_money(f"{text} {code}", conventions) for code in codes]
    if len(readings) == 1:
        return replace(readings[0], note=remark) if readings[0].value else readings[0]
    choices = tuple(value for reading in readings for value in reading.values)
    return Reading(None, open_question=remark, choices=choices)


def read_jurisdiction(text: str, conventions: Conventions) -> Reading:
    """The place whose law a clause chooses."""
    for pattern in _LAWS:
        if found := pattern.search(text):
            place = found["place"]
            if place.isupper() and len(place) > 3:
                place = re.sub(r" (Of|And) ", lambda word: word[0].lower(), place.title())
            return Reading(_OF_A_PEOPLE.get(place, place))
    return UNREAD
