"""The words on one side of a match, read outwards from it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from string import digits

from extraction.engines.rules.vocabulary import is_term, is_word_of_values

_REACH = 200
# Tags and footnote marks are passed over, so that what lies beyond them is judged.
MARKUP = re.compile(r"</?[a-z]{1,6}>|\[\d{1,3}\]")
_STEP_FORWARDS = re.compile(rf"((?:{MARKUP.pattern}|[\W_])*)([^\W_]*)")
_STEP_BACKWARDS = re.compile(r"((?:>[a-z]{1,6}/?<|\]\d{1,3}\[|[\W_])*)([^\W_]*)")
# What may break a word in two, from either side, with the letters beyond it.
_BREAK = re.compile(r"(?:\s{1,3}|[\u00ad\u200b-\u200f\u2060\ufeff]|-\s{1,3}|\s{1,3}-)([^\W_]+)")
_LAST_LETTERS = re.compile(r"[^\W\d_]*")
# As B12 or CoQ10, but no word that has lost the space before its figure, and no digit misread as a letter.
_NAME = re.compile(r"(?![IOSlox]\d)(?:[a-z]|[A-Za-z]{0,3}[A-Z])[0-9]{1,3}")
UNSPACED = re.compile(r"[\u2e80-\ud7ff]")  # Chinese, Japanese and Korean put no space round a number.
_UNSPACED_NUMERALS = "〇零一二三四五六七八九十百千万萬亿億兆半点點负負余多천만억조"


class Kind(Enum):
    WORD = "an ordinary word"
    TERM = "a word that values are made of"
    PIECE = "a piece of such a word"
    FIGURE = "anything with a digit, also a raised one or a fraction"
    VALUE = "another match"
    NOTHING = "the edge of the text"


@dataclass(frozen=True, slots=True)
class Neighbour:
    kind: Kind
    gap: str  # The marks between it and the word nearer to the match, in reading order.
    word: str
    edge: int  # The offset of its far side.


def neighbours(text: str, at: int, other: int | None, value_type: str, after: bool) -> Iterator[Neighbour]:
    """From the match's edge `at` to the near edge of the `other` match on that side, if there is one."""
    meets_other = other is not None and abs(other - at) <= _REACH
    reach = abs(other - at) if other is not None and meets_other else _REACH
    direction = 1 if after else -1
    side = _outwards(text, at, reach, after)
    for step in (_STEP_FORWARDS if after else _STEP_BACKWARDS).finditer(side):
        gap, word = MARKUP.sub("", step[1][::direction]), step[2][::direction]
        edge = at + direction * step.end()
        if not word:
            yield Neighbour(Kind.VALUE if meets_other else Kind.NOTHING, gap, "", edge)
            return
        if UNSPACED.match(nearest := step[2][0]):
            kind = Kind.TERM if nearest in _UNSPACED_NUMERALS else Kind.WORD
            yield Neighbour(kind, gap or " ", nearest, at + direction * (step.start(2) + 1))
        elif not word.isalpha() and not _NAME.fullmatch(word):
            yield Neighbour(Kind.FIGURE, gap, word, edge)
        elif (rest := _BREAK.match(side, step.end())) and is_word_of_values((step[2] + rest[1])[::direction]):
            yield Neighbour(Kind.PIECE, gap, word, at + direction * rest.end())
        elif step.start() == 0 and _completes_the_match(text, at, step[0], after):
            yield Neighbour(Kind.PIECE, gap, word, edge)
        else:
            is_value_term = is_term(word.lower().rstrip(digits), value_type, after)
            yield Neighbour(Kind.TERM if is_value_term else Kind.WORD, gap, word, edge)


def _outwards(text: str, at: int, reach: int, after: bool) -> str:
    return text[at : at + reach] if after else text[max(0, at - reach) : at][::-1]


def _completes_the_match(text: str, at: int, step: str, after: bool) -> bool:
    """Whether the match's outermost word runs on across a break, as in `Jun e`."""
    rest, inner = _BREAK.fullmatch(step), _LAST_LETTERS.match(_outwards(text, at, 12, not after))
    if not rest or not inner or not inner[0]:
        return False
    return is_word_of_values((inner[0][::-1] + rest[1])[:: 1 if after else -1])
