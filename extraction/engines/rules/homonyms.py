"""Matches whose neighbours are sound, but which may not be values at all.

A unit of one or two letters has other meanings: `21 bp` may be base pairs, and `2p` a chromosome's arm. A
figure may be the number of a page or a heading, and a minus may be the dash of a range.
"""

import re

from extraction.engines.rules.proposal import Proposal, before

_DOUBTED = 0.7
_AROUND = 200  # Characters on each side in which the subject must show.
_SHORT_UNITS = {
    "money": re.compile(r"[\d.,]+[\s-]?(?:p|c|ct)|(?!RM|Rs)[A-Z][A-Za-z]?\d{1,3}"),
    "percent": re.compile(r".*\d[\s-]?bps?", re.IGNORECASE | re.DOTALL),
}
_OF_MONEY = re.compile(
    r"[$£€¥]|\b(?:pric|cost|pay|paid|fees?\b|charg|tax|dividend|share|spread|yield|margin|interest|libor|bond"
    r"|loan|total|cash|earn|sale|sold|sell|buy|bought|worth|spen[dt]|amount|rent|bank|basis\s+point)",
    re.IGNORECASE,
)
_HOUR = re.compile(r"(?:[1-9]|1[0-2])p")
_OF_TIME = re.compile(r"\d[ap]m?-\d|\d:\d\d ?[AaPp]")
_AFTER_A_FIGURE = re.compile(r"[\d%]\s{1,3}\Z")
_HEADING = re.compile(r"\d+(?:\.\d+)*\.?(?:\t|\s{2,})[A-Z]|\d+\.\d+\s[A-Z][a-z]")
_ENDS_A_LINE = re.compile(r"\d+[^\S\n]*\n")
_NUMBERED = re.compile(r"\b(?:page|section|article|clause|item|table|figure|no\.)\s\Z", re.IGNORECASE)


def doubt_homonym(text: str, value_type: str, found: Proposal) -> None:
    if found.sure > _DOUBTED and (cause := _other_meaning(text, value_type, found)):
        found.sure, found.note = _DOUBTED, found.note or cause


def _other_meaning(text: str, value_type: str, found: Proposal) -> str:
    start, end = found.start, found.end
    short = _SHORT_UNITS.get(value_type)
    if (
        short
        and short.fullmatch(text, start, end)
        and not _OF_MONEY.search(text, max(0, start - _AROUND), end + _AROUND)
    ):
        return "Its unit has other meanings, and nothing near it speaks of money."
    if _HOUR.fullmatch(text, start, end) and _OF_TIME.search(text, max(0, start - 30), end + 30):
        return "It may be a time of day."
    if text[start] in "-–" and before(_AFTER_A_FIGURE, text, start, 4):
        return "Its minus may be the dash of a range."
    opens_a_line = not text[max(0, start - 1) : start].strip("\n")
    is_heading = opens_a_line and value_type == "duration" and _HEADING.match(text, start, end)
    if is_heading or (
        _ENDS_A_LINE.match(text, start, end) and (opens_a_line or before(_NUMBERED, text, start, 9))
    ):
        return "Its figure may be the number of a page or a heading."
    return ""
