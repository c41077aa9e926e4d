"""Dates and amounts that another language words, put into the English that the grammars read."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from extraction.values.languages import Language
from extraction.values.numbers import FIGURE, any_of, grammar

_ENGLISH_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_ENGLISH_WEEKDAYS = "mon tue wed thu fri sat sun".split()  # noqa: SIM905
_ENGLISH_SCALES = {3: "thousand", 5: "lakh", 6: "million", 7: "crore", 9: "billion", 12: "trillion"}
_LETTER = r"[^\W\d_]"
_MOST_PIECES = 16  # Of a number in words.
_GROUPED_YEAR = re.compile(r"(?<= [12])\.(?=\d{3}\Z)")  # As in "3 de mayo de 2.027".
_SPACED_MARK = re.compile(r" ?([-/]) ?(?=[a-z])|(?<=[a-z]) ([-/])(?=\d)")


def one_of_these(words: Collection[str]) -> str:
    """A part of a grammar, in which a phrase has spaces or hyphens. With no words, it matches nothing."""
    spellings = [form for word in words for form in (word, word.replace(" ", "-"), word.replace("'", "’"))]
    return any_of(spellings) if spellings else "(?!)"


def key_of(words: str) -> str:
    """As a language lists them."""
    return " ".join(words.lower().replace("-", " ").replace("’", "'").split())


def date_in_english(text: str, language: Language) -> str | None:
    """`1er févr. 2027` is `1 feb 2027`. None if it has a word that the language's dates do not."""
    meanings, word, ending = _words_of_dates(language)
    if not word.search(text):
        return None
    text = _GROUPED_YEAR.sub("", text)
    text = _day_or_year(language).sub(lambda x: str(number_in_words(x[1] or x[2], language) or "?"), text)
    pieces = word.split(ending.sub(" ", text))
    if any(map(str.isalpha, "".join(pieces[::2]))):
        return None
    pieces[1::2] = (f" {meanings.get(key_of(one), '?')} " for one in pieces[1::2])
    english = " ".join("".join(pieces).split()).replace(" ,", ",")
    return _SPACED_MARK.sub(r"\1\2", english)


def year_in_words(language: Language) -> str:
    """The part of a grammar for one. It has the word for a thousand near its start."""
    thousand = one_of_these([word for word, power in language.scales.items() if power == 3])
    return rf"(?=\w{{0,6}}[\s-]?{thousand}){in_words(language)}"


@cache
def _day_or_year(language: Language) -> re.Pattern[str]:
    """Where either is in words."""
    names = one_of_these({*language.months, *language.short_months})
    month = rf"(?:{one_of_these(language.date_links)} )?{names}"
    return grammar(
        rf"\b(?:({in_words(language)}){one_of_these(language.day_endings)}?(?= {month}\b)"
        rf"|(?!{month}\b)({year_in_words(language)})\Z)"
    )


@cache
def _words_of_dates(language: Language) -> tuple[dict[str, str], re.Pattern[str], re.Pattern[str]]:
    """What each means in English, a pattern for any of them, and one for what follows a day's number."""
    months = language.short_months | language.months
    meanings = (
        {word: str(day) for word, day in language.ordinals.items()}
        | dict.fromkeys(language.date_leads | language.date_links, "")
        | dict.fromkeys(language.date_to - language.date_leads, "to")
        | {word: _ENGLISH_WEEKDAYS[day] for word, day in language.weekdays.items()}
        | {word: _ENGLISH_MONTHS[month - 1] for word, month in months.items()}
    )
    return (
        meanings,
        grammar(rf"(?<!{_LETTER})({one_of_these(meanings)})(?!{_LETTER})\.?"),
        grammar(
            rf"(?:(?<=\b\d)|(?<=\b\d\d)){one_of_these(language.day_endings)}(?!\d)(?:(?<=\W)|(?!{_LETTER}))"
        ),
    )


def in_words(language: Language) -> str:
    """The part of a grammar for a whole number in words."""
    piece = one_of_these({*language.numbers, *language.scales})
    # Only a thousand needs no number before it. "Millions of euros" is no amount.
    first = one_of_these({*language.numbers, *(x for x, power in language.scales.items() if power == 3)})
    joint = rf"(?: |-)?(?:{one_of_these(language.number_and)}(?: |-)?)?"
    return rf"{first}(?:{joint}{piece}){{0,{_MOST_PIECES}}}"


@cache
def amount_forms(language: Language) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """An amount with its currency last, and with its currency first."""
    from extraction.values.money import CODE, SIGN_BEFORE, SIGNS

    words, name, end = in_words(language), one_of_these(language.currency_names), r"(?![^\W_])"
    scale = rf"(?P<scale>{one_of_these(language.scales)}|{one_of_these(language.short_scales)}\.?)"
    figure = rf"(?P<figure>\d{{1,9}},\d{{4,6}}(?!\d)|{FIGURE})"
    cents = (
        rf"(?:(?: {one_of_these(language.before_cents)})? (?P<cents>\d\d?|{words})"
        rf" {one_of_these(language.cents)}{end})?"
    )
    return (
        grammar(
            rf"(?<!\w)(?:{figure}(?P<whole>[,.]~{{1,2}})?(?: ?{scale})? ?"
            rf"|(?P<words>{words})(?: |(?=[{SIGNS}])))(?:{one_of_these(language.money_of)} ?)?"
            rf"(?P<unit>(?:{name}|{CODE}){end}|[{SIGNS}](?!\d)){cents}"
        ),
        grammar(
            rf"(?<!\w)(?P<unit>{name}|{SIGN_BEFORE}) ?{figure}"
            rf"(?: ?{scale}(?<![\d\s][a-z])(?<![\d\s][a-z]\.){end})?"
        ),
    )


def amount_in_english(text: str, language: Language) -> str | None:
    """`2,5 Millionen Franken` is `2,5 million CHF`, and `mille euros` is `1000 EUR`."""
    last, first = amount_forms(language)
    if not (match := last.fullmatch(text) or first.fullmatch(text)):
        return None
    found = match.groupdict("")
    number = found["figure"] or number_in_words(found["words"], language)
    cents = found.get("cents", "")
    change = cents if cents.isdigit() or not cents else number_in_words(cents, language)
    if number is None or change is None or len(str(change)) > 2:
        return None
    english = re.sub(r"\A(\d+),(\d{4,})\Z", r"\1.\2", str(number)) + found.get("whole", "")
    if scale := key_of(found["scale"].removesuffix(".")):
        english += f" {_ENGLISH_SCALES.get((language.short_scales | language.scales).get(scale, 0), '?')}"
    if name := language.currency_names.get(key_of(found["unit"])):
        english = f"{english} {name}"
    else:
        english = f"{found['unit']} {english}" if match.re is first else f"{english} {found['unit']}"
    return f"{english} and {change} cents" if cents else english


def number_in_words(text: str, language: Language) -> int | None:
    """A whole number, as in `zweitausendeinhundertdreiundzwanzig` or `quatre-vingt-dix-sept`."""
    total, group, last_power = 0, 0, 0
    for word, is_joined in _pieces(key_of(text), language):
        if power := language.scales.get(word):
            if power == last_power:
                return None
            if power > last_power:  # "Two thousand million".
                total, group = 0, total + group
            total, group, last_power = total + (group or 1) * 10**power, 0, power
        elif (number := language.numbers.get(word)) is None:
            return None
        elif number == 100 and 0 < group < 100:
            group *= 100
        elif _has_room(group, number, is_joined):
            group += number
        else:
            return None
    return total + group


def _has_room(group: int, number: int, is_joined: bool) -> bool:
    """Whether a number can follow those before it in a group of three digits. "Two three" is no number."""
    below_hundred = group % 100
    if number >= 100:
        return group == 0
    if number < 10:
        return group % 10 == 0
    is_after_its_unit = is_joined and below_hundred < 10 and number >= 20  # "Three and twenty".
    return below_hundred == 0 or is_after_its_unit or (below_hundred in (60, 80) and number < 20)


def _pieces(text: str, language: Language) -> Iterator[tuple[str, bool]]:
    """Each word of a number, and whether an "and" comes before it. An empty word is one that is not known."""
    at = 0
    while at < len(text):
        if not (found := _piece(language).match(text, at)):
            yield "", False
            return
        at = found.end()
        yield found["word"], bool(found["and"])


@cache
def _piece(language: Language) -> re.Pattern[str]:
    """The longest word after which the rest can be read: `centottanta` does not start with `cento`."""
    word = one_of_these({*language.numbers, *language.scales})
    joint = one_of_these(language.number_and)
    return grammar(rf" ?(?P<and>{joint})?? ?(?P<word>{word})(?=\Z| ?{joint}? ?{word})")
