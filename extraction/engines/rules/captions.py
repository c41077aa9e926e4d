"""Words that speak for many amounts at once, such as a table's "(in thousands)"."""

import re
from bisect import bisect_right

from extraction.engines.rules.proposal import Proposal
from extraction.values import money
from extraction.values.numbers import SCALE, SHORT_SCALES, any_of, grammar

_REACH = 3000  # About a page.
# Each pattern opens with fixed characters, by which `re` leaps through a long text.
_SCALES = [
    re.compile(
        r"in(?<![a-z]in)\s+(?:\S{1,4}\s?)?(?:thousands|millions|billions|lakhs|crores)\b"
        r"(?!\s+of\s+(?!\S*\s?(?:dollars|euros|pounds)))"
    ),
    re.compile(r"\(['’]?000['’]?s?(?:\somitted)?\)"),
    *(re.compile(rf"[{sign}]\s?(?:['’]?000s?|m|mn|bn|k|{SCALE})\b") for sign in "$£€"),
]
_DOLLAR_NAMES = [re.compile(name) for name in ("dollars", "usd", "cad", "aud\\b", "nzd", "sgd", "hkd", "mxn")]
_CURRENCY = grammar(
    rf"\b(?:in|are|to) (?:(?P<country>{money.COUNTRY}) dollars|(?P<code>{money.CODE}))\b(?! ?[\d$])"
)
_IS_SCALED = grammar(rf"{SCALE}|\d ?{any_of(SHORT_SCALES)}\b")
_BARE_SIGN = re.compile(r"(?<![A-Za-z.])\$(?![A-Z])[^A-Z]*\Z")


class Captions:
    def __init__(self, text: str) -> None:
        self._text = text
        # This letter alone grows in lower case, which would shift the offsets.
        folded = text.replace("İ", "i").lower()
        self._scales = sorted(match.span() for scale in _SCALES for match in scale.finditer(folded))
        self._dollars = {
            code: " ".join(match[0].split())
            for name in _DOLLAR_NAMES
            for word in name.finditer(folded)
            if (match := _CURRENCY.search(text, max(0, word.start() - 24), word.end() + 2))
            and (code := _code(match))
        }

    def weigh(self, found: Proposal, value: str) -> None:
        """Lower the confidence of an amount to which a caption may give another scale or currency."""
        written = self._text[found.start : found.end]
        earlier = bisect_right(self._scales, (found.start, 0))
        start, end = self._scales[earlier - 1] if earlier else (0, 0)
        if end and 0 <= found.start - end < _REACH and not _IS_SCALED.search(written):
            caption = " ".join(self._text[start:end].split())
        elif _BARE_SIGN.search(written):
            caption = next((words for code, words in self._dollars.items() if not value.endswith(code)), "")
        else:
            return
        if caption:
            found.sure = min(found.sure, 0.7)
            found.note = f"{found.note} The text says “{caption}”, which may apply to it.".lstrip()


def _code(match: re.Match[str]) -> str:
    name = " ".join((match["country"] or match["code"]).split())
    return money.COUNTRIES.get(name.lower(), name.upper())
