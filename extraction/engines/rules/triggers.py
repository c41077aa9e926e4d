"""The places in a text where a grammar is worth trying, found without a Python step for each word."""

import re
from collections.abc import Iterable

from extraction.engines.rules.proposal import DIGITS, inside_number
from extraction.values import dosages, durations, money
from extraction.values.numbers import DASH, FRACTION_SIGNS, NUMBER_WORDS, PARTS, any_of, grammar

# ASCII letters in lower case, and a space for any other character. A pattern that opens with a space then
# leaps from word to word.
_FOLD = bytes(code | 32 if chr(code).isalpha() and code < 128 else 32 for code in range(256))
_FIGURE_OR_SIGN = re.compile(rf"[\d@$£¥{FRACTION_SIGNS}฿\u20a0-\u20bf＄￡￥￦](?:(?<=\d)\d*)?")
_ASCII_FIGURE_OR_SIGN = re.compile(r"[0-9@$](?:(?<=[0-9])[0-9]*)?")  # The same, and quicker.

_WITHIN_NUMBER = any_of({*NUMBER_WORDS, *PARTS, "a", "an", "and", "of", "or", "to", "point"})
_NUMBER_AND_UNIT = grammar(
    rf"(?:[\d\s.,'’/⁄·&)({FRACTION_SIGNS}]{{1,40}}+(?:(?<=\()[a-z][a-z\s-]{{2,79}}\))?"
    rf"|{DASH}|{_WITHIN_NUMBER}s?\b){{1,12}}+"
    rf"(?:(?P<percent>%)|(?P<any>[\d\W](?<![:;\"”\]])|per|pc|pp|bp|basis|few|couple|{_WITHIN_NUMBER}s?\b"
    rf"|{money.AFTER_NUMBER})|(?P<duration>{durations.AFTER_NUMBER})|(?P<dosage>{dosages.AFTER_NUMBER}))"
)
# Most figures of a table fill their cell, with another figure in the next. Any sign that follows is its own.
_FILLS_A_CELL = re.compile(
    r"(?P<small>\d{1,3}+(?:[.,]\d{3})*+(?:[.,]\d\d?+)?+(?=\x20*+[\t\r\n]))?+[\d.,/:-]{0,40}+(?<=\d)"
    r"\x20*+[\t\r\n]\s{0,40}+(?:\d|(?P<signed>[$£€]\d))"
)
_MAY_IDENTIFY = re.compile(
    r"(?<=[A-Za-z]{2})|(?<=[A-Z]{2}\x20)|\d{13}|\d{4}\W{1,3}\d{4}|\d{1,3}(?:\.|\[\.\])\d{1,4}[.\[]"
)


class Scanner:
    def __init__(self, phrases: Iterable[str]) -> None:
        """A phrase is a word in lower case, or two words of which only the first is reported."""
        followers: dict[str, list[str]] = {}
        for phrase in phrases:
            word, _, follower = phrase.partition(" ")
            if word.isascii() and word.isalpha():
                followers.setdefault(word, []).append(follower)
        endings = {
            word: "(?= )" if "" in after else f"(?= {{1,60}}+{_trie(dict.fromkeys(after, ''))})"
            for word, after in followers.items()
        }
        self._words = re.compile(f" ({_trie(endings)})".encode())

    def scan(self, text: str) -> list[tuple[int, str]]:
        """Each word that was asked for, each sign and each run of digits, with its offset, in order."""
        folded = b" %b " % text.encode("ascii", "replace").translate(_FOLD)
        places = [(match.start(), match[1].decode()) for match in self._words.finditer(folded)]
        others = (_ASCII_FIGURE_OR_SIGN if text.isascii() else _FIGURE_OR_SIGN).finditer(text)
        places += [(match.start(), DIGITS if match[0].isdecimal() else match[0]) for match in others]
        places.sort()
        return places


def unit_after(text: str, at: int) -> str | None:
    """The value type of the unit after the number here: "any" if that is not plain, and None for no unit."""
    match = _NUMBER_AND_UNIT.match(text, at)
    return match.lastgroup if match else None


def prospects_of_digits(text: str, at: int) -> tuple[str | None, bool, bool]:
    """For a run of digits: its `unit_after`, whether it may start a date, and whether an identifier."""
    may_identify = bool(_MAY_IDENTIFY.match(text, at))
    if cell := _FILLS_A_CELL.match(text, at):
        return "money" if cell["signed"] else None, not cell["small"], may_identify
    return None if inside_number(text, at) else unit_after(text, at), True, may_identify


def _trie(endings: dict[str, str]) -> str:
    """A pattern for any of the words, each followed by its own pattern."""
    branches: dict[str, dict[str, str]] = {}
    for word, ending in sorted(endings.items()):
        if word:
            branches.setdefault(word[0], {})[word[1:]] = ending
    choices = [letter + _trie(rest) for letter, rest in branches.items()]
    choices += [endings[""]] if "" in endings else []
    return choices[0] if len(choices) == 1 else f"(?:{'|'.join(choices)})"
