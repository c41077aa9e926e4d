"""Text that reads like no language, as when a font names its characters wrongly.

This only raises a suspicion, and must cost next to nothing. OCR then compares the text with the page.
"""

import unicodedata
from string import ascii_lowercase

import numpy as np

# Per cent of the letters a to z, roughly, over the languages of Europe.
_SHARES = "9 1.8 3 4 11 1.4 2.2 2.6 7.5 1.3 2.6 4.5 3.2 7 6.5 2.6 .3 6 6 6.5 3.8 1.8 1.8 .4 2 1.8"
_SUSPECT_PAGE, _SUSPECT_LINE = -5, -20  # Sums of scores.
_SUSPECT_MEAN = -0.04  # Of a page's characters.
_SUSPECT_LINE_MEAN = -0.35  # A table's row of codes and abbreviations scores better.

_OTHER, _VOWEL, _CONSONANT, _BIG_VOWEL, _BIG_CONSONANT, _DIGIT, _STOP, _SIGN, _RARE = range(9)
_SMALL, _CAPITALS = [_VOWEL, _CONSONANT], [_BIG_VOWEL, _BIG_CONSONANT]
_VOWELS, _CONSONANTS = [_VOWEL, _BIG_VOWEL], [_CONSONANT, _BIG_CONSONANT]


def _kinds() -> np.ndarray:
    kinds = np.zeros(0x10000, np.uint8)
    for letter in filter(str.isalpha, map(chr, (*range(0x41, 0x7B), *range(0xC0, 0x180)))):
        is_vowel = unicodedata.normalize("NFD", letter.lower())[0] in "aeiouyæøœı"
        kinds[ord(letter)] = (_VOWELS if is_vowel else _CONSONANTS)[letter.isupper()]
    kinds[[*b"0123456789"]] = _DIGIT
    kinds[[*b"\"&'(),-./:"]] = _STOP
    kinds[[*b"!#$%*+;<=>?@[\\]^_`{|}~"]] = _SIGN
    kinds[[*map(ord, "¡¢¤¦¨ª¬¯´¶¸¼¾¿")]] = kinds[0x180:0x18F] = kinds[0x3400:0x4DC0] = _RARE
    return kinds


def _scores() -> np.ndarray:
    """For each character, the logarithm of how much likelier it is in a language than in gibberish."""
    scores = np.zeros(0x10000, np.float32)
    for letter, share in zip(ascii_lowercase, _SHARES.split(), strict=True):
        scores[[ord(letter), ord(letter.upper())]] = np.log(float(share) * 26 / 100)
    scores[0xC0:0x100] = -0.4
    scores[_KINDS == _RARE] = -2
    return scores


def _pair_scores() -> np.ndarray:
    """The same for one kind of character straight after another."""
    scores = np.zeros((9, 9), np.float32)
    letters, marks = _SMALL + _CAPITALS, [_STOP, _SIGN]
    for first, second, score in (
        (_VOWELS, _CONSONANTS, 0.2),
        (_CONSONANTS, _VOWELS, 0.2),
        (_CONSONANTS, _CONSONANTS, -0.35),
        (_SMALL, _CAPITALS, -1.5),
        ([_SIGN], letters, -1.5),
        (letters, [_SIGN], -0.5),
        (letters, [_DIGIT], -0.7),
        ([_DIGIT], letters, -0.7),
        (marks, marks, -0.8),
    ):
        scores[np.ix_(first, second)] = score
    return scores


_KINDS = _kinds()
_SCORES, _PAIR_SCORES = _scores(), _pair_scores()


def suspect_text(text: str) -> str:
    """The page's text if it may be gibberish, or else those of its lines that may be."""
    codes = np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16)
    if len(codes) < 2:
        return ""
    kinds = _KINDS.take(codes)
    scores = _SCORES.take(codes[1:]) + _PAIR_SCORES.take(len(_PAIR_SCORES) * kinds[:-1] + kinds[1:])
    scores *= codes[1:] != codes[:-1]  # A row of X or of _ is a blank on a form.
    starts = np.append(0, np.flatnonzero(codes[1:] == ord("\n")))
    sums = np.add.reduceat(scores, starts)
    if sums.sum() < min(_SUSPECT_PAGE, _SUSPECT_MEAN * len(codes)):
        return text
    if sums.min() > _SUSPECT_LINE:
        return ""
    lines = zip(text.split("\n"), sums.tolist(), strict=False)
    return "\n".join(
        line for line, score in lines if score <= min(_SUSPECT_LINE, _SUSPECT_LINE_MEAN * len(line))
    )
