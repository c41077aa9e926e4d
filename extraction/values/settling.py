"""What a whole document settles before any one figure is read: its language, decimal mark and order of dates.

Each is found as the set of all that the evidence speaks for. So evidence that conflicts settles nothing.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache

from extraction.labels import Settled, StatedCurrencies
from extraction.values.currencies import CODES, DECIMAL_COMMA
from extraction.values.languages import LANGUAGES, Language, in_any_language
from extraction.values.stated_currencies import stated_currencies

# A space for each ASCII character that is no letter. The bytes of other characters stay.
_ONLY_LETTERS = bytes(code if code > 127 or chr(code).isalpha() else 32 for code in range(256))
_LETTERS = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f])+")
# A short word with a capital is as likely a part of a name, as in "Los Angeles".
_COMMON_WORDS = {
    spelling: word
    for word in in_any_language("common_words")
    for spelling in ((word, word.title(), word.upper()) if len(word) > 3 else (word,))
}
_SPELLINGS = frozenset(_COMMON_WORDS)
_ENOUGH = 3  # The weight of one long word, or of three short ones.
_WEIGHTS = {word: min(max(len(word) - 2, 1), _ENOUGH) for word in _COMMON_WORDS.values()}
_LEAD = 2  # How many times the weight of any other language it takes.

# Each pattern opens with a mark, by which `re` leaps through a long text.
_BEFORE_DECIMALS = {
    mark: re.compile(rf"[{mark}](?<=\d.)(?:\d\d?(?![.,/:]?\d|\.(?<=\.\d\d\.)\s?\d)|[-–]{{1,2}}(?![\w-]))")
    for mark in ".,"
}
_WHOLE_PART = {
    mark: re.compile(rf"(?<![\d.,/:])(?:(?P<grouped>[1-9]\d{{0,2}}(?:[{other}'’]\d{{3}})+)|\d+)\Z")
    for mark, other in (".,", ",.")
}
_MILLIONS = {
    mark: re.compile(rf"[{other}](?<=\d.)(?<!\d{{4}}.)\d{{3}}[{other}]\d{{3}}(?![\d-]|[{other}]\d)")
    for mark, other in (".,", ",.")
}
_CURRENCY_BEFORE = re.compile(r"(?:(?<!\d)(?<!\d\s)[$€£]|\b(?P<code>[A-Z]{3}))[^\S\n]?[-−]?\Z")
_CURRENCY_AFTER = re.compile(r"-?[^\S\n\t]?(?:[$€£]|(?P<code>[A-Z]{3})\b|[Ee]uros?\b)(?!\x20?\d)")
_ENDS_A_CELL = re.compile(r"-?\x20?(?:[\t\r\n]|\Z)")
_ROUND_THOUSANDS = re.compile(r"\.(?<=\d\.)\d\d0(?!\d)")
_MOST_FIGURES = 2000  # With each mark, after which more are unlikely to show anything new.

_NUMERIC_DATE = re.compile(r"([-/.])(?<=\d.)(?P<second>\d\d?)\1(?P<year>(?:19|20)?\d\d)(?!\w|[-/.]\d)")
_FIRST_NUMBER = re.compile(r"(?<![\w/.#])(?<![A-Za-z]-)(?<!\d\d\d-)\d\d?\Z")
_STATED_ORDER = re.compile(r"[-/.](?:(?<=dd.)(?P<dmy>mm)|(?<=mm.)(?P<mdy>dd))[-/.]yy", re.IGNORECASE)


@lru_cache(maxsize=2)  # Each engine and each check has a reader of its own for the same text.
def settle(text: str) -> Settled:
    languages, currencies = languages_of(text), stated_currencies(text, words_of(text))
    if len(languages) == 1:
        word = max(_common_words(words_of(text)) & languages[0].common_words, key=lambda x: (len(x), x))
        hints = dict.fromkeys(languages[0].currencies, word) | dict(currencies.hinted)
        currencies = replace(currencies, hinted=frozenset(hints.items()))
    shown = frozenset(_shown_orders(text))
    return Settled(
        language=languages[0].code if len(languages) == 1 else "",
        decimal_marks=frozenset(_decimal_marks(text, _shared(languages, "decimal_mark"), currencies)),
        date_orders=shown | _shared(languages, "date_order"),
        shows_date_order=bool(shown),
        currencies=currencies,
    )


@lru_cache(maxsize=2)
def words_of(text: str) -> frozenset[str]:
    """Its runs of letters, each once."""
    pieces = set(text.encode(errors="replace").translate(_ONLY_LETTERS).decode().split())
    if text.isascii():
        return frozenset(pieces)
    mixed = {piece for piece in pieces if not piece.isalpha()}
    return frozenset(pieces - mixed).union(_LETTERS.findall(" ".join(mixed)))


@lru_cache(maxsize=2)
def languages_of(text: str) -> tuple[Language, ...]:
    """The language that it is written in, or those between which its words do not decide."""
    words = _common_words(words_of(text))
    found = {language: words & language.common_words for language in LANGUAGES.values()}
    best = max(found.values(), key=_weight)
    if _weight(best) < _ENOUGH:
        return ()
    # Words that two languages share say nothing of which it is.
    return tuple(
        language
        for language, own in found.items()
        if own == best or _LEAD * _weight(own - best) > _weight(best - own)
    )


def _common_words(words: frozenset[str]) -> set[str]:
    return {_COMMON_WORDS[word] for word in words & _SPELLINGS}


def _weight(words: Collection[str]) -> int:
    return sum(map(_WEIGHTS.__getitem__, words))


def _shared(languages: Collection[Language], habit: str) -> set[str]:
    """The habit on which they all agree, if there is one."""
    habits = {getattr(language, habit) for language in languages}
    return habits - {""} if len(habits) == 1 else set()


def _decimal_marks(text: str, usual: set[str], currencies: StatedCurrencies) -> set[str]:
    """Amounts outweigh the language, and other figures such as `3.12`, which may be a section's number."""
    plain, possible = set(), set()
    for mark in ".,":
        for is_amount in _figures_with(mark, text):
            possible.add(mark)
            if is_amount:
                plain.add(mark)
                break
        if _MILLIONS[mark].search(text):
            possible.add(mark)
    if plain:
        return plain
    marks, codes = possible | usual, currencies.declared | currencies.used
    if marks == {","} and (currencies.shared_signs & {"$", "£"} or codes - DECIMAL_COMMA):
        return {".", ","}  # As in Switzerland and Mexico, the currency speaks against the language.
    if marks == {"."} and (codes & DECIMAL_COMMA or (not possible and _ROUND_THOUSANDS.search(text))):
        return set()  # English is written everywhere, and by people who keep their own marks.
    return marks


def _figures_with(mark: str, text: str) -> Iterator[bool]:
    """For each figure that has one or two decimals after this mark, whether it is plainly an amount."""
    for _, decimals in zip(range(_MOST_FIGURES), _BEFORE_DECIMALS[mark].finditer(text), strict=False):
        at, end = decimals.span()
        if not (whole := _WHOLE_PART[mark].search(text, max(0, at - 20), at)):
            continue
        start = whole.start()
        signs = (_CURRENCY_BEFORE.search(text, max(0, start - 5), start), _CURRENCY_AFTER.match(text, end))
        is_priced = any(sign and (not sign["code"] or sign["code"] in CODES) for sign in signs)
        is_cell = end - at == 3 and text[start - 1 : start] == "\t" and _ENDS_A_CELL.match(text, end)
        if is_priced or decimals[0][1].isdigit():
            yield bool(is_priced or is_cell or whole["grouped"])


def _shown_orders(text: str) -> Iterator[str]:
    """By each date that can be read in only one way, and by a heading such as DD/MM/YYYY."""
    yield from (found.lastgroup or "" for found in _STATED_ORDER.finditer(text))
    for found in _NUMERIC_DATE.finditer(text):
        if not (first := _FIRST_NUMBER.search(text, max(0, found.start() - 2), found.start())):
            continue
        # With a short year, `23-11-05` may start with the year, and `14.2.10` may be a version.
        is_padded = found[1] == "." and len(first[0] + found["second"]) == 4
        if len(found["year"]) == 2 and found[1] != "/" and not is_padded:
            continue
        a, b = int(first[0]), int(found["second"])
        if 0 < b <= 12 < a <= 31:
            yield "dmy"
        elif 0 < a <= 12 < b <= 31 and (len(found["year"]) == 4 or found[1] == "/"):
            yield "mdy"
