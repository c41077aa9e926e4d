"""Dates whose year may be of another calendar, such as the Persian 1402 or the Buddhist 2567."""

import re

from extraction.engines.rules.proposal import Proposal, before

_AROUND = 60  # Characters on each side in which a script counts.
_DOUBTED = 0.7

_FULL_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_IN_FIGURES = re.compile(r"\d+\s?[-/.]\s?\d+|\d\s?[年년]")
_COMMON_ERA = re.compile(r"\b(?:A\.?D|B\.?C\.?E?|C\.?E)\b|ค\.ศ|[公西][元暦]")
_OTHER_ERA = (
    r"(?:A\.?H|S\.?H|B\.?E|B\.?S|E\.?C|V\.?S"
    r"|(?i:hijri|shamsi|jalali|(?:[bv]ikram )?sa[mn][bv]at|bangabda|minguo|anno (?:mundi|hegirae)"
    r"|(?:sh?|ś)aka(?: era)?|(?:buddhist|kollam) era))\b\.?"
)
_ERA_AFTER = re.compile(rf"\x20?\(?(?:{_OTHER_ERA}|H\b|هـ|ه\.|ዓ\.ም)")
_ERA_BEFORE = re.compile(rf"(?:\b{_OTHER_ERA}|พ\.ศ\.?|民[國国]|令和|平成|昭和|단기)[\x20:：]{{0,2}}\Z")
_ARABIC, _THAI_OR_LAO, _INDIC, _ETHIOPIC = (
    re.compile(f"[{letters}]")
    for letters in ("\u0600-\u06ff", "\u0e00-\u0eff", "\u0900-\u09ff", "\u1200-\u137f")
)


def doubt_calendar(text: str, found: Proposal) -> None:
    if text[found.start : found.end].isalpha() or not _may_be_another(text, found):
        return
    found.sure = min(found.sure, _DOUBTED)
    found.note = "The year may be of another calendar."


def _may_be_another(text: str, found: Proposal) -> bool:
    written = text[found.start : found.end]
    year = _FULL_YEAR.search(written)
    is_in_figures = bool(_IN_FIGURES.search(written))
    if not (year or is_in_figures):
        return False
    if _COMMON_ERA.search(text, max(0, found.start - 5), found.end + 5):
        return False
    if _ERA_AFTER.match(text, found.end) or before(_ERA_BEFORE, text, found.start, 16):
        return True
    around = text[max(0, found.start - _AROUND) : found.end + _AROUND]
    if _ETHIOPIC.search(around):  # Its years are only seven or eight behind.
        return True
    if not year:
        return bool(_ARABIC.search(around) or _THAI_OR_LAO.search(around))
    if 1700 <= int(year[0]) < 2070:
        return False
    # A historian names the month. A date of today in figures, with such a year, is Persian, Hijri or Nepali.
    return is_in_figures or any(script.search(around) for script in (_ARABIC, _THAI_OR_LAO, _INDIC))
