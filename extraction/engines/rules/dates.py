"""Dates: days, months, years, named periods, and phrases such as `last week`.

A preposition stays outside the span, and each end of a range is a span of its own.
"""

import re

from extraction.engines.rules.date_forms import AND_YEAR, DATE, DAY, KINDS, NO_DATE, PART_OF_DAY, YEAR
from extraction.engines.rules.figures import is_price
from extraction.engines.rules.proposal import Proposal, before, inside_code
from extraction.values.dates import MONTH
from extraction.values.languages import in_any_language
from extraction.values.numbers import any_of, grammar

_MONTH_WORD = grammar(MONTH)
_THE = grammar(r"\bthe \Z")
_DAY_OF = grammar(rf"{DAY}(?: day)? of ")
_STAGE = grammar(r"\b(?:early|mid|late)(?: |~)\Z")
_EDGE_OF = grammar(
    r"\b(?:the )?(?:end|beginning|start|middle|turn|(?:first|second) half"
    r"|(?:first|second|third|fourth|last|final|early) (?:days?|weeks?|months?|quarter)) of (?:the )?\Z"
)
_WHICH_WEEKDAY = grammar(r"\b(?:first|second|third|fourth|the last|other|[1-4](?:st|nd|rd|th)) \Z")
_HEDGE = grammar(r"\b(?:about|around|almost|nearly|over|just|only|some) \Z")
_PREPOSITION = grammar(
    r"(?:\b(?:in|on|since|by|until|till|from|to|through|during|before|after|of|between|around|circa|ca?\."
    r"|and|or"
    r"|for|year|early|late|mid|every|each|next|last|born|died|dated)(?: |~)(?:the )?|[(–©] ?)\Z"
)
_REFERENCE = grammar(
    r"(?:\b(?:no|number|suite|ste|room|box|unit|section|rule|form|page|pp?|ext|iso|rfc|flight|route|model"
    r"|port"
    r"|invoice|order|code|id|pin)\b[.:]?|[#§$£€+=@]|\(\d{3}\)|\d{3}\x20|[/\\]|(?-i:[A-Z]{2})-) ?\Z"
)
_COUNTED = grammar(
    r" ?%|\x20(?:(?-i:[a-z]{2,20}[^\Wsuia]s)|people|men|women|[a-z]{0,8}children|feet|ft|m|km|kg|lbs?|kcal"
    r"|rpm|sq|square)\b"
    r"|\x20(?-i:(?:[A-Z0-9][\w.]{0,20}\x20){1,3}(?:St|Street|Ave|Avenue|Road|Rd|Blvd|Boulevard|Drive|Way"
    r"|Lane))\b"
)
_YEAR_RANGE_START = grammar(rf"{YEAR} ?[-–—/] ?\Z")
_YEAR_RANGE_END = grammar(rf"[-–—/](?:{YEAR}|\d\d)(?![\d/-])")
_ONE_END = rf"(?:{DAY} {MONTH}|{MONTH}(?: {DAY})?)(?:,? {YEAR})?|{YEAR}"
_RANGE_OPENER = grammar(r"\b(?:from|between) \Z")
_RANGE_REST = grammar(rf"(?: (?:to|through|until|till|and) | ?~ ?)(?:{_ONE_END})")
_TIME = grammar(r"[T:]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?")
_CLOCK = grammar(r"(?:,? at |,? )\d\d?(?::\d\d(?::\d\d)?(?: ?[ap]\.?m\b)?| ?[ap]\.?m\b)")
_DOTTED_DAY = grammar(r"(?<![\w.,/-])[0-3]?\d\.\x20?\Z")
_EARLIER_DAYS = grammar(rf"(?<![\w.,/:-])(?:{DAY}, ){{0,4}}{DAY},? (?:and|or|&) \Z")
_LATER_DAYS = grammar(rf"(?:, {DAY}){{0,4}},? (?:and|or|&) {DAY}(?![\w%]|[.,:/]\d| {MONTH}){AND_YEAR}?")
_SHORT_YEAR = grammar(r"\x20\d\d(?![\w%]|[.,:/]\d)|,\x20\d\d(?![\w%]|[.,:/]\d|\x20[a-z])")
_THEN_PART_OF_DAY = grammar(rf" {PART_OF_DAY}")
_OF_WEEK = grammar(r" (?:of )?(?:this|next|last) week\b")
_THEN_A_NAME = grammar(r"\x20(?-i:[A-Z][a-z])")
_ALSO_NAMES = ("Jan", "April", "May", "June", "August")
_LEADS_A_NAME = grammar(r"(?:and|or|to|for)\b")
_NOWADAYS = grammar(r"\b(?:still(?: \w+){0,3}|known|what is|continues?|remains?|exists?|survives?) \Z")
_ISO_INTERVAL = re.compile(r"\d{4}-\d\d-\d\d/\d{4}-\d\d-\d\d")
_UNIT = grammar(r" ?(?:mg|mcg|ml|iu|units|[cm]m|%)(?![a-z])")
_OTHER_NUMBER = grammar(
    r"\b(?:v|ver|version|release|build|section|clause|article|tel|phone|fax|code|ref|no|table|page|figure"
    r"|item|step)\b[.:]?\x20\Z"
)
_LIKE_A_VERSION = re.compile(r"\d{4}\.\d\d?\.\d\d?|\d\d[.-]\d\d[.-]\d\d")
_LEADS_A_DATE = grammar(rf"(?:(?:\A|[\n\t|])\s*|\b{any_of(in_any_language('date_labels'))}\x20?:?\s*)\Z")
_CODE_BEFORE = re.compile(r"[A-Z]{2}-\Z")
_TWO_DIGIT_YEAR = re.compile(r"\d\d?\D.*[-/.'’a-zA-Z](\d\d)|.*['’](\d\d)")
_BIRTH = grammar(r"\b(?:dob|d\.o\.b|born|birth)")
_LAST_YEAR = grammar(r",? (?:of )?(?P<year>\d{4})\Z")
_MONTH_BEFORE = grammar(rf"\b{MONTH}\x20?(?:~|/)\x20?\Z")
_SHARES_YEAR = grammar(rf"(?: (?:to|through|until|and) | ?~ ?)(?:{DAY} {MONTH}|{MONTH}(?: {DAY})?),? {YEAR}")
_AFTER_A_NAME = re.compile(r"[A-Za-z] \Z")


def find_date(text: str, at: int) -> Proposal | None:
    match = None if NO_DATE.match(text, at) else DATE.match(text, at)
    if not match:
        return None
    kind = match.lastgroup or ""
    return judge_date(text, Proposal(at, match.end(), KINDS[kind][0]), kind)


def judge_date(text: str, found: Proposal, kind: str) -> Proposal | None:
    """A match of that kind, with its doubts and its other edges. None if it is plainly no date."""
    if not _stands_alone(text, found, kind) or not _weigh(text, found, kind):
        return None
    if kind in ("numeric", "day", "month", "yearless") and not _weigh_figures(text, found, kind):
        return None
    _offer_starts(text, found, kind)
    _offer_ends(text, found, kind)
    return found


def _stands_alone(text: str, found: Proposal, kind: str) -> bool:
    start, end = found.start, found.end
    if kind == "year":
        if before(_YEAR_RANGE_START, text, start, 8):
            start = 0
        if _YEAR_RANGE_END.match(text, end):
            end = len(text)
    elif kind == "numeric" and (interval := _ISO_INTERVAL.match(text, start)):
        found.end = end = interval.end()
    elif kind in ("numeric", "day", "yearless", "month"):
        if _TIME.match(text, end) or (
            text[end : end + 1] in ("-", ",") and not _is_serial(text, found, kind)
        ):
            end = len(text)
        if text[start - 1 : start] in ("-", ",") and not _is_serial(text, found, kind):
            start = 0
    else:
        return not text[start - 1 : start].isalnum() and not inside_code(text, start, len(text))
    return not inside_code(text, start, end) and not is_price(text, found.start)


def _is_serial(text: str, found: Proposal, kind: str) -> bool:
    """A dash beside `1/2/2027` makes a range, but beside `10-12-2027` it makes a longer code."""
    beside = text[found.start - 1 : found.start] + text[found.end : found.end + 1]
    return kind == "numeric" and "-" in beside and "-" in text[found.start : found.end]


def _weigh_figures(text: str, found: Proposal, kind: str) -> bool:
    """Doubt a day or a year that may be some other number. False where the whole is plainly no date."""
    written = text[found.start : found.end]
    short_year = _TWO_DIGIT_YEAR.fullmatch(written)
    if kind == "numeric":
        if short_year and _UNIT.match(text, found.end):
            return False
        is_labelled = short_year and "/" not in written and before(_OTHER_NUMBER, text, found.start, 12)
        if is_labelled or before(_CODE_BEFORE, text, found.start, 3):
            found.sure, found.note = 0.5, "It may be a version or a reference."
        elif _LIKE_A_VERSION.fullmatch(written) and not before(_LEADS_A_DATE, text, found.start):
            found.sure, found.note = 0.7, "It may be a version or a reference."
        elif short_year and len(written) == 8 and written[2] == "-" and int(written[:2]) > 12:
            found.sure, found.note = 0.85, "The year may be the first number."
    elif written[0].isdigit() and before(_OTHER_NUMBER, text, found.start, 12):
        month = _MONTH_WORD.search(text, found.start, found.end)
        if month:
            found.offer(0.4, "The number may not be the day.", start=month.start())
    if kind in ("day", "month") and (year := before(_LAST_YEAR, text, found.end, 12)):
        is_unlikely = year["year"].endswith("00") or not "1800" < year["year"] < "2060"
        if _UNIT.match(text, found.end) or (is_unlikely and _COUNTED.match(text, found.end)):
            found.offer(0.4, "The number may be a count, not the year.", end=year.start())
    if short_year and kind != "yearless":
        digits = int(short_year[1] or short_year[2])
        if 40 <= digits < 69 or (25 <= digits < 69 and before(_BIRTH, text, found.start)):
            found.sure, found.note = min(found.sure, 0.8), "The century is not written."
    return True


def _weigh(text: str, found: Proposal, kind: str) -> bool:
    """Lower the confidence of a word that has other uses. False where it plainly has one of those."""
    written = text[found.start : found.end]
    if kind == "pointed":
        return not text.startswith(" of ", found.end)  # "The last week of May" does not point from today.
    if kind == "yearless":
        return not re.search(r"\b(?:may|mar|march|dec|sep)\b", written) or bool(
            re.search(r"\d[a-z]|of", written)
        )
    if kind not in ("year", "month_alone", "season_alone", "weekday", "named"):
        return True
    led = before(_PREPOSITION, text, found.start, 16)
    if kind == "year":
        counted = _COUNTED.match(text, found.end)
        is_round = (written.endswith("00") and written != "2000") or written < "1500" or written > "2060"
        if before(_REFERENCE, text, found.start, 12) or (is_round and (counted or not led)):
            return False
        if text.startswith((" hrs", " hours", "hrs"), found.end):
            return False
        if counted and (counted[0][1:2].isupper() or (written == "2000" and not led)):
            return False
        if (
            not led
            or is_round
            or (counted and (written == "2000" or written > "2040"))
            or (counted and led[0].lower().startswith(("of", "to", "for", "and", "or", "around", "by")))
        ):
            found.sure, found.note = 0.85, "The number may not be a year."
    elif kind == "month_alone":
        if not led and (len(written) < 5 or written == "March" or _THEN_A_NAME.match(text, found.end)):
            return False
        is_name = written in _ALSO_NAMES and (
            _THEN_A_NAME.match(text, found.end) or (led and _LEADS_A_NAME.match(led[0]))
        )
        found.sure, found.note = (0.93, "") if led and not is_name else (0.7, "The word may be a name.")
    elif kind == "season_alone":
        if _THEN_A_NAME.match(text, found.end) or written.lower() in ("falls", "springs"):
            return False
        if written.lower() in ("fall", "spring") and (
            not led or text[found.end : found.end + 3] in (" of", " in")
        ):
            return False
        if (
            written.lower() == "fall"
            and led
            and not led[0].lower().startswith(("in", "during", "late", "early"))
        ):
            return False
        found.note = "A season may not be meant as a date."
    elif written.lower() == "today" and before(_NOWADAYS, text, found.start, 30):
        return False
    elif written == "Today" and text.startswith(",", found.end):
        found.sure, found.note = 0.8, "It may mean nowadays."
    elif (not led and _THEN_A_NAME.match(text, found.end)) or (
        kind == "named" and written.istitle() and before(_AFTER_A_NAME, text, found.start)
    ):
        found.sure, found.note = 0.7, "The word may be part of a name."
    return True


def _offer_starts(text: str, found: Proposal, kind: str) -> None:
    core = found.start
    if kind in ("decade", "century", "year", "month", "month_alone", "season", "season_alone"):
        if stage := before(_STAGE, text, core, 8):
            found.note = f"“{stage[0][:-1]}” narrows the period."
            if kind == "year":
                found.offer(0.4, "Includes the part of the period.", start=stage.start())
            else:
                found.start = stage.start()
                found.offer(0.25, "Only the period itself.", start=core)
        has_of = "of" in text[max(0, found.start - 30) : found.start].lower()
        if has_of and (edge := before(_EDGE_OF, text, found.start, 30)):
            found.offer(0.3, "Includes the part of the period.", start=edge.start())
    if kind in ("pointed", "quarter") and (edge := before(_EDGE_OF, text, core, 30)):
        found.offer(0.3, "Includes the part of the period.", start=edge.start())
    if kind == "month" and (day := before(_DOTTED_DAY, text, core, 4)):
        found.offer(0.4, "The number before it may be the day.", start=day.start())
    if kind in ("day", "yearless") and text[core].isdigit() and (days := before(_EARLIER_DAYS, text, core)):
        found.offer(0.3, "Includes the other days.", start=days.start())
    if kind == "month" and (first := before(_MONTH_BEFORE, text, core, 14)):
        found.offer(0.4, "The whole range.", start=first.start())
    takes_article = kind in ("decade", "century", "season", "season_alone", "quarter")
    takes_article |= kind in ("day", "yearless") and bool(_DAY_OF.match(text, core))
    if takes_article and (article := before(_THE, text, found.start, 8)):
        found.offer(0.3, "Includes “the”.", start=article.start())
    if kind == "weekday" and (which := before(_WHICH_WEEKDAY, text, core, 10)):
        found.offer(0.4, "Includes which of those days it is.", start=which.start())
    if kind == "shifted" and (hedge := before(_HEDGE, text, core, 10)):
        found.offer(0.2, f"Includes “{hedge[0].strip()}”.", start=hedge.start())
    if kind in ("weekday", "pointed", "named") and (week := _OF_WEEK.match(text, found.end)):
        found.offer(0.4, "Includes the week.", end=week.end())
    if kind == "relative" and text[core : core + 4].lower() == "the ":
        found.offer(0.2, "Without “the”.", start=core + 4)


def _offer_ends(text: str, found: Proposal, kind: str) -> None:
    if kind in ("day", "numeric", "yearless") and (
        time := _TIME.match(text, found.end) or _CLOCK.match(text, found.end)
    ):
        found.note = "A time follows."
        found.offer(0.3, "Includes the time.", end=time.end())
    elif (
        kind == "yearless" and text[found.end - 1].isalpha() and (year := _SHORT_YEAR.match(text, found.end))
    ):
        found.offer(0.45, "The number after it may be the year.", end=year.end())
    elif kind == "yearless" and (days := _LATER_DAYS.match(text, found.end)):
        found.offer(0.3, "Includes the other days.", end=days.end())
    elif kind in ("weekday", "named") and (part := _THEN_PART_OF_DAY.match(text, found.end)):
        found.offer(0.35, "Includes the part of the day.", end=part.end())
    elif kind == "year" and (last := _YEAR_RANGE_END.match(text, found.end)):
        found.note = "It starts a range."
        found.offer(0.4, "The whole range.", end=last.end())
    elif (rest := _RANGE_REST.match(text, found.end)) and (
        opener := before(_RANGE_OPENER, text, found.start, 10)
    ):
        found.note = "It starts a range."
        found.offer(0.12, f"The whole range, with “{opener[0].strip()}”.", opener.start(), rest.end())
        found.offer(0.08, "The whole range.", end=rest.end())
    elif kind in ("yearless", "month_alone") and (rest := _SHARES_YEAR.match(text, found.end)):
        found.note = "It starts a range, and may share its year."
        found.offer(0.3, "The whole range.", end=rest.end())
