"""A document's record, which follows from its cells and is never stored."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from extraction.records.cells import Record, Stated, record_of
from extraction.records.rows import renumbered
from extraction.records.schema import Schema
from extraction.spans import page_at, quote
from reviewapp.documents.models import Document
from reviewapp.documents.originals.boxes import span_boxes
from reviewapp.projects.models import Renaming
from reviewapp.review.models import GONE, Answer
from reviewapp.review.shapes import as_parts

Cells = dict[str, list[Stated]]


def is_field(answer: Answer) -> bool:
    """Whether it is a cell of the record, and in sight."""
    return answer.kind == Answer.Kind.CELL and not answer.owner_id and answer.status not in GONE


def live_cells(document: Document) -> list[Answer]:
    stored = document.answers.filter(kind=Answer.Kind.CELL, owner=None).exclude(status__in=GONE)
    return list(stored.select_related("prediction").defer("prediction__sketch").order_by("id"))


def values_in(answers: Iterable[Answer]) -> Cells:
    """Without their evidence. A value that its words leave open is missing, and waits."""
    cells: Cells = defaultdict(list)
    for answer in filter(is_field, answers):
        is_open = answer.value is None and not answer.is_blank
        status = Answer.Status.NEEDS_REVIEW.value if is_open else answer.status
        cells[answer.label].append(Stated(answer.value, status))
    return dict(cells)


def cells_by_document(ids: Collection[int]) -> dict[int, Cells]:
    """With their evidence. A set's values are in the order in which they came, and rows have their places
    for numbers."""
    stored = Answer.objects.filter(document__among=ids, kind=Answer.Kind.CELL, owner=None).exclude(
        status__in=GONE
    )
    needed = ("document", "label", "value", "status", "overridden", "confidence", "settled", "unproven")
    own = stored.select_related("prediction").only(
        *needed, "project", "start", "end", "parts", "prediction__flags"
    )
    answers = list(own.order_by("id"))
    documents = Document.objects.only("text", "pages", "row_order").in_bulk(
        {answer.document_id for answer in answers}
    )
    paged = [span for answer in answers if (span := answer.span) and documents[answer.document_id].pages]
    boxes = dict(zip(paged, span_boxes([(span.document_id, span) for span in paged]), strict=True))
    found: dict[int, Cells] = {id: {} for id in ids}
    # While a rename runs, the schema has the new name before every cell does.
    running = Renaming.objects.filter(project__in={own.project_id for own in answers}, ended_at=None)
    renamed = dict(running.exclude(new="").values_list("old", "new"))
    for answer in answers:
        flags = answer.flags if answer.status == Answer.Status.NEEDS_REVIEW else ()
        stated = Stated(answer.value, answer.status, answer.confidence, flags=flags)
        if span := answer.span:
            document = documents[answer.document_id]
            words = quote(document.text, span.start, span.end, as_parts(span.parts))
            page = page_at(document.pages, span.start) if document.pages else None
            place = (span.start, span.end, words, page, boxes.get(span, ()), flags)
            stated = Stated(answer.value or words, answer.status, answer.confidence, *place)
        found[answer.document_id].setdefault(renamed.get(answer.label, answer.label), []).append(stated)
    for document in (document for document in documents.values() if document.row_order):
        found[document.id] = renumbered(found[document.id], document.row_order)
    return found


def record_as_it_stands(schema: Schema, document: Document, *, with_scores: bool) -> Record:
    """With the values that wait. Without scores, a spot check looks like any other item."""
    cells = cells_by_document([document.id])[document.id]
    if not with_scores:
        asked = set(document.items.filter(state="open").values_list("answer__label", flat=True))
        for name, own in cells.items():
            waits = {"status": Answer.Status.NEEDS_REVIEW.value} if name in asked else {}
            own[:] = [replace(one, confidence=None, flags=(), **waits) for one in own]  # type: ignore[arg-type]
    return record_of(schema, cells)
