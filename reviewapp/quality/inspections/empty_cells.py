"""Cells that stand empty with nobody having looked. An inspection draws them as it draws accepted values.

Each is stood in for by a span that no engine predicted. That span stays retired until the cell is drawn, and
then asks the field's question about the likeliest candidate.
"""

from collections.abc import Collection

from django.db import connection

from extraction.fields.guesses import guess
from extraction.fields.mentions import Mentions
from extraction.spans import Alternative
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_documents
from reviewapp.projects.models import Project
from reviewapp.quality.models import Pile
from reviewapp.review.models import Item, Span
from reviewapp.review.shapes import alternatives_to_json

_STAND_IN = {"prediction": None, "settled": ""}
_LIST = """
WITH empty AS (
    SELECT d.id AS document_id, l.name AS label, (
        SELECT min(id) FROM review_span
        WHERE document_id = d.id AND label = l.name
            AND prediction_id IS NULL AND settled = '' AND successors = '{}'
    ) AS span_id
    FROM documents_document d JOIN projects_label l ON l.project_id = d.project_id AND l.field <> ''
    WHERE d.project_id = %(project)s AND d.state = 'done' AND NOT d.complete AND d.length > 0 AND NOT EXISTS (
        SELECT FROM review_span WHERE document_id = d.id AND label = l.name AND status <> 'retired'
    )
), made AS (
    INSERT INTO review_span (project_id, document_id, start, "end", label, status, version)
    SELECT %(project)s, document_id, 0, 1, label, 'retired', 0 FROM empty WHERE span_id IS NULL
    RETURNING document_id, label, id
)
INSERT INTO inspections_member (pile_id, document_id, label, span_id)
SELECT %(pile)s, * FROM (SELECT * FROM made UNION ALL SELECT * FROM empty WHERE span_id IS NOT NULL) cells
RETURNING span_id, document_id, label
"""


def add_empty_cells(pile: Pile) -> list[tuple[int, int, str]]:
    """Each as its stand-in, its document and its field."""
    with connection.cursor() as cursor:
        cursor.execute(_LIST, {"pile": pile.id, "project": pile.project_id})
        return sorted(cursor.fetchall())


def raise_stand_ins(project: Project, span_ids: Collection[int]) -> dict[int, list[Alternative]]:
    """Make those among these spans wait for review. Gives the other candidates of each."""
    drawn = Span.objects.filter(id__among=span_ids, status=Span.Status.RETIRED, **_STAND_IN)
    documents = lock_documents(project, set(drawn.values_list("document", flat=True)))
    labels, others = {label.name: label for label in project.labels.exclude(field="")}, {}
    for span in drawn.filter(document__among=documents, label__in=labels):
        label, text = (
            labels[span.label],
            Document.objects.values_list("text", flat=True).get(id=span.document_id),
        )
        mentions = Mentions(text, project.conventions)
        places = [(choice.start, choice.end) for choice in guess(label.spec, mentions)]
        (span.start, span.end), *rest = places or mentions.words[:1] or [(0, 1)]
        span.value = mentions.reader.read(label.reads_as, span.start, span.end).value
        span.status, span.version = Span.Status.NEEDS_REVIEW, span.version + 1
        span.save()
        others[span.id] = [Alternative(*place) for place in rest]
    return others


def offer_candidates(others: dict[int, list[Alternative]]) -> None:
    for span_id, own in others.items():
        Item.objects.filter(span=span_id, state=Item.State.OPEN).update(suggested=alternatives_to_json(own))


def retire_stand_ins(span_ids: Collection[int]) -> None:
    """The inspection has ended, so its cells that nobody came to are empty again."""
    waiting = Span.objects.filter(id__among=span_ids, status=Span.Status.NEEDS_REVIEW, **_STAND_IN)
    items = Item.objects.filter(span__in=waiting, state=Item.State.OPEN, holder=None)
    ids = list(items.values_list("span", flat=True))
    items.update(state=Item.State.WITHDRAWN, suggested=None)
    Span.objects.filter(id__among=ids).update(status=Span.Status.RETIRED)
