"""Readings that only a field's question makes safe: a figure that is asked for as an amount, and a place."""

import re
from dataclasses import replace

from extraction.labels import Conventions
from extraction.values.currencies import CODES, LOCAL_SIGNS, UNSETTLED, currencies_of_figure
from extraction.values.meaning import BARE_FIGURE, UNREAD, Reading, one_of
from extraction.values.money import read_money

LOCAL_SIGN = "|".join(map(re.escape, LOCAL_SIGNS))
_LOCAL = re.compile(
    rf"(?:(?P<before>{LOCAL_SIGN}) ?)?(?P<figure>-?\d[\d.,' ]*?-{{0,2}})(?(before)| ?(?P<after>{LOCAL_SIGN}))"
)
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
    if local := _LOCAL.fullmatch(text):
        return _in_currency(local["figure"], LOCAL_SIGNS[local["before"] or local["after"]], conventions)
    if not BARE_FIGURE.fullmatch(text):
        return read_money(text, conventions)
    codes, remark = currencies_of_figure(conventions)
    readings = [_in_currency(text, code, conventions) for code in codes]
    if len(readings) == 1 and remark != UNSETTLED:
        return replace(readings[0], note=remark) if readings[0].value else readings[0]
    choices = tuple(value for reading in readings for value in reading.values)
    return Reading(None, open_question=remark, choices=choices)


def _in_currency(figure: str, code: str, conventions: Conventions) -> Reading:
    """The grammar knows only the common codes, and a rare one's figures are read as those of dollars."""
    if code in CODES:
        return read_money(f"{figure} {code}", conventions)
    values = read_money(f"{figure} USD", conventions).values
    return one_of((x.replace("USD", code) for x in values), "The mark may be for thousands or for decimals.")


def read_jurisdiction(text: str, conventions: Conventions) -> Reading:
    """The place whose law a clause chooses."""
    for pattern in _LAWS:
        if found := pattern.search(text):
            place = found["place"]
            if place.isupper() and len(place) > 3:
                place = re.sub(r" (Of|And) ", lambda word: word[0].lower(), place.title())
            return Reading(_OF_A_PEOPLE.get(place, place))
    return UNREAD
