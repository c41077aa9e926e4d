"""Numbers in figures and in words: their grammar, and their value.

Every repeat in a pattern here is bounded, which keeps the grammars built on them linear.
"""

import re
from collections.abc import Iterable
from decimal import Decimal

from extraction.values.languages import ENGLISH
from extraction.values.meaning import APOSTROPHES

GAP = r"(?:[^\S\n]{1,12}+(?:\n[^\S\n]{0,40}+)?+|\n[^\S\n]{0,40}+)"  # It may cross a line, not a blank one.
DASH = "[-‐‑‒–—−]"


def grammar(pattern: str) -> re.Pattern[str]:
    """Compile a pattern that ignores case, in which a space is a gap and `~` is a dash."""
    return re.compile(pattern.replace(" ", GAP).replace("~", DASH), re.IGNORECASE)


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of the words, grouped by first letter so that a miss is quick."""
    endings: dict[str, list[str]] = {}
    for word in sorted(set(words), key=lambda word: (-len(word), word)):
        endings.setdefault(word[0], []).append(re.escape(word[1:]).replace("\\ ", " "))
    return "(?:" + "|".join(f"{_either_case(a)}(?:{'|'.join(rest)})" for a, rest in endings.items()) + ")"


def _either_case(letter: str) -> str:
    # `re` passes over a branch at a glance only if its first character is matched with case.
    return f"(?-i:[{letter}{letter.upper()}])" if "a" <= letter <= "z" else re.escape(letter)


SMALL, SCALES, SHORT_SCALES = ENGLISH.numbers, ENGLISH.scales, ENGLISH.short_scales
_UNDER_TWENTY = [word for word, number in SMALL.items() if number < 20]
_TENS = [word for word, number in SMALL.items() if number >= 20]
PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "eighth": 8, "tenth": 10}
PARTS |= {"sixteenth": 16, "hundredth": 100}
FRACTION_SIGNS = "¼½¾⅓⅔⅛⅜⅝⅞"
NUMBER_WORDS = frozenset({*SMALL, "hundred", "half", "quarter", *SCALES})

FIGURE = (
    r"(?:(?:\d{1,3}(?:,\d{2,3}){0,5},\d{3}(?:\.\d{1,8})?"
    r"|\d{1,3}(?:\.\d{3}){1,5},\d{1,4}|\d{1,3}(?:\.\d{3}){2,5}"
    rf"|\d{{1,3}}(?:[{APOSTROPHES}\x20\u00a0\u2009\u202f]\d{{3}}){{1,5}}(?:[.,]\d{{1,4}})?"
    r"|(?:\d{1,3}[-\x20])?(?:1[/⁄][2348]|2[/⁄]3|3[/⁄][48]|[57][/⁄]8)|\d{1,3}[-\x20]\d\d?[/⁄](?:16|32)"
    rf"|(?:\d{{1,3}}\x20?)?[{FRACTION_SIGNS}]"
    r"|\d{1,15},\d{1,2}|\d{1,15}(?:[.·]\d{1,10})?|\.\d{1,8})(?!\d))"
)
_JOIN = "(?: |~)"
_ONES = any_of(_UNDER_TWENTY[1:10])
_SMALL = rf"(?:{any_of(_TENS)}(?:{_JOIN}{_ONES}\b)?|{any_of(_UNDER_TWENTY)})\b"
_PART = rf"{any_of(PARTS)}s?\b"
FRACTION = rf"(?:a|{_ONES}){_JOIN}{_PART}"
AND_FRACTION = rf"{_JOIN}and{_JOIN}(?:(?:an?|{_ONES}){_JOIN}{_PART}|half\b)"
SCALE = rf"(?:{any_of(SCALES)}s?\b)"
_BIG = rf"(?:hundred\b|{SCALE})"
IN_WORDS = (
    rf"(?:(?:{FRACTION}|half\b|quarter(?= (?:of a )?{SCALE}))(?: of)?(?: an?\b)?(?: {_BIG})?"
    rf"|(?:{_SMALL}|a(?= {_BIG}))"
    rf"(?:{_JOIN}{_BIG}(?:(?: and|,(?= {_SMALL} (?:hundred|thousand)))?{_JOIN}{_SMALL})?){{0,6}}"
    rf"(?:(?: point(?: {_SMALL}){{1,4}}|{AND_FRACTION})(?: {SCALE})?)?"
    rf"|point(?: (?:zero|{_ONES})\b){{1,4}})"
)
# Contracts say a number twice: "thirty (30)", or "30 (thirty)".
_SPELLED = rf" ?\((?={_SMALL})[a-z\s-]{{3,80}}\)"
SCALED = rf"(?:(?: and a half)?(?:{_JOIN}{_BIG}){{1,2}})"
_MIXED = rf"[1-9]\d{{0,2}} (?:and|&) (?:[1-7][/⁄][2348](?![\d/])|[{FRACTION_SIGNS}])"  # As in "7 and 1/4".
NUMBER = rf"(?:{_MIXED}|{FIGURE}(?:{SCALED}|{AND_FRACTION}|{_SPELLED})?|{IN_WORDS}(?: ?\( ?{FIGURE} ?\))?)"
TO = r"(?: ?~ ?| to | or )"

_FIGURE = re.compile(r"[\d.,' ]*\d")
_FRACTION = re.compile(r"(?:(\d+)(?:-| | and | & ))?(\d\d?)/([1-9]\d?)")
_DOT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d\d0")
_SCALED = re.compile(r"([\d.,'/ -]*\d)[ -]?([a-z]*)")


def plain(number: Decimal) -> str:
    """No exponent, no grouping and no trailing zeros."""
    written = f"{number:.10f}".rstrip("0").rstrip(".")
    return "0" if written == "-0" else written


def read_numbers(text: str) -> list[Decimal]:
    """The number in the text, or both where it is said twice. Empty if it is not understood."""
    numbers = [read_number(part) for part in text.rstrip(") ").split("(")]
    return [number for number in numbers if number is not None] if None not in numbers else []


def read_measure(text: str) -> list[Decimal]:
    """As `read_numbers`, but `1.000` has two readings: a writer who means 1 seldom adds three decimals."""
    numbers = read_numbers(text)
    return [numbers[0], numbers[0] * 1000] if _DOT_OR_THOUSANDS.fullmatch(text) else numbers


def read_number(text: str) -> Decimal | None:
    text = text.strip().lower()
    if _FRACTION.fullmatch(text):
        return _read_figure(text)
    if not (scaled := _SCALED.fullmatch(text)):
        return _read_words(text.replace("-", " ").replace(", ", " ").split())
    scale = scaled[2].removesuffix("s")
    power = SCALES.get(scale, SHORT_SCALES.get(scale)) if scale else 0
    if scale == "hundred":
        power = 2
    figure = _read_figure(scaled[1])
    return None if figure is None or power is None else figure.scaleb(power)


def _read_figure(text: str) -> Decimal | None:
    if fraction := _FRACTION.fullmatch(text):
        return int(fraction[1] or 0) + round(Decimal(fraction[2]) / int(fraction[3]), 4)
    if not _FIGURE.fullmatch(text):
        return None
    text = text.replace("'", "").replace(" ", "")
    whole, comma, rest = text.rpartition(",")
    if comma and "." not in rest and "," not in whole and (len(rest) != 3 or "." in whole or whole == "0"):
        return Decimal(f"{whole.replace('.', '')}.{rest}")
    text = text.replace(",", "")
    return Decimal(text.replace(".", "") if text.count(".") > 1 else text)


def _read_words(words: list[str]) -> Decimal | None:
    total = group = Decimal(0)
    place = Decimal(0)  # Of the next digit, once "point" has been said.
    last = 0  # The number word just before, which a fraction takes as its numerator.
    power = 0  # Of the last scale word.
    if words and words[0][0].isdigit():
        if (figure := _read_figure(words[0])) is None:
            return None
        group, words = figure, words[1:]
    for word in words:
        stem = word.removesuffix("s")
        if stem == "half" and power and not group and words[-1] == word:
            total += Decimal("0.5").scaleb(power)  # "A million and a half".
        elif stem in SCALES and total and not group:
            total = total.scaleb(SCALES[stem])  # "Five thousand million".
        elif word in SMALL and place:
            group += SMALL[word] * place / (10 if SMALL[word] > 9 else 1)
            place /= 100 if 9 < SMALL[word] < 20 else 10
        elif word in SMALL:
            group += SMALL[word]
        elif stem in PARTS:
            group += round(Decimal(last or 1) / PARTS[stem], 4) - last
        elif word == "hundred":
            group = (group or Decimal(1)) * 100
        elif stem in SCALES:
            power = SCALES[stem]
            total, group, place = total + (group or Decimal(1)).scaleb(power), Decimal(0), Decimal(0)
        elif word == "point":
            place = Decimal("0.1")
        elif word not in ("a", "an", "and", "of"):
            return None
        last = SMALL.get(word, 0)
    if words in (["a"], ["an"]):
        return Decimal(1)
    return total + group if total + group or "zero" in words else None
