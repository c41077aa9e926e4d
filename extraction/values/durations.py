"""Lengths of time, as ISO 8601 durations such as `P30D`."""

import re
from decimal import Decimal

from extraction.labels import Conventions
from extraction.values.meaning import UNREAD, Reading, one_of
from extraction.values.numbers import (
    AND_FRACTION,
    NUMBER,
    TO,
    any_of,
    grammar,
    plain,
    read_measure,
    read_number,
)

# Each unit as a multiple of an ISO 8601 one. Lower case is for the time of day.
UNITS = {
    name: (int(size[:-1]), size[-1])
    for names, size in {
        "century centuries": "100Y",
        "decade": "10Y",
        "year yr": "1Y",
        "month mo": "1M",
        "fortnight": "2W",
        "week wk": "1W",
        "day night": "1D",
        "hour hr h": "1h",
        "minute min": "1m",
        "second sec": "1s",
    }.items()
    for name in names.split()
}
_KIND = (
    r"(?:business|working|work|trading|banking|calendar|consecutive|full|more|additional|further|straight"
    r"|clear|successive|whole)"
)
UNIT = rf"(?:{any_of(UNITS.keys() - {'h'})}s?\b|h\b)"
_OF = rf"(?:(?:(?<=half|rter)|(?<=rters)) of(?: an?)?)?(?: |~)?(?:{_KIND}(?: |~)){{0,2}}"
# "An hour and a half", but not "a week and a half day" or "a year and a quarter of the fee".
_AND_PART = (
    rf"(?:{AND_FRACTION}(?!(?: |~)(?:(?:of|an?|the)\b|{UNIT}))|(?: |~)and(?: |~)a(?: |~)half(?= of\b))"
)
LENGTH = rf"(?:{NUMBER}|an?(?= )){_OF}{UNIT}{_AND_PART}?"
AFTER_NUMBER = rf"(?:{_KIND}|{UNIT}|h\d)"  # The first word after the number.
CLOCKED = r"(?-i:(\d{1,3})h\x20?([0-5]?\d)m(?:in)?)\b"  # As in 1h 30m.

_CLOCKED = re.compile(CLOCKED)
_PIECE = grammar(rf"(?:,? (?:and )?)?({NUMBER}|an?(?= )){_OF}({UNIT})({_AND_PART})?")
_LEAD = grammar(r"(?:(?:for|within|about|approximately|around|up to|at least|over|a period of) ){0,3}")
_LOW = grammar(rf"({NUMBER}){TO}")
_ISO = re.compile(r"P(?=T?\d)(?:N[YMWD]){0,4}(?:T(?:N[HMS]){1,3})?".replace("N", r"\d+(?:\.\d+)?"))
_WORKING = re.compile("business|work|trading|banking", re.IGNORECASE)


def read_duration(text: str, conventions: Conventions) -> Reading:
    if _ISO.fullmatch(text.upper()):
        return Reading(text.upper())
    if clocked := _CLOCKED.fullmatch(text):
        return Reading(f"PT{int(clocked[1])}H{int(clocked[2])}M")
    at = lead.end() if (lead := _LEAD.match(text)) else 0
    if not _PIECE.match(text, at) and _LOW.match(text, at):
        return Reading(None, note="A range has no single length.")
    first: dict[str, Decimal] = {}
    second: dict[str, Decimal] = {}  # The same, by the figures in brackets.
    while at < len(text):
        piece = _PIECE.match(text, at)
        if not piece or not (numbers := read_measure(piece[1])):
            return UNREAD
        size, unit = UNITS.get(piece[2].lower()) or UNITS.get(piece[2].lower()[:-1]) or (0, "")
        part = (read_number(piece[3]) or 0) if piece[3] else 0
        for lengths, number in ((first, numbers[0]), (second, numbers[-1])):
            lengths[unit] = lengths.get(unit, 0) + (number + part) * size
        at = piece.end()
    if not first or "" in first:
        return UNREAD
    if _WORKING.search(text):
        return Reading(None, note="It counts working time, which has no fixed length in the calendar.")
    return one_of(
        map(_written, (first, second)),
        "The words and the figures give different lengths."
        if "(" in text
        else "The full stop may mark thousands or decimals.",
    )


def _written(lengths: dict[str, Decimal]) -> str:
    days, time = (
        "".join(plain(lengths[unit]) + unit.upper() for unit in units if unit in lengths)
        for units in ("YMWD", "hms")
    )
    return f"P{days}T{time}" if time else f"P{days}"
