"""Ranking a field's mentions with no training, by the words of its name and its description.

A phrase in quotes in the description is one that tends to stand just before the value. These cues count
where the text has them before a mention, and more so in its caption: the few words to its left or above it.
"""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import add

from extraction.fields.mentions import Choice, Mentions, Place
from extraction.labels import NUMBER, Label
from extraction.page.grid import Grid, Phrase

MOST_CHOICES = 9
_MOST_CONFIDENCE = 0.5
_REACH = 60  # Characters, over which a cue loses most of its weight.
_LONGEST_CAPTION = 6  # Words. More are a sentence.
_CAPTION_WEIGHT = 3.0
_CAPTION_REACH = 12  # Characters, from the start of what a caption heads.
_FAR = 0.15  # Of the page's width. Words beyond such a gap are as likely to be the next caption.
_AMOUNT_WEIGHT = 2.5  # More than a place at the top of the page gives, and less than a caption.
_DECIMALS = re.compile(r"[.,]\d\d?\Z")
_RATE_OR_THOUSANDS = re.compile(r"\s?%|[ \u00a0\u202f]\d{3}(?!\d)")  # As after the 1 of 1 430,00.
_NUMBER_SIGN = re.compile(r"#|(?<![^\W_])(?:n[or°º]|num|number|nummer|num[eé]ro)(?![^\W_])", re.IGNORECASE)
_TYPES_BY_NAME = {
    "reference": re.compile(
        rf"{_NUMBER_SIGN.pattern}|(?<![^\W_])(?:id|ref|reference)(?![^\W_])", re.IGNORECASE
    ),
    "date": re.compile(r"(?<![^\W_])date(?![^\W_])", re.IGNORECASE),
    "money": re.compile(r"(?<![^\W_])(?:total|amount|price)(?![^\W_])", re.IGNORECASE),
}
_CAPTION_WORD = re.compile(r"#|[^\W\d_]{2,}")
_DIGIT = re.compile(r"\d")
_DATE = Label("date", value_type="date", field="one")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_QUOTED = re.compile(r"[\"“]([^\"“”]{2,40})[\"”]")
_OF_A_FIRM = re.compile(
    r"\b(?:inc|incorporated|llc|l\.l\.c|ltd|limited|llp|l\.?p|plc|corp|corporation|co|gmbh|ag|s\.a|n\.v|b\.v"
    r"|pty|bhd|s/b|enterprises?|trading|partners|holdings|group)\.?\Z",
    re.IGNORECASE,
)
NAMES_A_FIRM = re.compile(
    r"part(?:y|ies)|compan|vendor|supplier|seller|buyer|customer|shop|merchant|employer|landlord|tenant",
    re.IGNORECASE,
)
_OPENS_NO_NAME = re.compile(r"(?:the|this|a|an|by|and|between|whereas|in|if|any|to|dear|re)\b", re.IGNORECASE)


def guess(field: Label, mentions: Mentions) -> list[Choice]:
    """The likeliest values first. Their confidences only order them."""
    places = mentions.of(field)
    keys = [mentions.key(field, place) for place in places]
    scores = map(add, cue_scores(field, mentions.text, places, keys), page_scores(field, mentions, places))
    if field.value_type == NUMBER:
        scores = map(add, scores, _amount_scores(mentions, places))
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


def _amount_scores(mentions: Mentions, places: Sequence[Place]) -> Iterator[float]:
    """A figure with decimals or a currency is likelier to be asked for than a house number or a postcode."""
    text = mentions.text
    priced = {at for place, _ in mentions.typed("money") for at in range(*place)}
    for start, end in places:
        is_an_amount = bool(_DECIMALS.search(text, start, end)) or start in priced
        yield _AMOUNT_WEIGHT if is_an_amount and not _RATE_OR_THOUSANDS.match(text, end) else 0.0


def page_scores(field: Label, mentions: Mentions, places: Sequence[Place]) -> list[float]:
    """What each mention's caption and its own form add to its `cue_scores`."""
    if not places:
        return []
    headed = _headed(field, mentions.grid)
    suggested = next((kind for kind, name in _TYPES_BY_NAME.items() if name.search(field.name)), "")
    value_type = field.value_type or suggested
    typed = set(places if field.value_type else mentions.of_type(suggested) if suggested else ())
    phrases = set() if field.value_type else {(one.start, one.end) for one in mentions.grid.phrases}

    def score(start: int, end: int) -> float:
        caption, headed_end = headed.get(start, (0.0, end))
        if (start, end) in typed:
            is_partial = value_type == "date" and not _names_a_day(mentions, (start, end))
            return caption + 3.0 * (not field.value_type) - 3.0 * is_partial
        is_a_caption = ":" in mentions.text[end - 1 : end + 1]
        faults = mentions.cuts_a_code(start, end) + 2 * is_a_caption
        return caption * (1.0 if end == headed_end else 0.7) + 0.5 * ((start, end) in phrases) - 2.0 * faults

    return [score(*place) for place in places]


def _names_a_day(mentions: Mentions, place: Place) -> bool:
    """A year or a month alone is seldom a field's date."""
    return any(_DAY.match(value) for value in mentions.read(_DATE, place).values)


def _headed(field: Label, grid: Grid) -> dict[int, tuple[float, int]]:
    """By each offset that a caption heads: how well that names the field, and where what it heads ends."""
    # Any caption may say `number`, in one of many ways, so that counts only beside the name's other words.
    name = _NUMBER_SIGN.sub(" ", field.name).strip() or field.name
    cues = [pattern for pattern, _ in _cues(replace(field, name=name))]
    starts = sorted({found.start() for cue in cues for found in cue.finditer(grid.text)})
    is_numbered = field.value_type == "reference" or bool(_TYPES_BY_NAME["reference"].search(field.name))
    scores: dict[int, tuple[float, int]] = {}
    for phrase in filter(None, dict.fromkeys(map(grid.phrase_at, starts))):
        for caption in _captions_in(phrase, grid.text):
            if fit := _fit(caption.text, cues, is_numbered):
                for (start, end), nearness in _headed_by(caption, phrase, grid):
                    for at in range(start, min(end, start + 3 * _CAPTION_REACH)):
                        score = _CAPTION_WEIGHT * fit * nearness * math.exp((start - at) / _CAPTION_REACH)
                        scores[at] = max(scores.get(at, (0.0, end)), (score, end))
    return scores


def _captions_in(phrase: Phrase, text: str) -> Iterator[Phrase]:
    """Its short runs of words, which a colon or a figure ends."""
    first = 0
    for at, word in enumerate(phrase.words):
        is_figure = bool(_DIGIT.search(text, word.start, word.end))
        if is_figure or text[word.end - 1] == ":" or at == len(phrase.words) - 1:
            if 0 < len(words := phrase.words[first : at + 1 - is_figure]) <= _LONGEST_CAPTION:
                yield Phrase.of(words, text, phrase.page, phrase.row)
            first = at + 1


def _fit(caption: str, cues: Sequence[re.Pattern[str]], is_numbered: bool) -> float:
    """It grows with the cues in a caption, and falls with its other words: `Due date` is not `Date`."""
    found = [match.span() for cue in cues if (match := cue.search(caption))]
    if found and is_numbered and (sign := _NUMBER_SIGN.search(caption)):
        found.append(sign.span())
    words = [word.start() for word in _CAPTION_WORD.finditer(caption)]
    others = sum(not any(start <= at < end for start, end in found) for at in words)
    return len(found) / (1 + others / 2)


def _headed_by(caption: Phrase, phrase: Phrase, grid: Grid) -> Iterator[tuple[Place, float]]:
    """The rest of a caption's phrase, or else what stands to its right and below it, each with a weight."""
    if rest := [word for word in phrase.words if word.start >= caption.end]:
        yield (rest[0].start, phrase.end), 1.0
        return
    right = grid.right_of(phrase)
    if right and len(right.text) <= 3 and not _DIGIT.search(right.text):  # A colon, or a currency.
        yield (right.start, right.end), 0.8
        right = grid.right_of(right)
    has_a_figure = bool(right and _DIGIT.search(right.text))
    if right:
        yield (right.start, right.end), 1.0 if has_a_figure or right.left - phrase.right < _FAR else 0.6
    if below := grid.below(caption):
        yield (below.start, below.end), 0.4 if has_a_figure else 0.8


def cue_scores(field: Label, text: str, places: Sequence[Place], keys: Sequence[str]) -> list[float]:
    """What the text alone says for each mention. Stored models have learned these, so they stay fixed."""
    cues = [([found.end() for found in pattern.finditer(text)], weight) for pattern, weight in _cues(field)]
    repeats = Counter(keys)
    is_firm = bool(NAMES_A_FIRM.search(field.name))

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
