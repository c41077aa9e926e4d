"""Dates and amounts in the words of a language other than English.

A document's own language is read in full. Any other is read only where its words can mean nothing else.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial

from extraction.engines.rules import figures
from extraction.engines.rules.cells import Cells
from extraction.engines.rules.date_forms import KINDS, YEAR
from extraction.engines.rules.dates import judge_date
from extraction.engines.rules.money import is_english_amount
from extraction.engines.rules.proposal import Proposal, before, inside_number
from extraction.values import read_value
from extraction.values.dates import MONTHS
from extraction.values.languages import ENGLISH, OTHER_LANGUAGES, Language
from extraction.values.meaning import UNREAD
from extraction.values.money import CODE, SIGNS
from extraction.values.numbers import FIGURE, grammar
from extraction.values.settling import languages_of, words_of
from extraction.values.translation import amount_forms, in_words, key_of, one_of_these, year_in_words

_Judge = Callable[[str, re.Match[str]], Proposal | None]

_DOUBTED = 0.7
_MANY_DECIMALS = re.compile(r",\d{4}")
_HAS_A_MARK = re.compile(r"\d[.,'’]\d")
_RUNS_ON = re.compile(r"\w|[.,]\d")


def find_dates(text: str, cells: Cells) -> Iterator[Proposal]:
    own = languages_of(text)
    for language in OTHER_LANGUAGES:
        if not words_of(text).isdisjoint(_telling_months(language, language in own, own == (ENGLISH,))):
            yield from _scan(text, cells, "date", _date_form(language), partial(_date, language, own))


def find_amounts(text: str, cells: Cells) -> Iterator[Proposal]:
    own = languages_of(text)
    for language in OTHER_LANGUAGES:
        if own and language not in own:
            continue
        if not words_of(text).isdisjoint(_money_words(language)) or (own and _MANY_DECIMALS.search(text)):
            for form in amount_forms(language):
                yield from _scan(text, cells, "money", form, partial(_amount, language))
            if _fraction(language).search(text):
                yield from _scan(text, cells, "money", _fraction_of_a_scale(language), _unread_amount)


def _scan(
    text: str, cells: Cells, value_type: str, form: re.Pattern[str], judge: _Judge
) -> Iterator[Proposal]:
    at = 0
    while match := form.search(text, at):
        found = judge(text, match)
        if found and cells.crosses_an_edge(value_type, found):
            within = form.match(cells.closed, match.start())
            found = judge(cells.closed, within) if within else None
        at = max(found.end if found else 0, match.start() + 1)
        if found:
            yield found


def _spellings(words: Collection[str]) -> frozenset[str]:
    return frozenset(form for word in words for form in (word, word.capitalize(), word.upper()))


@cache
def _telling_months(language: Language, is_own: bool, is_english: bool) -> frozenset[str]:
    """The words for which its dates are looked for."""
    short = language.short_months.keys() - (language.month_lookalikes if is_english else set())
    return _spellings({*language.months, *short} - (set() if is_own else MONTHS.keys()))


@cache
def _money_words(language: Language) -> frozenset[str]:
    names = (word for name in language.currency_names for word in name.split())
    joined = (scale + "eur" for scale in language.short_scales)
    return _spellings({*language.scales, *language.short_scales, *names, *joined})


@cache
def _date_form(language: Language) -> re.Pattern[str]:
    month = rf"(?P<month>{one_of_these({*language.months, *language.short_months})})(?![^\W\d_])"
    link = rf"(?:{one_of_these(language.date_links)} )?"
    # Before a word, such a number is more likely a count.
    year = rf"(?:{YEAR}|(?:[12]\.[09]\d\d(?!,\d)|{year_in_words(language)})(?!\x20?[\w€$-]))"
    number = rf"(?:[0-3]?\d|{in_words(language)}(?=\w{{0,4}} {link}\w+\.?,? {link}{year}))"
    day = rf"(?:{one_of_these(language.ordinals)}|{number}{one_of_these(language.day_endings)}?)"
    weekday = (
        rf"(?:(?:{one_of_these([x for x in language.weekdays if len(x) > 4])},?"
        rf"|{one_of_these(language.weekdays)}(?:\.,?|,)) (?:{one_of_these(language.date_leads)} )?)?"
    )
    days = rf"{day}(?:(?: ?~ ?| {one_of_these(language.date_to)} ){day})??"
    return grammar(
        rf"(?<!\w)(?:{weekday}(?P<day>{days})(?:(?P<mark>[-/.])|\.? {link}|(?<=\.)))?{month}"
        rf"(?P<year>(?(mark)\.?(?P=mark)(?:{YEAR}|\d\d\b)|(?!))|\.?,? {link}{year}|\.{YEAR})?"
    )


def _date(language: Language, own: Collection[Language], text: str, match: re.Match[str]) -> Proposal | None:
    month = key_of(match["month"])
    is_short, is_lookalike = month not in language.months, month in language.month_lookalikes
    if match["day"] and match["year"]:
        kind, may_be_a_date = "day", not (is_short and is_lookalike and own == (ENGLISH,))
    elif language in own:
        kind = "month" if match["year"] else "yearless"
        may_be_a_date = bool(match["year"] or (match["day"] and not (is_short and is_lookalike)))
    else:
        kind = "month" if match["year"] else "yearless"
        may_be_a_date = bool(match["year"] or match["day"]) and not (own or is_short or is_lookalike)
    if not may_be_a_date or (month in MONTHS and language not in own):
        return None
    if match["year"] and read_value("date", match[0]) is UNREAD:
        return None  # Its number words make no day, or no year.
    found = Proposal(*match.span(), KINDS[kind][0])
    if is_short and is_lookalike and language not in own:
        found.sure, found.note = _DOUBTED, f"“{match['month']}” may not be a month here."
    return judge_date(text, found, kind)


def _amount(language: Language, text: str, match: re.Match[str]) -> Proposal | None:
    """What the English grammar reads as well is left to it, since it knows more of what may go wrong."""
    found, given = Proposal(*match.span()), match.groupdict()
    is_sign_first, unit = match.start("unit") == match.start(), key_of(match["unit"])
    is_named, figure = unit in language.currency_names, given["figure"] or ""
    if inside_number(text, found.start) or (is_sign_first and _RUNS_ON.match(text, found.end)):
        return None
    if is_sign_first and is_named and not (given["scale"] or _HAS_A_MARK.search(figure)):
        return None  # As in "Euro 2028".
    if not given["scale"] and (rest := _rest_of_number(language).match(text, found.end)):
        found.note = "What follows may be its cents."
        found.offer(0.4, "Includes what follows.", end=rest.end())
    elif rest := _and_a_fraction(language).match(text, found.end):
        found.note = "What follows may change the amount."
        found.offer(0.4, "Includes what follows.", end=rest.end())
    if given.get("words") and (head := before(_start_of_number(language), text, found.start, 40)):
        found.note = "The number may start earlier."
        found.offer(0.4, "Includes the number before it.", start=head.start())
    if not found.rivals and is_english_amount(match[0]):
        return None
    if is_sign_first and figures.follows_a_figure(text, found.start):
        return None  # The currency is that figure's.
    if not is_sign_first:
        figures.offer_range(text, found)
        figures.offer_whole_number(text, found)
        if low := before(_low_end(language), text, found.start):
            found.note = "It ends a range."
            found.offer(0.4, "The whole range.", start=low.start())
    figures.offer_split(text, found, is_sign_first)
    figures.take_sign(text, found, is_money=True)
    return found


def _unread_amount(text: str, match: re.Match[str]) -> Proposal:
    found = Proposal(*match.span(), _DOUBTED, "It has a fraction in words, so its value must be typed.")
    figures.take_sign(text, found, is_money=True)
    return found


@cache
def _fraction(language: Language) -> re.Pattern[str]:
    return grammar(one_of_these(language.fractions))


@cache
def _and_a_fraction(language: Language) -> re.Pattern[str]:
    joint, count = one_of_these(language.number_and), one_of_these(language.numbers)
    return grammar(rf" {joint} (?:{count} ?)?{one_of_these(language.fractions)}\b")


@cache
def _fraction_of_a_scale(language: Language) -> re.Pattern[str]:
    """As in "half a million euros" and "two million and a half euros"."""
    count, fraction = rf"(?:{FIGURE}|{in_words(language)})", one_of_these(language.fractions)
    joint, of, gap = one_of_these(language.number_and), one_of_these(language.money_of), "(?: |-)?"
    scale = rf"(?:{one_of_these(language.scales)}|{one_of_these(language.short_scales)}\.?)"
    # "Una media de mil euros" is an average.
    large = one_of_these([word for word, power in language.scales.items() if power > 3])
    return grammar(
        rf"(?<!\w)(?:{count}{gap}(?:{joint}{gap})?)?(?:{fraction}(?:{gap}{scale}| {of} {large})"
        rf"|{scale}{_and_a_fraction(language).pattern})"
        rf" ?(?:{of} ?)?(?:(?:{one_of_these(language.currency_names)}|{CODE})(?!\w)|[{SIGNS}])"
    )


@cache
def _start_of_number(language: Language) -> re.Pattern[str]:
    """Words that the grammar left over, as it does the "two point" of "two point five million"."""
    word = one_of_these({*language.numbers, *language.scales, *language.fractions})
    return grammar(rf"(?:\b\w{{0,30}}{word}|\d{{1,9}})(?: {one_of_these(language.number_and)})?(?: |-)\Z")


@cache
def _rest_of_number(language: Language) -> re.Pattern[str]:
    """As in "two euros fifty". "One" is left out, since it is also the article."""
    word = one_of_these({*(x for x, number in language.numbers.items() if number > 1), *language.fractions})
    joint = one_of_these(language.before_cents | language.number_and)
    return grammar(rf"\x20(?:{joint} )?(?:{word}|{in_words(language)}(?<=\w{{7}}))\b")


@cache
def _low_end(language: Language) -> re.Pattern[str]:
    joint = one_of_these(language.date_to | language.number_and)
    return grammar(rf"(?<![\w.,])\d[\d.,]{{0,12}} {joint} \Z")
