"""Percentages and durations."""

import re

from extraction.engines.rules import figures
from extraction.engines.rules.proposal import Proposal, before
from extraction.values import durations, percents
from extraction.values.numbers import FIGURE, NUMBER, grammar

_PERCENT = grammar(rf"{percents.SHARE_OF}(?P<amount>{NUMBER})(?P<unit>{percents.UNIT}){percents.AGAIN}")
_BRACKETED_PERCENT = grammar(rf"{NUMBER} ?\( ?{FIGURE} ?% ?\)(?: per ?cent\b)?|{FIGURE}\)[\x20\t]{{0,3}}%")
_UNIT_FIRST = grammar(rf"per ?cent(?:age|s)? of {NUMBER}(?![\w%]| ?[\w%])")
_URL_ESCAPE = re.compile(r"%[2-9A-F][0-9A-F]")
_URL = re.compile(r"(?:://|www\.|\?\w+=)\S*\Z")
_REMAINDER = re.compile(r"= \d+ % \d+(?![\d.,]* ?%)")
_OF_RATES = grammar(r"\b(?:rates?|yields?|spreads?|margins?|hikes?|cuts?|sofr|libor|euribor)\b")
_BIT_RATE = grammar(r"\b(?:modem|baud|bit|bandwidth|serial|throughput|link|speed|transmi)")
_OF_A_CHANGE = grammar(r"%|\b(?:up|down|by|rose|fell|(?:in|de)creas\w+|margins?|rates?|share)\b|[+−]")

_DURATION = grammar(rf"{durations.CLOCKED}|{durations.LENGTH}")
_SMALLER_PART = grammar(rf"(?P<comma>,)? (?:and |(?!an? ))(?P<length>{durations.LENGTH})")
_AGE = grammar(r"(?: |~)(?:old|of age)\b| (?:or|and) (?:older|younger|over(?! \w)|above(?! \w))\b|\x20?/")
_RATE_OR_AGE = grammar(r"\b(?:every|aged?|age of|per|q) \Z")
_TIME_OF_DAY = grammar(r"(?:(?<=\d:)\d\d|0\d{3}|(?:(?<=\bat\x20)|(?<=until\x20))[012]\d[0-5]\d) ?h")
_CLOCK_TIME = grammar(r"(?:(?:[01]\d|2[0-3])\.?[0-5]\d|\d\.[0-4][05](?<!25)) ?(?:h|hrs?|hours)")
_ALSO_A_TIME = frozenset({"one day", "one night", "2day", "2night", "2nights"})
_FIGURATIVE = frozenset({"a minute", "a min", "a sec", "one sec"})
_COUNTS_AGE = re.compile(r"y(?:ea)?r|mo")
_SPEAKS_OF_AGE = grammar(
    r"(?:\b(?:age[ds]?|older|younger|elderly)\b(?:[^.;]|\.\d)*"
    r"|\b(?:men|women|adults|children|infants|people|persons|those) \(?(?:over|under|above|below|[<>≤≥]) ?)\Z"
)
_SHORTENED = grammar(rf",? (?:less|minus) {durations.LENGTH}")
_HEADING = re.compile(r"\n\s*[A-Z]|\d (?:[Dd]ay|[Ww]eek|[Mm]onth|[Yy]ear|[Hh]our) \d\Z|ty [a-z]+-[a-z]")
_TAKES_TIME = grammar(
    r"\b(?:for|within|after|in|over|about|than|least|almost|nearly|of|to|only|just|takes?|took|last(?:s|ed)?"
    r"|spent|wait(?:ed)?) \Z"
)
_UNIT_SIZES = re.compile(r"(y)(?:ea)?r|(mo)|(w)(?:ee)?k|(d)ay|(h)(?:ou)?r|(mi)n|(s)ec", re.IGNORECASE)


def find_percent(text: str, at: int) -> Proposal | None:
    if text[at : at + 3].lower() == "per":
        match = _UNIT_FIRST.match(text, at)
        return match and Proposal(*match.span(), 0.5, "The number follows the word, so it may be a total.")
    if (start := figures.number_start(text, at)) is None:
        return None
    match = _PERCENT.match(text, start) or _BRACKETED_PERCENT.match(text, start)
    if not match or (match.re is _BRACKETED_PERCENT and "(" in match[0] and match[0][0].isdigit()):
        return None  # In "12 (40%)" the first number is a count.
    if (text[at - 1 : at] in ("%", "=") or text[match.end() : match.end() + 1].isalnum()) and before(
        _URL, text, at, 200
    ):
        return None
    if _URL_ESCAPE.match(text, match.end() - 1) or (at > 1 and _REMAINDER.match(text, at - 2)):
        return None
    found = Proposal(*match.span())
    if match.re is _PERCENT:
        if match["again"] and match["again"][0].isalpha() == match[0][0].isalpha():
            found.end = match.end("unit")  # "5% (3%)" compares two figures.
        if not _weigh_unit(text, found, match):
            return None
    elif "(" not in match[0]:
        if text[start - 1 : start] != "(":
            return None
        found.start -= 1
    figures.offer_split(text, found, mostly_small=True)
    figures.offer_range(text, found)
    figures.offer_whole_number(text, found)
    figures.offer_other_end(text, found)
    figures.take_sign(text, found)
    return found


def _weigh_unit(text: str, found: Proposal, match: re.Match[str]) -> bool:
    """Lower the confidence of a unit that has other uses. False where it plainly has one of those."""
    unit, left = match["unit"].strip().lower(), max(0, found.start - 60)
    if unit == "bps" and _BIT_RATE.search(text, max(0, found.start - 40), found.end + 30):
        found.sure, found.note = 0.5, "It may be bits per second."
    elif unit in ("pc", "bp", "pp", "ppt", "ppts"):
        found.sure, found.note = 0.7, f"“{unit}” may be another unit."
        context = _OF_RATES if unit == "bp" else _OF_A_CHANGE  # Or they are base pairs, or pages.
        return unit == "pc" or bool(context.search(text, left, found.end + 40))
    elif unit == "percentage":
        found.sure, found.note = 0.7, "The number may not belong to the word."
    elif unit == "%" and match["unit"] != "%":
        if figures.YEAR.fullmatch(match["amount"]):
            return False  # The heading of a table: "2027 % change".
        if match["amount"].isdigit() and match["unit"] != " %":
            found.sure, found.note = 0.85, "The sign may stand in another column."
    return True


def find_duration(text: str, at: int) -> Proposal | None:
    start = figures.number_start(text, at)
    match = None if start is None else _DURATION.match(text, start)
    if not match or before(_RATE_OR_AGE, text, at) or _TIME_OF_DAY.match(text, at):
        return None
    if figures.is_price(text, match.start()) or (text[at - 1 : at].isalpha() and text[at - 1] not in "xX"):
        return None
    found = Proposal(*match.span())
    first = last = match[0].lower()
    # Units that do not get smaller make a list, unlike "2 hours 30 minutes".
    while (part := _SMALLER_PART.match(text, found.end)) and _size(part["length"]) > _size(last):
        found.end, last = part.end(), part["length"]
        if part["comma"]:
            found.offer(0.2, "The comma may part two lengths of time.", end=part.start())
    if _AGE.match(text, found.end):
        return None
    words = first.replace("-", " ").split()
    is_one = words[0] in ("a", "an") and words[1] not in ("half", "quarter")
    if (
        (is_one and last == first and "and" not in words)
        or words[-1] == "second"
        or (first.endswith("h") and "month" not in first)
    ):
        if not before(_TAKES_TIME, text, at) or first == "a second":
            return None  # "$5 a day" is a rate, and "a second time" is no time at all.
    elif first in _ALSO_A_TIME and not before(_TAKES_TIME, text, at):
        found.sure, found.note = 0.7, "It may say when, not how long."
    elif _CLOCK_TIME.fullmatch(first):
        found.sure, found.note = 0.5, "It may be a time of day."
    elif figures.YEAR.fullmatch(words[0]):
        found.sure, found.note = 0.5, "The number may be a year."
    if found.end - found.start == len(first) and first in _FIGURATIVE:
        found.sure, found.note = 0.7, "It may be a figure of speech."
    elif _COUNTS_AGE.search(first) and before(_SPEAKS_OF_AGE, text, at, 50):
        found.sure, found.note = min(found.sure, 0.7), "It may be an age."
    if rest := _SHORTENED.match(text, found.end):
        found.offer(0.4, "Includes what is taken off.", end=rest.end())
    if _HEADING.search(text, found.start, found.end + 2):
        found.sure, found.note = min(found.sure, 0.8), "The number may not belong to the unit."
    if low := figures.low_end(text, found.start):
        upper, found.start = found.start, low.start("low")
        found.offer(0.15, "Only the upper end of the range.", start=upper)
    figures.offer_split(text, found, mostly_small=True)
    figures.offer_whole_number(text, found)
    return found


def _size(length: str) -> int:
    """Larger for a smaller unit."""
    units = list(_UNIT_SIZES.finditer(length))
    return units[-1].lastindex or 0 if units else 0
