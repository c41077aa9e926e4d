"""What may stand beside a whole value. A match with any other neighbour goes to review.

A grammar that fails on a damaged or unusual value often matches a piece of it, and the piece looks sound:
the `25 mg` of `0. 25 mg`. The ways to damage a value have no end, so this module lists the sound
neighbourhoods instead. Each side must pass three tests:

1. The marks next to the match are ordinary punctuation.
2. The nearest word, and the one beyond an "and", is an ordinary word or another whole value. A number or a
   unit passes only where the marks part it from the match, or the edge can take no more.
3. For an amount or a dose, the rest of the phrase does not scale it.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import Enum

from extraction.engines.rules import vocabulary
from extraction.engines.rules.calendars import doubt_calendar
from extraction.engines.rules.cells import is_between_rows
from extraction.engines.rules.homonyms import doubt_homonym
from extraction.engines.rules.neighbours import MARKUP, Kind, Neighbour, neighbours
from extraction.engines.rules.proposal import Proposal, before
from extraction.engines.rules.scales import doubt_scale
from extraction.values import money
from extraction.values.dates import MONTH
from extraction.values.numbers import NUMBER_WORDS, SHORT_SCALES, any_of, grammar

Found = tuple[str, Proposal]  # With its value type.

_SOUND = 0.9  # A match that is less sure explains no neighbour.
# Their check digits show that they are whole, or their own grammars judge what is beside them.
_SELF_CHECKING = ("card", "iban", "tax_id", "reference")
_MOST_LINKS = 3


class Opening(Enum):
    """What more an edge of a value could take."""

    DIGITS = "more of its number, even across a full stop or a comma"
    PARTS = "a further part, across a space or an 'and'"
    NONE = "nothing"


_OPENERS = r"(\[{\"'“‘„«‹*_`（「『【"
_CLOSERS = r")\]}\"'”’»›*_`）」』】"
_STOPS = r".,;:!?…。，、；：！？"
_BULLETS = r"•·▪●○■□◦‣►→†‡§¶©®™\u2600-\u27bf\ufe0f\uf0a7\uf0b7\U0001f300-\U0001faff"
_LOOSE = rf"[\s{_OPENERS}{_CLOSERS}{_STOPS}{_BULLETS}\u0300-\u036f|<>≤≥~≈=+&#@\\–—-]"
_LIMITS = r"<>≤≥~≈="  # Like "about" and "under", these stay outside a span.

# Most sides are one of these, which pass the first two tests and are quicker to tell.
_PLAINLY_ENDED = re.compile(
    r"\)?[.,;]\s+[A-Za-z]|\)?\.?\n\n[A-Z]|\)? (?:of|in|the|for|from|after|before|prior|following|with|by|"
    r"at|as|that|is|was|he|she|it) |\)? (?:and|or|to) (?:the|in|was|is|has|he|she|it|be) "
)
_PLAINLY_LED = re.compile(
    r"(?<=\b(?:[Ii]n|[Oo]n|[Bb]y|at|is) )|(?<=\b(?:for|the|was) )|(?<=\b(?:from|than|over) )"
    r"|(?<=\b(?:since|until|after|least|about|dated) )|(?<=\b(?:within|during) )|(?<=[a-z]{3}, )"
    r"|(?<=[a-z]{3} \()|(?<=\bperiod of )|(?<=\b[dl]['’])|(?<=ll['’])"
)
# The marks between a match and a neighbour, where they hold a space or the text ends.
_SPACED_AFTER = re.compile(
    rf"[{_CLOSERS}>]*(?:[{_STOPS}][{_CLOSERS}{_STOPS}]*(?:[\s\[\\].*)?|(?:[—|]|--)?(?:\s{_LOOSE}*)?)",
    re.DOTALL,
)
_SPACED_BEFORE = re.compile(rf"(?:(?:{_LOOSE}|[/%])*\s)?[{_OPENERS}{_LIMITS}|©]*")
# And where they hold none.
_TIGHT_AFTER = re.compile(rf"[{_CLOSERS}]*(?:[,;|—…。，、；：！？]|--|\.\.\.|[{_STOPS}]?\[)[{_OPENERS}]*|（")
_TIGHT_BEFORE = re.compile(rf"[{_CLOSERS}.]*(?:[,;:|—…。，、；：！？(（{_LIMITS}]|--|\.\.\.)[{_OPENERS}]*")
_BEFORE_ADDRESS = re.compile(r".*(?://|@)", re.DOTALL)
_PORT_OR_PATH = re.compile(r"\]?:\d{1,5}\b|/(?!\d)")
_POSSESSIVE = re.compile(r"['’]s\b")
_DANGLING = re.compile(r"(?:(?<!--)-|[–−/±^×])[^\S\n]*\n(?:[^\S\n]|>)*\Z|\A-\s")
_THEN_A_ROW = re.compile(r"[^\S\n]*\n(?=\d)")
_CELL_OF_AN_AMOUNT = re.compile(rf"\d\x20?[{money.SIGNS}]\t\Z")
_NEW_CELL = re.compile(r"[^\S\n]*(?:[\n\t]|\x20{3})")

# The marks that part two numbers for good, and those that do so unless the first can take more digits.
_PARTING = re.compile(
    r"[;!?|—。，、；：（）]|:\s|\s[(\[]|\.\[|[)\]][.,]?\s|\n\s*\n|\n\s*[-*•]\s"
    r"|[\"”],|\A\s*(?:\t|\x20{4})\s*\Z"
)
_PAUSE = re.compile(r"[.,]\W*\s")

_DAY_FIRST = grammar(
    rf"\d\d?(?![\d/.-])|\d\d?\.\x20|\d[-.][a-z]|\d\d/\d{{4}}|\d\d?~\d\d?\x20"
    rf"|{MONTH}(?! ?(?:the )?\d\d?(?!\d))"
)
_ENDS_IN_FULL = re.compile(r".{3}(?<!\d)\d{4}\Z|\d{4}[-/.]\d\d[-/.]\d\d\Z|[日号일]\Z", re.DOTALL)
_YEAR_OR_DECADE = re.compile(r"\d{4}(?:['’]?s)?\Z")
_CALENDAR_NAME = grammar(rf"(?:{MONTH}|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d(?:st|nd|rd|th))\Z")
_IS_YEARLESS = grammar(r"\D+\d\d?")
_PLURAL = re.compile(r"[a-z]{2,}[^\Wsuia]s|people|men|women|children")
_NAMES_A_YEAR = grammar(r"(?:\d{4}|(?:this|that|last|next|the \w+) year)\Z")
_LIKE_A_COUNTRY = re.compile(r"[A-Z]{1,3}|[A-Z][a-z]{3,}(?:an|ese)")
# No dollar is commonly written with one of these letters, as it is with A, C, J, R or S.
_LETTERED_THING = grammar(rf"\b{any_of(vocabulary.LETTERED)}\x20(?-i:[BD-IK-QT-Z])\x20\Z")
_SMALL_NUMBER_APART = re.compile(r"\d\d? ")
_HAS_CENTS = re.compile(r"[.,]\d\d\Z")
_SELDOM_SCALED = re.compile(r"\d{4}\Z|\d[,.'’]\d{3}|[$£]\s?\d+\.\d\d\Z")
_SMALL_CHANGE = grammar(rf"(?:{money.SMALL_NAME}|¢|\dp)\Z")
_NOT_LETTERS = re.compile(r"[\W_]+")
_RATE = re.compile(r"(?:\s?/\s?|\s+per\s+)([a-z]+)\b|\s+per\b", re.IGNORECASE)
_BARE_DOLLARS = grammar(r"\A[-+−]?\$[\d\s.,]+[a-z]{0,2}\Z|\d ?\$\Z|\b(?:dollars?|cents?)\Z")

_PHRASE = re.compile(r"(?:(?![.;!?]\s|\n\s*\n).){0,60}", re.DOTALL)
_WITHIN_A_FEW_WORDS = r"(?:\W+\w+){0,%d}?\W+"
_SCALES_AMOUNT = grammar(
    _WITHIN_A_FEW_WORDS % 3 + rf"(?:{vocabulary.SCALE_WORD}|000s?|(?<=\()(?-i:MM?|K)\))(?![a-z])"
)
# After cents, a lone B or T is a class of tax on a receipt.
_SCALE_IN_NEXT_CELL = grammar(
    rf"(?:[\x20\t|]++{any_of(SHORT_SCALES.keys() - {'b', 't'})}|(?<=\d)(?<![.,]\d\d)[\x20\t|]++[bt])"
    r"(?=\x20*(?:[\t\r\n|]|\x20\x20|\Z))"
)
_NAMES_CURRENCY = grammar(
    _WITHIN_A_FEW_WORDS % 3 + rf"(?:{money.COUNTRY} (?:dollars?|currency|funds)|pesos|{money.CODE})\b"
)
_BODY = r"(?:kgs?|kilo(?:gram(?:me)?)?s?|lbs?|pounds?|m[2²]|square met(?:er|re)|(?:body )?weight|bw)\b"
_SCALES_DOSE = grammar(
    rf"[^,\d]*?(?:(?:\bper |(?<!\band)/ ?)\w+|\b(?:each|every) (?:[\d.]+ ?)?{_BODY}|[\s·⋅]{_BODY})"
)
_DOSE_BY_BODY = grammar(rf"\b(?:per|each|every) (?:[\d.]+ ?)?{_BODY}[^.;]*\Z")

_REST_OF_TOKEN = re.compile(rf"(?:[.,:/'’-]?[^\W_]){{0,30}}(?:\x20?%|\s{vocabulary.SCALE_WORD}\b)?")
_START_OF_TOKEN = re.compile(rf"[{money.SIGNS}]?(?:[^\W_]{{1,20}}[.,:/'’-])+\Z")
_DAY_APART = re.compile(r"\b\d\d?\s\Z")
_ATTACHED_AFTER = re.compile(r"\s*\S{1,12}?(?=[.,;]?(?:\s|\Z))|.", re.DOTALL)
_ATTACHED_BEFORE = re.compile(r"\S{1,12}\s*\Z")


def doubt_strays(text: str, matches: Sequence[Found], wanted: Collection[str]) -> None:
    """Offer the longer reading of each wanted match that has a stray neighbour. They do not overlap."""
    ordered = sorted(matches, key=lambda match: match[1].start)
    earlier = _nearest_sound(ordered)
    later = reversed(list(_nearest_sound(ordered[::-1])))
    for (value_type, found), previous, following in zip(ordered, earlier, later, strict=True):
        if value_type in _SELF_CHECKING:
            continue
        doubt_homonym(text, value_type, found)
        if value_type == "money":
            doubt_scale(text, found)
        elif value_type == "date":
            doubt_calendar(text, found)
        if value_type not in wanted:
            continue
        chance = 0.1 if found.rivals else 0.35  # A grammar's own alternative is the better informed.
        if not any(rival.end > found.end for rival in found.rivals):
            end = _longer_end(text, value_type, found, following)
            if end is not None:
                found.note = found.note or "What follows it may be part of the value."
                found.offer(chance, "Includes what follows.", end=end)
        if not any(rival.start < found.start for rival in found.rivals):
            start = _longer_start(text, value_type, found, previous)
            if start is not None:
                found.note = found.note or "What stands before it may be part of the value."
                found.offer(chance, "Includes what stands before it.", start=start)


def _nearest_sound(matches: Sequence[Found]) -> Iterator[Found | None]:
    """For each match, the last sound one before it. Beside a date, any date is sound: they come in lists."""
    last = last_for_dates = None
    for match in matches:
        is_date = match[0] == "date"
        yield last_for_dates if is_date else last
        if match[1].sure >= _SOUND:
            last = last_for_dates = match
        elif is_date:
            last_for_dates = match


def _longer_end(text: str, value_type: str, found: Proposal, following: Found | None) -> int | None:
    """Where the value may truly end. None if all that follows it is understood."""
    written, limit = text[found.start : found.end], following[1].start if following else len(text)
    if following and _are_one_value(text, (value_type, found), following):
        return following[1].end
    new_row = _THEN_A_ROW.match(text, found.end)
    if _PLAINLY_ENDED.match(text, found.end) or (new_row and is_between_rows(text, *new_row.span())):
        return _scaling_end(text, value_type, found, limit)
    if value_type in ("money", "percent", "duration") and (rate := _RATE.match(text, found.end)):
        if (base := (rate[1] or "").lower()) not in vocabulary.RATE_BASES and base not in vocabulary.FOREIGN:
            return _token_end(text, rate.end() + (rate[1] is None))
    elif not _has_suffix(text, value_type, found.end):
        opening = _opening_after(value_type, written)
        side = neighbours(text, found.end, following and limit, value_type, after=True)
        nearest = next(side)
        if not _marks_may_follow(nearest, value_type, opening) or not _word_may_follow(
            nearest, value_type, written
        ):
            return _end_with(text, found.end, nearest, following)
        if stray := _stray_number(nearest, side, opening, vocabulary.LINKS_AFTER):
            return _token_end(text, stray.edge)
    return _scaling_end(text, value_type, found, limit)


def _longer_start(text: str, value_type: str, found: Proposal, previous: Found | None) -> int | None:
    """Where the value may truly start. None if all that stands before it is understood."""
    written = text[found.start : found.end]
    if previous and _are_one_value(text, previous, (value_type, found)):
        return previous[1].start
    if value_type == "dosage" and (by_body := before(_DOSE_BY_BODY, text, found.start, 60)):
        return by_body.start()
    if _PLAINLY_LED.match(text, found.start) or before(_CELL_OF_AN_AMOUNT, text, found.start, 4):
        return None
    if written[0] == "$" and before(_LETTERED_THING, text, found.start, 12):
        return None
    opening = _opening_before(value_type, written)
    side = neighbours(text, found.start, previous and previous[1].end, value_type, after=False)
    nearest = next(side)
    if not _marks_may_precede(nearest, value_type, opening) or not _word_may_precede(nearest, written):
        return _start_with(text, found.start, nearest, previous)
    stray = _stray_number(nearest, side, opening, vocabulary.LINKS_BEFORE)
    return _token_start(text, stray.edge) if stray else None


def _opening_after(value_type: str, written: str) -> Opening:
    if value_type == "date":
        if _ENDS_IN_FULL.search(written):
            return Opening.NONE
        if _YEAR_OR_DECADE.search(written):
            return Opening.PARTS
        return Opening.DIGITS if written[-1].isdigit() or _CALENDAR_NAME.search(written) else Opening.NONE
    if value_type == "email" or written[-1] in "%)":
        return Opening.NONE
    takes_decimals = value_type == "money" and written[-1].isdigit() and not _HAS_CENTS.search(written)
    return Opening.DIGITS if takes_decimals else Opening.PARTS


def _opening_before(value_type: str, written: str) -> Opening:
    if value_type == "email":
        return Opening.NONE
    if value_type == "date" and (written[0].isdigit() or written[0].isupper()):
        if _DAY_FIRST.match(written):
            return Opening.DIGITS
        if written[0].isdigit():
            return (
                Opening.PARTS if _YEAR_OR_DECADE.match(written) or not written[1].isdigit() else Opening.NONE
            )
    if written[0].isnumeric() or written[0] == ".":
        return Opening.DIGITS
    first = written.replace("-", " ").lower().split()[0]
    is_number = first in NUMBER_WORDS or first in ("a", "an", "point") or written[0] in "-−–+"
    return Opening.PARTS if is_number or vocabulary.is_term(first, "date", after=True) else Opening.NONE


def _has_suffix(text: str, value_type: str, end: int) -> bool:
    return bool(_POSSESSIVE.match(text, end) or (value_type == "ipv4" and _PORT_OR_PATH.match(text, end)))


def _marks_may_follow(nearest: Neighbour, value_type: str, opening: Opening) -> bool:
    gap = nearest.gap
    if nearest.kind is Kind.NOTHING or any(map(str.isspace, gap)):
        starts_afresh = opening is Opening.NONE and _NEW_CELL.match(gap)
        return bool(starts_afresh or _SPACED_AFTER.fullmatch(gap))
    return _joins_dates(nearest, value_type) or bool(_TIGHT_AFTER.fullmatch(gap))


def _marks_may_precede(nearest: Neighbour, value_type: str, opening: Opening) -> bool:
    gap = nearest.gap
    if value_type == "ipv4" and _BEFORE_ADDRESS.fullmatch(gap):
        return True
    if value_type == "email" and nearest.word.islower() and gap.rstrip() in (".", "_") and gap[-1].isspace():
        return False  # A name may be broken at any of its marks.
    if nearest.kind is Kind.NOTHING or any(map(str.isspace, gap)):
        return not _DANGLING.search(gap) and bool(_SPACED_BEFORE.fullmatch(gap.rpartition("\n")[2]))
    if not gap:  # A drug's name may be typed against its dose.
        return value_type == "dosage" and nearest.kind is Kind.WORD and len(nearest.word) > 3
    return _joins_dates(nearest, value_type) or bool(_TIGHT_BEFORE.fullmatch(gap))


def _joins_dates(nearest: Neighbour, value_type: str) -> bool:
    return value_type == "date" and nearest.kind is Kind.VALUE and nearest.gap in ("-", "–")


def _word_may_follow(nearest: Neighbour, value_type: str, written: str) -> bool:
    """After a bare figure, any word that is not known may be a scale, a currency or the thing counted."""
    word = nearest.word.lower()
    if nearest.kind is Kind.PIECE and nearest.gap.isspace():
        return False
    if not word or nearest.gap.strip(" *_\u00a0") or _NEW_CELL.match(nearest.gap):
        return True
    if value_type == "date":
        if nearest.kind is Kind.TERM and word not in NUMBER_WORDS:
            return False
        return not (_IS_YEARLESS.fullmatch(written) and _PLURAL.fullmatch(nearest.word))
    if value_type == "percent":
        return word not in ("point", "points")
    if value_type != "money" or nearest.kind is not Kind.WORD:
        return True
    if vocabulary.is_everyday(word) or word in vocabulary.OF_MONEY or word >= "\u2e80":
        return nearest.word != "US"
    if _may_be_country(nearest.word) and _BARE_DOLLARS.search(written):
        return False
    if written[-1].isdigit():
        is_english = len(word) > 4 and word.isascii() and (nearest.word.islower() or written[0] in "$£")
        return is_english or (len(word) > 3 and bool(_SELDOM_SCALED.search(written)))
    return True


def _word_may_precede(nearest: Neighbour, written: str) -> bool:
    if nearest.kind is Kind.PIECE and nearest.gap.isspace():
        return False
    is_code = written[0] == "$" and not nearest.gap.strip(" \r\n\u00a0*_") and _may_be_country(nearest.word)
    word = nearest.word.lower()
    if nearest.gap == " " and _SMALL_NUMBER_APART.match(written):
        is_index = written[1:3] == " %" and nearest.word.isupper()  # As in "CD 4 %".
        return word not in vocabulary.NUMBERED and not is_index
    return not is_code or word in vocabulary.EVERYDAY or word in vocabulary.OF_MONEY


def _may_be_country(word: str) -> bool:
    return word.lower() in money.COUNTRIES or bool(_LIKE_A_COUNTRY.fullmatch(word))


def _stray_number(
    nearest: Neighbour, further: Iterator[Neighbour], opening: Opening, links: frozenset[str]
) -> Neighbour | None:
    """The number or unit that stands next to the edge, or is tied to it by words such as "and a"."""
    if opening is Opening.NONE:
        return None
    neighbour = nearest
    for _ in range(_MOST_LINKS + 1):
        takes_digits = opening is Opening.DIGITS and neighbour is nearest and neighbour.kind is Kind.FIGURE
        is_parted = _PARTING.search(neighbour.gap) or (not takes_digits and _PAUSE.search(neighbour.gap))
        if is_parted and not (takes_digits and neighbour.gap[-1] in ".,"):
            return None
        if neighbour.kind in (Kind.FIGURE, Kind.TERM, Kind.PIECE):
            return neighbour
        if neighbour.word.lower() not in links:
            return None
        neighbour = next(further)
    return None


def _are_one_value(text: str, first: Found, second: Found) -> bool:
    """Whether two matches may be the parts of one, as in `$5 and 20 cents`."""
    (value_type, left), (other_type, right) = first, second
    if right.start - left.end > 24:
        return False
    gap = MARKUP.sub("", text[left.end : right.start])
    letters = _NOT_LETTERS.sub("", gap).lower()
    if value_type == other_type == "date":
        first_date = text[left.start : left.end]
        lacks_year = _CALENDAR_NAME.search(first_date) or _IS_YEARLESS.fullmatch(first_date)
        return bool(lacks_year and _NAMES_A_YEAR.match(text, right.start, right.end)) and letters in (
            "",
            "of",
        )
    if text[left.end - 1].isdigit() and text[right.start].isdigit() and not _PARTING.search(gap):
        if value_type == "money" and gap.strip() in ("", ".", ",") and "\n" not in gap:
            return other_type != "date" and not _HAS_CENTS.search(text, left.start, left.end)
        if value_type == "date" and other_type != "date" and gap == " ":
            return not _ENDS_IN_FULL.search(text, left.start, left.end)
    if value_type != other_type or letters.removeprefix("s") not in ("", "and", "plus"):
        return False
    if _PARTING.search(gap) or (not letters and _NEW_CELL.match(gap)):
        return False
    if value_type == "duration":
        return not _PAUSE.search(gap)
    return (
        value_type == "money"
        and bool(_SMALL_CHANGE.search(text, right.start, right.end))
        and not _SMALL_CHANGE.search(text, left.start, left.end)
    )


def _scaling_end(text: str, value_type: str, found: Proposal, limit: int) -> int | None:
    """The end of the words, later in the phrase, that change what an amount or a dose is."""
    if value_type not in ("money", "dosage") or not (phrase := _PHRASE.match(text, found.end, limit)):
        return None
    if value_type == "dosage":
        patterns = [_SCALES_DOSE]
    else:
        written = text[found.start : found.end]
        patterns = [_SCALES_AMOUNT, _SCALE_IN_NEXT_CELL]
        if _BARE_DOLLARS.search(written):
            patterns.append(_NAMES_CURRENCY)
    for pattern in patterns:
        if scaling := pattern.match(text, found.end, phrase.end()):
            unclosed = scaling[0].count("(") > scaling[0].count(")") and text.startswith(")", scaling.end())
            return _token_end(text, scaling.end()) + unclosed
    return None


def _end_with(text: str, end: int, nearest: Neighbour, following: Found | None) -> int:
    """The end of the span once it takes in its stray neighbour."""
    if nearest.kind is Kind.VALUE and following and "\n" not in nearest.gap:
        return following[1].end
    if nearest.word and (nearest.kind is not Kind.WORD or not nearest.gap.strip() or nearest.gap[-1] != " "):
        return _token_end(text, nearest.edge)
    marks = _ATTACHED_AFTER.match(text, end)
    return marks.end() if marks else nearest.edge


def _start_with(text: str, start: int, nearest: Neighbour, previous: Found | None) -> int:
    if nearest.kind is Kind.VALUE and previous and "\n" not in nearest.gap:
        return previous[1].start
    if nearest.word and (nearest.kind is not Kind.WORD or not nearest.gap.strip() or nearest.gap[0] != " "):
        return _token_start(text, nearest.edge)
    marks = before(_ATTACHED_BEFORE, text, start)
    return marks.start() if marks else start - 1


def _token_end(text: str, at: int) -> int:
    rest = _REST_OF_TOKEN.match(text, at)
    return rest.end() if rest else at


def _token_start(text: str, at: int) -> int:
    is_ending = text[at : at + 2] in vocabulary.ORDINAL_ENDINGS and not text[at + 2].isalpha()
    head = before(_DAY_APART if is_ending else _START_OF_TOKEN, text, at)
    return head.start() if head else at
