"""Scale words that have another meaning: `mil` is a thousand in Portuguese, and `cr` marks a credit."""

import re

from extraction.engines.rules.proposal import Proposal
from extraction.values.settling import languages_of

_AROUND = 80  # Characters on each side that show the language and the subject.
_DOUBTED = 0.7

_SCALE = re.compile(r"\d\s*(cr|mil|bil|billions?|trillions?|tn|[bmt])(?![a-z])", re.IGNORECASE)
_PHRASE_END = re.compile(r"[.!?;:]\s|[\n\t|\"“”]")
_RUPEES = re.compile(r"₹|\b(?:rs|inr|pkr|npr|bdt|rupee|taka)", re.IGNORECASE)
_ACCOUNT = re.compile(
    r"\b(?:bal(?:ance)?|statement|ledger|account|a/c|credit(?:ed)?|debit(?:ed)?|dr)\b", re.IGNORECASE
)
_LEDGER_FIGURE = re.compile(r"\d,\d{3}\.\d\d|\.00(?!\d)")
# The currencies of languages in which each word means something else.
_OTHER_CURRENCIES = {
    "mil": re.compile(r"R\$|MX|\b(?:brl|reais|pesos?|ars|clp|cop|pen|uyu)\b", re.IGNORECASE),
    "m": re.compile(r"\b(?:rp|idr|rupiah)", re.IGNORECASE),
    "b": re.compile(r"₺|\b(?:try|lira)", re.IGNORECASE),
    "t": re.compile(r"€|\b(?:eur|chf|dkk|sek|nok|kr)", re.IGNORECASE),
}
# Common words of English alone, and of the languages in which a billion is a million million.
_ENGLISH = re.compile(
    r"\b(?:the|and|of|to|is|was|were|with|that|it|they|he|she|we|at|from|by|about|worth|paid|costs?|sold|raised)\b",
    re.IGNORECASE,
)
_FOREIGN = re.compile(
    r"\b(?:de[rsmn]?|die|das|und|von|eine?[rmn]?|ist|auf|le|les|la|une?|du|et|est|el|los|las|del|por|que|em|uma?"
    r"|dos?|da|het|een|van|och|og|på)\b|\bd['’]"
)


def doubt_scale(text: str, found: Proposal) -> None:
    """Send an amount to review unless its currency and the words around it settle its scale word."""
    scale = _SCALE.search(text, found.start, found.end)
    if not scale:
        return
    word = scale[1].lower().removesuffix("s")
    written = text[found.start : found.end]
    around = text[max(0, found.start - _AROUND) : found.end + _AROUND]
    if word == "cr":
        if _RUPEES.search(written) and not _ACCOUNT.search(around) and not _LEDGER_FIGURE.search(written):
            return
        found.note = f"“{scale[1]}” may mark a credit, or mean ten million."
        if scale.end() == found.end:
            found.end = scale.start() + 1
            found.offer(0.4, "Includes the mark, read as crore.", end=scale.end())
    elif _is_own_thousand(word, text, found) or (
        _is_english(word, written, around) and _is_english(word, written, _own_phrase(text, found))
    ):
        return
    else:
        found.note = f"“{scale[1]}” is another number in some languages."
    found.sure = min(found.sure, _DOUBTED)


def _is_own_thousand(word: str, text: str, found: Proposal) -> bool:
    """Whether the document's language has this word for a thousand, and the phrase is in that language."""
    languages = languages_of(text)
    if len(languages) != 1 or (languages[0].short_scales | languages[0].scales).get(word) != 3:
        return False
    return not _ENGLISH.search(_own_phrase(text, found))


def _own_phrase(text: str, found: Proposal) -> str:
    """An English note may quote another language, so English in another sentence or line settles nothing."""
    lead = _PHRASE_END.split(text[max(0, found.start - _AROUND) : found.start])[-1]
    rest = _PHRASE_END.split(text[found.end : found.end + _AROUND])[0]
    return lead + text[found.start : found.end] + rest


def _is_english(word: str, written: str, around: str) -> bool:
    if word in _OTHER_CURRENCIES and _OTHER_CURRENCIES[word].search(written):
        return False
    english, foreign = len(_ENGLISH.findall(around)), len(_FOREIGN.findall(around))
    if word == "mil":  # It is more often a thousand, so English has to show.
        return english > foreign
    return word == "m" or english >= foreign
