"""The day on which an invoice was issued, and the day by which it is to be paid."""

from collections.abc import Iterator, Sequence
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
            days.append(Day(start, end, reading.values, reading.open_question))
    return days


def issued_and_due(
    grid: Grid, days: Sequence[Day], number: Stated, *, month_first: bool
) -> tuple[Stated, Stated]:
    """`month_first` is the guess for a date whose order is open."""
    labelled = list(_labelled(grid, days))
    issued = [_found(day, _as_issued(own, grid, day, number), month_first) for day, own in labelled]
    date = chosen(issued, least=0.1, likely=3)
    dues = [_found(day, _as_due(own, grid, day), month_first) for day, own in labelled]
    dues = [
        replace(one, score=one.score - 2.5, is_plain=False) if one.value < (date.value or "") else one
        for one in dues
    ]
    # It surely has none if no later day is named but as a period's end, a delivery or the like.
    unexplained = (
        day
        for (day, own), due in zip(labelled, dues, strict=True)
        if due.score > 0 or (max(day.values) > (date.value or "") and not _is_explained(own, grid, day))
    )
    return date, chosen(dues, least=2, likely=3, is_surely_none=not any(unexplained))


def _labelled(grid: Grid, days: Sequence[Day]) -> Iterator[tuple[Day, list[Caption]]]:
    for day, after in zip(days, [0, *(day.end for day in days)], strict=False):
        yield day, list(captions(grid, day.start, after))


def _found(day: Day, score: float, month_first: bool) -> Found:
    if len(day.values) == 1:
        return Found(day.values[0], day.start, day.end, score, score >= 4)
    guess = day.values[-1 if month_first else 0]
    return Found(guess, day.start, day.end, score, flag=Flag.AMBIGUOUS_VALUE, note=day.question)


def _as_issued(own: Sequence[Caption], grid: Grid, day: Day, number: Stated) -> float:
    phrase = grid.phrase_at(day.start)
    if phrase is None:
        return 0
    early = 0.5 * (phrase.page == 1) - phrase.row / 200
    between = (
        Caption.of(grid.text[number.end : day.start])
        if number.end and 0 < day.start - number.end < 16
        else None
    )
    if between and between.has("on") and between.has_only("date"):
        return 4.5 + early
    scores = [_issued_by(caption.last(5)) for caption in own if caption.says_something]
    if any(scores):
        return (max(scores) if scores[0] >= 0 else scores[0] + max(scores) / 2) + early
    # With no label, as in a letter's "Lyon, le 3 mai 2027".
    stands_alone = phrase.end - day.end < 10 and day.start - phrase.start < 30
    return 0.5 + stands_alone + early


def _issued_by(caption: Caption) -> float:
    """Less than 0 for the label of another date."""
    names_it = caption.has("invoice", "issued") and caption.has("date", "issued")
    if caption.has("due", "previous") or (caption.has("other", "paid", "until") and not names_it):
        return -1
    if names_it:
        is_shared = caption.has("other", "paid") and not caption.last(1).has("invoice")
        return 2.5 if is_shared else 5 - 0.4 * min(caption.unknown, 3)
    if caption.has("date"):
        return 3.8 if caption.has_only("date", "quantity") else 1 if caption.unknown else 0.5
    return 3 if caption.has("invoice") and caption.has_only("invoice") else 0


def _as_due(own: Sequence[Caption], grid: Grid, day: Day) -> float:
    sentence = Caption.of(_sentence_before(grid.text, day.start))
    if any(caption.has("discount", "previous") for caption in own[:1]) and not _is_in_full(sentence):
        return 0.5
    scores = [0.0]
    for caption in (caption for caption in own if caption.has("due")):
        is_plain = caption.unknown == 0 or caption.last(2).has("due", "until")
        scores.append(5 - 0.5 * caption.is_above if is_plain else 3)
    if sentence.last(3).has("until") and sentence.has("due", "paid", "amount", "bank", "net"):
        scores.append(3.5 if not sentence.has("discount") or _is_in_full(sentence) else 0.5)
    if sentence.has("debit") or any(caption.has("debit") for caption in own):
        scores.append(2.5)
    if sentence.last(8).has("due") and not sentence.has("discount") and not any(x.has("date") for x in own):
        scores.append(2.2)
    return max(scores)


def _is_in_full(sentence: Caption) -> bool:
    """Whether a discount is named only to say that there is none, as in "ohne Abzug"."""
    pairs = zip(sentence.terms, sentence.terms[1:], strict=False)
    return any("excluding" in one.kinds and "discount" in other.kinds for one, other in pairs)


def _sentence_before(text: str, at: int) -> str:
    """It may have begun on the line above."""
    before = text[max(0, at - _SENTENCE) : at]
    return before[max(before.rfind(mark) for mark in (", ", "\t", "\n\n")) + 1 :]


def _is_explained(own: Sequence[Caption], grid: Grid, day: Day) -> bool:
    around = grid.text[max(0, day.start - 3) : day.start] + grid.text[day.end : day.end + 3]
    is_in_a_period = any(dash in around for dash in "-–—")
    return is_in_a_period or any(
        caption.has("other", "date", "paid") and not caption.has("due") for caption in own[:1]
    )
