"""Numbers and currencies by themselves, for a label that asks for them."""

import re
from collections.abc import Iterator
from functools import cache

from extraction.engines.rules import figures
from extraction.engines.rules.proposal import Proposal, inside_code
from extraction.values import money, read_value
from extraction.values.currencies import PLAIN_CODES, SHARED
from extraction.values.figures import FIGURE
from extraction.values.languages import ENGLISH, Language, in_any_language
from extraction.values.numbers import IN_WORDS, grammar
from extraction.values.settling import languages_of
from extraction.values.translation import in_words, one_of_these

_SHORT_SCALES = [word for word in in_any_language("short_scales") if len(word) > 1]
_REST = grammar(
    rf"\x20(?:{one_of_these(in_any_language('scales'))}s?\b|(?P<short>{one_of_these(_SHORT_SCALES)})\b)"
    r"|[,.]~{1,2}(?![\w-])"
)
_ENDS_A_MARKER = re.compile(r"[.)]\s|\.\d")
_CURRENCY = grammar(
    rf"(?<![^\W\d_])(?:{one_of_these({*in_any_language('currency_names'), *SHARED} - {'$', '¥'})}s?"
    rf"|{money.SIGN_BEFORE})(?:(?<![^\W\d_])|(?![^\W\d_]))|[{money.SIGNS}]"
)


def find_numbers(text: str) -> Iterator[Proposal]:
    for figure in FIGURE.finditer(text):
        start = figure.start() + (not figure[0][0].isdigit())
        if not inside_code(text, start, figure.end()) and not _is_in_a_name(text, start):
            yield _number(text, figures.number_start(text, start) or start, figure.end())
    for language in languages_of(text) or (ENGLISH,):
        for words in _in_words(language).finditer(text):
            # "One" is as often an article or a pronoun.
            if read_value("number", words[0]).value not in (None, "1"):
                yield Proposal(*words.span(), 0.85, "The words may not be meant as a number.")


def _is_in_a_name(text: str, start: int) -> bool:
    """As in COVID-19."""
    return start > 1 and text[start - 1] in "-/" and text[start - 2].isalpha()


def _number(text: str, start: int, end: int) -> Proposal:
    found = Proposal(start, end)
    opens_a_line = not text[max(0, start - 1) : start].strip("\n")
    if rest := _REST.match(text, end):
        found.end = rest.end()
        if rest["short"] or rest[0].lower().startswith(" bil"):
            found.offer(0.2, "Only the figure, since the word has other meanings.", end=end)
    elif opens_a_line and _ENDS_A_MARKER.match(text, end):
        found.sure, found.note = 0.7, "It may number a paragraph."
    figures.take_last_minus(text, found)
    figures.offer_whole_number(text, found)
    figures.offer_split(text, found)
    figures.take_sign(text, found)
    return found


@cache
def _in_words(language: Language) -> re.Pattern[str]:
    return grammar(rf"(?<![\w-])(?:{IN_WORDS if language is ENGLISH else in_words(language)})(?![\w-])")


def find_currencies(text: str, in_amounts: bytearray) -> Iterator[Proposal]:
    """`in_amounts` marks the characters that are part of an amount."""
    for match in _CURRENCY.finditer(text):
        written = match[0]
        if in_amounts[match.start()] or written in PLAIN_CODES or written[-1] in money.SIGNS:
            yield Proposal(*match.span())
        elif written.isupper() or written.lower().startswith("euro"):
            yield Proposal(*match.span(), 0.7, f"“{written}” may not be a currency here.")
