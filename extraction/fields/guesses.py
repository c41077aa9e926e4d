"""Ranking a field's mentions with no training, by the words of its name and its description.

A phrase in quotes in the description is one that tends to stand just before the value.
"""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from extraction.fields.mentions import Choice, Mentions, Place
from extraction.labels import Label

MOST_CHOICES = 9
_MOST_CONFIDENCE = 0.5
_REACH = 60  # Characters, over which a cue loses most of its weight.
_QUOTED = re.compile(r"[\"“]([^\"“”]{2,40})[\"”]")
_OF_A_FIRM = re.compile(
    r"\b(?:inc|incorporated|llc|l\.l\.c|ltd|limited|llp|l\.?p|plc|corp|corporation|co|gmbh|ag|s\.a|n\.v|b\.v"
    r"|pty|bhd|s/b|enterprises?|trading|partners|holdings|group)\.?\Z",
    re.IGNORECASE,
)
_NAMES_A_FIRM = re.compile(
    r"part(?:y|ies)|compan|vendor|supplier|seller|buyer|customer|shop|merchant|employer|landlord|tenant",
    re.IGNORECASE,
)
_OPENS_NO_NAME = re.compile(r"(?:the|this|a|an|by|and|between|whereas|in|if|any|to|dear|re)\b", re.IGNORECASE)


def guess(field: Label, mentions: Mentions) -> list[Choice]:
    """The likeliest values first. Their confidences only order them."""
    places = mentions.of(field)
    keys = [mentions.key(field, place) for place in places]
    scores = cue_scores(field, mentions.text, places, keys)
    best: dict[str, tuple[float, Place]] = {}
    for score, place, key in sorted(zip(scores, places, keys, strict=True), key=lambda row: -row[0]):
        if key and key not in best and not any(_overlap(place, other) for _, other in best.values()):
            best[key] = score, place
            if len(best) == MOST_CHOICES:
                break
    total = 1 + sum(math.exp(score) for score, _ in best.values())
    return [
        Choice(*place, key, round(_MOST_CONFIDENCE * math.exp(score) / total, 6))
        for key, (score, place) in best.items()
    ]


def cue_scores(field: Label, text: str, places: Sequence[Place], keys: Sequence[str]) -> list[float]:
    cues = [([found.end() for found in pattern.finditer(text)], weight) for pattern, weight in _cues(field)]
    repeats = Counter(keys)
    is_firm = bool(_NAMES_A_FIRM.search(field.name))

    def score(start: int, end: int, key: str) -> float:
        total = 0.3 * math.log(min(repeats[key], 4))
        for ends, weight in cues:
            if at := bisect_right(ends, start):
                total += weight * math.exp((ends[at - 1] - start) / _REACH)
        if field.value_type not in ("money", "duration", "clause"):  # Names and dates are given at the top.
            total += 2 / (1 + start / 400)
        return total + (0 if field.value_type else _as_a_name(text, start, end, is_firm))

    return [score(*place, key) for place, key in zip(places, keys, strict=True)]


def follows_a_cue(field: Label, text: str, at: int) -> bool:
    """Whether the field's name, or a phrase of its description, is among the last words before an offset."""
    last_words = re.split(r"\d|[.!?]\s", text[max(0, at - 30) : at])[-1]
    return any(pattern.search(last_words) for pattern, _ in _cues(field))


def _cues(field: Label) -> list[tuple[re.Pattern[str], float]]:
    words = [word.casefold() for word in re.findall(r"[^\W_]{3,}", field.name)]
    weights = dict.fromkeys(words, 1.5) | dict.fromkeys(_QUOTED.findall(field.description.casefold()), 2.0)
    return [
        (re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, phrase.split())), re.IGNORECASE), weight)
        for phrase, weight in weights.items()
    ]


def _as_a_name(text: str, start: int, end: int, is_firm: bool) -> float:
    quoted = text[start:end]
    before, after = text[max(0, start - 20) : start].split(" ")[-2:], text[end : end + 2]
    is_cut = (len(before) == 2 and before[0].istitle() and before[0].isalpha() and not before[1]) or (
        after[:1] == " " and after[1:].isupper()
    )
    faults = bool(_OPENS_NO_NAME.match(quoted)) + is_cut + ("\n" in quoted) + (" and " in quoted.casefold())
    if not is_firm:
        return -1.5 * faults
    return 3 * bool(" " in quoted and _OF_A_FIRM.search(quoted)) - 1.5 * (faults + (" " not in quoted))


def _overlap(one: Place, other: Place) -> bool:
    return one[0] < other[1] and other[0] < one[1]
