"""The day on which an invoice was issued, and the day by which it is to be paid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from extraction.engines.invoices.labels import Caption, Found, captions, chosen
from extraction.fields.mentions import Mentions
from extraction.labels import Label
from extraction.page.grid import Grid
from extraction.records.cells import Stated
from extraction.spans import Flag
from extraction.values.figures import iso_date

_DATE = Label("date", value_type="date", field="one")
_SENTENCE = 110  # Characters.
_CLAUSE = re.compile(r"[,;\t\n]|\.\s")
_PERIOD_FROM, _PERIOD_TO = re.compile(r"\d\.? ?[-–—]\s?\Z"), re.compile(r" ?[-–—]\s?(?:\d|[A-Z][a-z]{2}\b)")
_LONGEST_TERM = 125  # Days.


@dataclass(frozen=True)
class Day:
    start: int
    end: int
    values: Sequence[str]  # More than one, if the document does not settle the order of day and month.
    question: str = ""


def days_in(mentions: Mentions) -> list[Day]:
    """Each whole date, by its shortest mention."""
    days: list[Day] = []
    for start, end in sorted(mentions.of(_DATE), key=lambda place: (place[1], -place[0])):
        reading = mentions.read(_DATE, (start, end))
        is_new = not days or start >= days[-1].end
        if is_new and reading.values and all(map(iso_date, reading.values)) and not reading.problem:
            days.append(Day(start, end, reading.values, reading.open_question or ""))
    return days


def issued_and_due(
    grid: Grid, days: Sequence[Day], number: Stated, *, month_first: bool
) -> tuple[Stated, Stated]:
    """`month_first` is the guess for an order that is open, unless only the other gives time to pay."""
    labelled = [
        (day, list(captions(grid, day.start, after)))
        for day, after in zip(days, [0, *(day.end for day in days)], strict=False)
    ]
    orders = (month_first, not month_first)
    readings = [_both(grid, labelled, number, month_first=order) for order in orders]
    return next((own for own in readings if 0 <= _term(*own) <= _LONGEST_TERM), readings[0])


def _both(
    grid: Grid, labelled: Sequence[tuple[Day, list[Caption]]], number: Stated, *, month_first: bool
) -> tuple[Stated, Stated]:
    issued = [_found(day, _as_issued(own, grid, day, number), grid, month_first) for day, own in labelled]
    pairs = zip(issued, labelled, strict=True)
    if len({one.value for one, (_, own) in pairs if not any(x.has("due") for x in own[:1])}) == 1:
        issued = [replace(one, is_plain=one.score > 1.5) for one in issued]  # It names no other day.
    date = chosen(issued, least=0.1, likely=3)
    dues = [_found(day, _as_due(own, grid, day, date), grid, month_first) for day, own in labelled]
    # It surely has none if no later day is named but as a period's end, a delivery or the like.
    later = (pair for pair in labelled if max(pair[0].values) > (date.value or ""))
    is_none = all(one.score <= 0 for one in dues) and all(_is_explained(own, grid, day) for day, own in later)
    return date, chosen(dues, least=2, likely=3, is_surely_none=is_none)


def _term(date: Stated, due: Stated) -> int:
    first, last = (iso_date(own.value or "") for own in (date, due))
    return (last - first).days if first and last else 0


def _found(day: Day, score: float, grid: Grid, month_first: bool) -> Found:
    if len(day.values) == 1:
        return Found(day.values[0], day.start, day.end, score, score >= 4)
    first = int(re.findall(r"\d+", grid.text[day.start : day.end])[0])
    guesses = (value for value in day.values if int(value.split("-")[1 if month_first else 2]) == first)
    guess = next(guesses, day.values[0])
    return Found(guess, day.start, day.end, score, flag=Flag.AMBIGUOUS_VALUE, note=day.question)


def _as_issued(own: Sequence[Caption], grid: Grid, day: Day, number: Stated) -> float:
    phrase = grid.phrase_at(day.start)
    if phrase is None:
        return 0
    early = 0.5 * (phrase.page == 1) - phrase.row / 200
    if number.end and 0 < day.start - number.end < 16:
        between = Caption.of(grid.text[number.end : day.start])
        if between.has("on") and between.has_only("date"):
            return 4.5 + early
    scores = [_issued_by(caption.last(5)) for caption in own if caption.says_something]
    if _is_in_a_period(grid, day) and max(scores, default=0) < 4:
        return 0.05
    if any(scores):
        return (max(scores) if scores[0] >= 0 else scores[0] + max(scores) / 2) + early
    # With no label, as in a letter's "Lyon, le 3 mai 2027".
    stands_alone = phrase.end - day.end < 10 and day.start - phrase.start < 30
    return 0.5 + stands_alone + early


def _issued_by(caption: Caption) -> float:
    """Less than 0 for the label of another date."""
    names_it = caption.has("invoice", "issued") and caption.has("date", "issued")
    if caption.has("due", "previous") or (caption.has("other", "paid", "until") and not names_it):
        return -1 if caption.unknown < 3 else 0
    if names_it:
        is_shared = caption.has("other", "paid") and not caption.last(1).has("invoice")
        return 2.5 if is_shared else 5 - 0.4 * min(caption.unknown, 3)
    if caption.has("date"):
        return (
            3.8 - 0.3 * caption.is_above
            if caption.has_only("date", "quantity")
            else 1
            if caption.unknown
            else 0.5
        )
    return 3 + 0.4 * caption.has("on") if caption.has("invoice") and caption.has_only("invoice") else 0


def _as_due(own: Sequence[Caption], grid: Grid, day: Day, date: Stated) -> float:
    sentence = Caption.of(_sentence_before(grid.text, day.start))
    closing = Caption.of(_CLAUSE.split(grid.text[day.end : day.end + 30])[0])
    nearest = own[0] if own and own[0].says_something else sentence.last(8)
    if day.start == date.start:
        return 0
    if nearest.has("previous") or any(
        one.has("discount") and not _is_in_full(one) for one in (nearest, closing)
    ):
        return 0.5  # The last day for a discount.
    scores = [0.0]
    for caption in (caption for caption in own if caption.has("due")):
        is_plain = caption.unknown == 0 or caption.last(2).has("due", "until")
        scores.append(5 - 0.5 * caption.is_above if is_plain else 3)
    if sentence.last(3).has("until") and sentence.has("due", "paid", "amount", "bank", "net"):
        scores.append(3.5)
    is_later = min(day.values) > (date.value or "")
    if is_later and (closing.has("due", "debit") or _is_in_full(closing)):
        scores.append(3)
    if (
        is_later
        and (sentence.has("debit", "due") or nearest.has("debit", "terms"))
        and not nearest.has("other")
    ):
        scores.append(2.5)
    return max(scores) - 2.5 * (max(day.values) < (date.value or ""))


def _is_in_full(sentence: Caption) -> bool:
    """Whether a discount is named only to say that there is none, as in "ohne Abzug"."""
    pairs = zip(sentence.terms, sentence.terms[1:], strict=False)
    return any("excluding" in one.kinds and "discount" in other.kinds for one, other in pairs)


def _sentence_before(text: str, at: int) -> str:
    """It may have begun on the line above."""
    before = text[max(0, at - _SENTENCE) : at]
    return before[max(before.rfind(mark) for mark in (", ", "\t", "\n\n")) + 1 :]


def _is_explained(own: Sequence[Caption], grid: Grid, day: Day) -> bool:
    is_another = any(caption.has("other", "date") and not caption.has("due", "paid") for caption in own[:1])
    return is_another or _is_in_a_period(grid, day)


def _is_in_a_period(grid: Grid, day: Day) -> bool:
    before, after = grid.text[max(0, day.start - 4) : day.start], grid.text[day.end : day.end + 7]
    return bool(_PERIOD_FROM.search(before) or _PERIOD_TO.match(after))
