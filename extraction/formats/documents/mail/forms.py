"""How two forms of one body differ, such as its plain text and its HTML."""

import re
from collections import defaultdict

from extraction.labels import Conventions
from extraction.values.currencies import currencies_of
from extraction.values.money import SIGN_OR_CODE

# Only a plain form writes out links, pictures and the numbers of a list.
_ADDRESS = re.compile(
    r"\b(?:https?|mailto|cid|tel):\S+|\[image: [^\]\n]{0,200}\]|\b\w{1,80}\.(?:png|jpe?g|gif)"
)
_LIST_NUMBER = re.compile(r"^[ \t>]*\d+[.)]\s", re.MULTILINE)
_MINUS = r"(?<![\w-])[-−–]"
_FIGURE = r"\d{1,15}+(?:[.,]\d{1,8}+){0,6}+"
_CURRENCY_FIRST = re.compile(
    rf"(?P<minus>{_MINUS})?(?P<unit>{SIGN_OR_CODE})\s?(?P<late_minus>[-−–])?(?P<figure>{_FIGURE})"
)
_FIGURE_FIRST = re.compile(
    rf"(?P<minus>{_MINUS})?(?<!\d)(?P<figure>{_FIGURE})[ \xa0]?(?P<unit>{SIGN_OR_CODE})(?!\s?\d)"
)
_SAME_WORDS = 0.8  # A form that shares so many of its words with another says the same.


def says_the_same(hidden: str, shown: str) -> bool:
    words, shown_words = _words(hidden), _words(shown)
    return len(words & shown_words) >= _SAME_WORDS * len(words)


def has_other_figures(hidden: str, shown: str) -> bool:
    """Whether the hidden form has a figure that the shown one lacks, or gives another sign or currency."""
    if figures_in(hidden) - figures_in(shown):
        return True
    shown_amounts = amounts_in(shown)
    return any(
        figure in shown_amounts and not readings <= shown_amounts[figure]
        for figure, readings in amounts_in(hidden).items()
    )


def is_stub(hidden: str, shown: str) -> bool:
    """Whether the shown form only stands in for one with other figures, as "View it online" does."""
    hides_amounts, shows_amounts = bool(amounts_in(hidden)), bool(amounts_in(shown))
    if hides_amounts != shows_amounts:
        return hides_amounts
    return not figures_in(shown) or not says_the_same(hidden, shown)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", _ADDRESS.sub(" ", text)))


def figures_in(text: str) -> set[str]:
    return set(re.findall(r"\d+", _LIST_NUMBER.sub(" ", _ADDRESS.sub(" ", text))))


def amounts_in(text: str) -> dict[str, set[tuple[bool, tuple[str, ...]]]]:
    """Return whether each amount is negative, and the currencies that it may be in, keyed by its figure."""
    text = _ADDRESS.sub(" ", text)
    amounts = defaultdict(set)
    for amount in (*_CURRENCY_FIRST.finditer(text), *_FIGURE_FIRST.finditer(text)):
        is_negative = bool(amount["minus"] or amount.groupdict().get("late_minus"))
        codes, _ = currencies_of(amount["unit"].lower(), Conventions())
        amounts[amount["figure"]].add((is_negative, tuple(codes)))
    return amounts
