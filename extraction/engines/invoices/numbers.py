"""An invoice's own number, among those of orders, customers and deliveries."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from extraction.engines.invoices.labels import Caption, Found, captions, chosen, terms_of
from extraction.page.figures import figures_in
from extraction.page.grid import Grid, Phrase
from extraction.page.terms import UNKNOWN, folded
from extraction.records.cells import Stated
from extraction.spans import Flag

_CODE = re.compile(
    r"(?<![\w/-])(?<!\w\.(?=\d))(?=[\w/.-]*\d)[^\W_](?:[\w/.-]{0,38}[^\W_])?|(?<=[a-z]\.)\d[\w/-]*"
)
_LABEL_ON_IT = re.compile(r"(?:N[or]|Num|n)[.º](?=\w)|[Nn]º", re.IGNORECASE)
_GOES_ON = re.compile(r" ?[/-] ?[A-Z\d][\w/-]*| \d[\d/-]*(?![\w.,])")
_SERIES = re.compile(r"(?<![\w.])[A-Z]{1,4} ?[/-]? \Z")
_SAME_PLACE = 0.05  # In widths of the page.
_NAMED = 5.2  # The score of a label beside it that says so much that even a date is the number.
_NOT_ITS_OWN = ("other", "buyer", "taxid", "localid", "tax", "bank", "previous", "item", "contact", "paid")


def invoice_number(grid: Grid, dates: Sequence[tuple[int, int]], decimal_mark: str) -> Stated:
    """`dates` are the places of the document's dates."""
    found = [one for phrase in grid.phrases for one in _in_phrase(grid, phrase, dates, decimal_mark)]
    number = chosen(found, least=1, likely=3)
    if other := next((one for one in found if _is_of_another_invoice(grid, one, number)), None):
        note = f"This file seems to hold another invoice too, {other.value}, which is not read. Split it."
        return replace(number, flags=(Flag.CHECK_FAILED,), notes=note)
    return number


def _is_of_another_invoice(grid: Grid, found: Found, number: Stated) -> bool:
    """Whether it is labelled as an invoice's number too, and stands at the same place on another page."""
    own, other = grid.phrase_at(number.start or 0), grid.phrase_at(found.start)
    if not (own and other and number.value and found.is_plain) or folded(found.value) == folded(number.value):
        return False
    return own.page != other.page and max(abs(own.top - other.top), abs(own.left - other.left)) < _SAME_PLACE


def _in_phrase(
    grid: Grid, phrase: Phrase, dates: Sequence[tuple[int, int]], decimal_mark: str
) -> Iterator[Found]:
    after = 0
    for code in _CODE.finditer(grid.text, phrase.start, phrase.end):
        start, end = code.span()
        if start < after or grid.text[start - 1 : start] + grid.text[end : end + 1] == "()":
            continue
        start += len(label[0]) if (label := _LABEL_ON_IT.match(code[0])) else 0
        first, end = _whole(grid.text, phrase, start, end)
        scores = [_score(caption, grid, phrase) for caption in captions(grid, first, after)]
        after = end
        is_money = any(one.decimals == 2 and one.start == start for one in figures_in(phrase, decimal_mark))
        if not scores or max(scores) <= 0 or is_money:
            continue
        if max(scores) < _NAMED and any(a < end and start < b for a, b in dates):
            continue
        rest = terms_of(grid.text[end : phrase.end])
        is_whole = grid.text[first:end] == code[0][start - code.start() :] or not rest
        is_closed = not rest or bool(rest[0].kinds & {"on", "date", "issued"})
        score = max(scores) - (not is_closed) - 0.5 * (phrase.page > 1) - phrase.row / 200
        yield Found(grid.text[first:end], first, end, score, max(scores) >= 4 and is_whole and is_closed)


def _whole(text: str, phrase: Phrase, start: int, end: int) -> tuple[int, int]:
    """A number may have spaces in it, as `FA 2027 / 014` has."""
    series = _SERIES.search(text, phrase.start, start)
    if series:
        kinds = Caption.of(series[0]).kinds
        is_a_label = "number" in kinds or (len(series[0]) > 3 and not kinds <= {UNKNOWN, "filler"})
        start = start if is_a_label else series.start()
    while more := _GOES_ON.match(text, end, phrase.end):
        if more[0].startswith(" - ") and more.end() < phrase.end:
            break
        end = more.end()
    return start, end


def _score(caption: Caption, grid: Grid, phrase: Phrase) -> float:
    caption = caption.last(5)
    if caption.has(*_NOT_ITS_OWN):
        is_own = caption.last(2).has("invoice") and caption.last(2).has("number") and caption.unknown < 2
        return 1.5 if is_own and not caption.last(3).has("other", "previous") else 0
    if caption.has("date", "total", "amount", "due") and not caption.last(1).has("number"):
        return 3.5 if caption.has("number") and caption.has_only("number", "date", "invoice") else 0
    is_title = phrase.height > 1.15 * grid.usual_height
    if caption.has("invoice") and caption.last(1).has("invoice", "number", "code"):
        if not caption.has("number", "code"):
            after_a_title = 3.2 if caption.is_above else 4 if is_title else 3.5
            return after_a_title + 0.8 * is_title - caption.unknown
        in_a_sentence = min(caption.unknown, 3) * (0.5 if len(caption.terms) < 3 else 1.2)
        return 5.5 - 0.5 * caption.is_above - in_a_sentence
    if len(caption.terms) == 2 and "invoice" in caption.terms[0].kinds and not caption.is_above:
        return 2  # A kind of invoice that the vocabulary lacks.
    if caption.has_only("number") and caption.has("number"):
        return 4 if _is_under_the_title(grid, phrase) else 2.2
    return 1.2 if caption.has_only("code", "seller", "number") and caption.has("code") else 0


def _is_under_the_title(grid: Grid, phrase: Phrase) -> bool:
    left = grid.left_of(phrase)
    near = [left, grid.above(phrase), left and grid.above(left), left and grid.left_of(left)]
    titles = (Caption.of(one.text) for one in near if one and terms_of(one.text))
    return any("invoice" in title.terms[0].kinds and len(title.terms) < 3 for title in titles)
