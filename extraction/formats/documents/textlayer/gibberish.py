"""Text that reads like no language, as when a font names its characters wrongly.

This only raises a suspicion, and must cost next to nothing. OCR then compares the text with the page.
"""

from string import ascii_lowercase

import numpy as np

# Per cent of the letters a to z, roughly, over the languages of Europe.
_SHARES = "8.5 1.6 3 4 12 1.5 2 2.6 7.5 .8 1.4 4.5 3 7 6.5 2.4 .3 6.5 6.5 7 3.6 1.6 1.3 .4 1.4 .8"
_SUSPECT_PAGE, _SUSPECT_LINE = -8, -18  # Sums of scores.
_SUSPECT_MEAN = -0.1

_OTHER, _SMALL, _CAPITAL, _DIGIT, _SIGN, _RARE = range(6)
_KINDS = np.zeros(0x10000, np.uint8)
_KINDS[0x61:0x7B], _KINDS[0x41:0x5B], _KINDS[0x30:0x3A] = _SMALL, _CAPITAL, _DIGIT
_KINDS[[*b"!#$%*+<=>?[\\]^_`{|}~;"]] = _SIGN
_KINDS[[*map(ord, "¡¢¤¦¨ª¬¯´¶¸¼¾¿")]] = _KINDS[0x180:0x19F] = _KINDS[0x3400:0x4DC0] = _RARE

# A character's score is the logarithm of how much likelier it is in a language than in gibberish.
_SCORES = np.zeros(0x10000, np.float32)
for _letter, _share in zip(ascii_lowercase, _SHARES.split(), strict=True):
    _SCORES[[ord(_letter), ord(_letter.upper())]] = np.log(float(_share) * 26 / 100)
_SCORES[0xC0:0x180] = -0.5
_SCORES[_KINDS == _RARE] = -2

# The same for one kind of character straight after another.
_PAIR_SCORES = np.zeros((6, 6), np.float32)
_PAIR_SCORES[_SMALL, _CAPITAL] = _PAIR_SCORES[_SIGN, [_SMALL, _CAPITAL]] = -1.5
_PAIR_SCORES[[_SIGN, _DIGIT], [_SIGN, _SIGN]] = -0.5


def suspect_text(text: str) -> str:
    """The page's text if it may be gibberish, or else those of its lines that may be."""
    codes = np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16)
    if len(codes) < 2:
        return ""
    kinds = _KINDS.take(codes)
    scores = _SCORES.take(codes[1:]) + _PAIR_SCORES.take(6 * kinds[:-1] + kinds[1:])
    scores *= codes[1:] != codes[:-1]  # A row of X or of _ is a blank on a form.
    starts = np.append(0, np.flatnonzero(codes[1:] == ord("\n")))
    sums = np.add.reduceat(scores, starts)
    if sums.sum() < min(_SUSPECT_PAGE, _SUSPECT_MEAN * len(codes)):
        return text
    if sums.min() > _SUSPECT_LINE:
        return ""
    return "\n".join(
        line for line, score in zip(text.split("\n"), sums, strict=False) if score <= _SUSPECT_LINE
    )
