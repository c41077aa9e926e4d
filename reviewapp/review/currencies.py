"""A currency that a document leaves open is asked about once. The answer then holds for its other amounts."""

import re
from collections.abc import Iterable

from extraction.values.meaning import Reading
from extraction.values.reader import MONEY_TYPES
from reviewapp.documents.models import Document
from reviewapp.documents.value_readers import read_stored
from reviewapp.review.models import Answer
from reviewapp.review.shapes import as_parts
from reviewapp.review.writer import Writer

_CODE = re.compile(r" ([A-Z]{3})\Z")


def currency_of(value: str | None) -> str:
    found = _CODE.search(value or "")
    return found[1] if found else ""


def lacks_currency(value_type: str, reading: Reading) -> bool:
    """Whether it is an amount that could be of several currencies, or of any."""
    is_open = value_type in MONEY_TYPES and reading.value is None and bool(reading.open_question)
    return is_open and len(set(map(currency_of, reading.choices))) != 1


def reread_amounts(writer: Writer, document: Document) -> None:
    """The document's currency has been given or taken back, so read again the amounts that it left open."""
    answers = writer.in_play(document.id)
    fill_in_amounts(
        writer, document, (own for own in answers if own.prediction and own.prediction.value is None)
    )


def fill_in_amounts(writer: Writer, document: Document, answers: Iterable[Answer]) -> None:
    """Those of these that are amounts and wait get the value that they have with the document's currency."""
    for answer in answers:
        span, value_type = answer.span, writer.definitions.reads_as(answer.label)
        is_waiting = answer.status == Answer.Status.NEEDS_REVIEW and not answer.settled
        if span and is_waiting and value_type in MONEY_TYPES:
            parts = as_parts(span.parts) or ((span.start, span.end),)
            answer.value = read_stored(writer.project, document.id, value_type, parts).value
