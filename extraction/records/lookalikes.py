"""Places that have a value's characters, and yet do not state it."""

import re

from extraction.fields.mentions import Mentions, Place
from extraction.values.currencies import CODES
from extraction.values.figures import numbers_in

_REACH = 60  # Characters, on a place's own line.
_HEADING = 600  # In which a document says what it is.
_YEAR = re.compile(r"(?:19|20)\d\d")
_JOINS_DIGITS = re.compile(r"\d[-–/:]\d")
_JOINS_ADDRESS = re.compile(r"\w[-._+@]\w")
_DATE_OR_TIME = re.compile(r"\d+(?:[-/]\d+){2,}|\d\d?(?::\d\d)+")
_CODE_BEFORE = re.compile(r"(?<![A-Za-z])(?:[A-Za-z]+|[A-Z]+-)\Z")
_BEFORE_A_FIGURE = {"x", "rs", "rm", "r", "kr", "fr", "no", "nr", "qty"}
_SCALE = re.compile(r" ?(?:(?:thousand|[mb]illion|trillion|lakh|crore)s?|bn|mn|mio|mrd)\b", re.IGNORECASE)
_SHORT_SCALE = re.compile(r"(?:k|m|mm|b)\b", re.IGNORECASE)
_CURRENCY = r"(?:[$€£¥₹]|[A-Z]{3})"
_CURRENCY_BEFORE = re.compile(rf"{_CURRENCY} ?\Z")
_MINUS_BEFORE = re.compile(rf"(?<![\w-])[-−–]{_CURRENCY} ?\Z")
_NEGATIVE_BEFORE = re.compile(rf"[-−–(] ?{_CURRENCY}? ?\Z")
_NEGATIVE_AFTER = re.compile(rf" ?{_CURRENCY}? ?(?:[-−–](?!\S)|CR\b)")
_TAKES_AWAY = re.compile(
    r"\b(?:credit(?! card)|refund|discount|rebate|deduct|less\b|minus|negative|loss|deficit|decrease"
    r"|below zero|off\b|gutschrift|rabatt|skonto|remise|avoir|descuento|abono|sconto|korting)",
    re.IGNORECASE,
)
_CREDIT_NOTE = re.compile(
    r"credit\s*(?:note|memo|invoice|nota)|gutschrift|storno|\bavoir\b|nota d[ei] cr[eé]dito|rectificativa",
    re.IGNORECASE,
)


def is_part_of_words(text: str, place: Place) -> bool:
    """As `2 days` is of `1-2 days`, and `b@x.com` of `a.b@x.com`."""
    start, end = place
    if _YEAR.fullmatch(text, start, end):
        return False
    joins = _JOINS_ADDRESS if "@" in text[start:end] else _JOINS_DIGITS
    return bool((start > 1 and joins.match(text, start - 2)) or joins.match(text, end - 1))


def is_part_of_a_code(text: str, place: Place) -> bool:
    """As the figure 5 is of `2027-05-03`, and 1 of `LS1`. A year may be taken from a date."""
    start, end = place
    if _YEAR.fullmatch(text, start, end) or not text[start].isdigit():
        return False
    low = max(start - 20, 0)
    if code := _CODE_BEFORE.search(text, low, start):
        letters = code[0].rstrip("-")
        if letters.upper() not in CODES and letters.lower() not in _BEFORE_A_FIGURE:
            return True
    wholes = _DATE_OR_TIME.finditer(text, low, end + 20)
    return any(whole.start() <= start and end <= whole.end() for whole in wholes)


def doubt_about(number: str, mentions: Mentions, place: Place) -> str:
    """Why the figure at this place is likely to be another number than this one. Empty if it is not."""
    text, (start, end) = mentions.text, place
    figure = text[start:end]
    if not (meanings := numbers_in(figure)):
        return ""
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
    scale = _SCALE.match(text, end) or (_CURRENCY_BEFORE.search(before) and _SHORT_SCALE.match(text, end))
    if scale:
        return f"The text has “{figure}{scale[0]}”."
    if number.startswith("-") and number not in meanings and not _may_be_negative(text, place):
        return f"The text has “{figure}”, with no minus."
    if not number.startswith("-") and (minus := _MINUS_BEFORE.search(before)):
        return f"The text has “{minus[0]}{figure}”, with a minus."
    if len(meanings) > 1 and (
        meant := _likely_meaning(meanings, figure, mentions.reader.settled.decimal_marks)
    ):
        is_other = meant.lstrip("-") != number.lstrip("-")
        return f"“{figure}” seems to mean {meant} in this document." if is_other else ""
    return ""


def _may_be_negative(text: str, place: Place) -> bool:
    """By a sign or a bracket beside it, by the words on its line, or as the document is a credit note."""
    start, end = place
    before = text[max(start - 2 * _REACH, 0) : start]
    after = text[end : end + _REACH].partition("\n")[0]
    line = before.rstrip().rpartition("\n")[2]  # For a figure that opens its line, the one above.
    return bool(
        _NEGATIVE_BEFORE.search(before)
        or _NEGATIVE_AFTER.match(after)
        or _TAKES_AWAY.search(f"{line} {after}")
        or _CREDIT_NOTE.search(text, 0, _HEADING)
    )


def _likely_meaning(meanings: list[str], figure: str, marks: frozenset[str]) -> str | None:
    """Of `1,250` or `1.250`, by the mark that the document puts before cents. With none, a comma groups."""
    with_point, with_comma = meanings
    if marks == {"."} or (not marks and "," in figure):
        return with_point
    return with_comma if marks == {","} else None
