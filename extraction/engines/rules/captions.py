"""Words that speak for many amounts at once, such as a table's "(in thousands)"."""

import re
from bisect import bisect_right
from functools import cache

from extraction.engines.rules.proposal import Proposal
from extraction.values.languages import Language, in_any_language
from extraction.values.numbers import SCALE, any_of, grammar
from extraction.values.settling import languages_of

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
_IS_SCALED = grammar(
    rf"{any_of(in_any_language('scales'))}s?\b|\d ?{any_of(in_any_language('short_scales'))}\b"
)


@cache
def _captions(language: Language) -> re.Pattern[str]:
    return grammar(rf"\b{any_of(language.captions)}(?!\w)")


class Captions:
    def __init__(self, text: str) -> None:
        self._text = text
        # This letter alone grows in lower case, which would shift the offsets.
        folded = text.replace("İ", "i").lower()
        scales = (*_SCALES, *(_captions(language) for language in languages_of(text) if language.captions))
        self._scales = sorted(match.span() for scale in scales for match in scale.finditer(folded))

    def weigh(self, found: Proposal) -> None:
        """Lower the confidence of an amount to which a caption may give another scale."""
        written = self._text[found.start : found.end]
        earlier = bisect_right(self._scales, (found.start, 0))
        start, end = self._scales[earlier - 1] if earlier else (0, 0)
        if end and 0 <= found.start - end < _REACH and not _IS_SCALED.search(written):
            caption = " ".join(self._text[start:end].split())
            found.sure = min(found.sure, 0.7)
            found.note = f"{found.note} The text says “{caption}”, which may apply to it.".lstrip()
