"""Checking that the stored trail is whole, and that replaying it yields the answers as they stand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import rfc8785
from django.db import connection

from reviewapp.audit import export, verifier
from reviewapp.audit.models import Event
from reviewapp.projects.models import Project

MAX_LISTED = 100

# One statement sees one snapshot, so people may keep working. It also sorts on disk, whatever the size.
# Runs make and change waiting answers without an event, so those are compared only in being no record.
_COMPARE = """
WITH replayed AS (
    SELECT DISTINCT ON (s.id) s.*, e.sequence
    FROM (SELECT sequence, payload::jsonb AS said FROM audit_event WHERE project_id = %(project)s OFFSET 0) e,
    jsonb_to_recordset((said -> 'spans') || coalesce(said -> 'answers', '[]')) AS s (
        id bigint, document bigint, version int, start int, "end" int, parts jsonb, label text, status text,
        value text, owner bigint, target bigint
    )
    ORDER BY s.id, e.sequence DESC, s.version DESC, s.status = 'retired'
), stored AS (
    SELECT s.*, encode(sha256(convert_to(d.salt || ':' || s.value, 'UTF8')), 'hex') AS sealed
    FROM review_answer s JOIN documents_document d ON d.id = s.document_id WHERE s.project_id = %(project)s
), compared AS (
    SELECT coalesce(s.id, r.id) AS id, r.sequence, r.status, coalesce(s.start, r.start) AS start, CASE
        WHEN coalesce(s.status, 'retired') IN ('needs_review', 'retired')
            AND coalesce(r.status, 'retired') IN ('needs_review', 'retired') THEN NULL
        WHEN r.id IS NULL THEN 'It is stored, but no event made it.'
        WHEN s.id IS NULL THEN 'It is in the trail, but is not stored.'
        ELSE 'It differs from the trail in: ' || nullif(concat_ws(', ',
            CASE WHEN s.document_id <> r.document THEN 'document' END,
            CASE WHEN (s.start, s."end", s.parts) IS DISTINCT FROM (r.start, r."end", r.parts)
                THEN 'edges' END,
            CASE WHEN (s.owner_id, s.target_id) IS DISTINCT FROM (r.owner, r.target) THEN 'spans' END,
            CASE WHEN s.label <> r.label THEN 'label' END,
            CASE WHEN s.sealed IS DISTINCT FROM r.value THEN 'value' END,
            CASE WHEN s.status <> r.status THEN 'status' END
        ), '') || '.'
    END AS fault
    FROM stored s FULL JOIN replayed r ON r.id = s.id
)
SELECT count(start), count(start) FILTER (WHERE status IN ('auto_accepted', 'verified')), count(fault), (
    SELECT json_agg(json_build_array(id, sequence, fault) ORDER BY id)
    FROM (SELECT * FROM compared WHERE fault IS NOT NULL ORDER BY id LIMIT %(listed)s) first
) FROM compared
"""

# A record quotes its document, so it holds only while the text is the one that was imported.
_CHANGED_TEXTS = """
WITH sealed AS (
    SELECT number::bigint AS id, seal FROM audit_event e, ROWS FROM (
        jsonb_array_elements_text(e.payload::jsonb -> 'documents'),
        jsonb_array_elements_text(e.payload::jsonb #> '{data,texts}')
    ) AS said (number, seal) WHERE e.project_id = %(project)s AND e.action = 'documents.added'
), fate AS (
    SELECT DISTINCT ON (number) number AS id, action FROM audit_event, unnest(documents) number
    WHERE project_id = %(project)s
        AND action IN ('document.erased', 'documents.removed', 'documents.restored')
    ORDER BY number, sequence DESC
)
SELECT d.id FROM documents_document d LEFT JOIN sealed s USING (id) LEFT JOIN fate x USING (id)
WHERE d.project_id = %(project)s AND CASE
    WHEN d.state = 'erased' THEN x.action IS DISTINCT FROM 'document.erased'
    WHEN (d.state = 'removed') <> coalesce(x.action = 'documents.removed', false) THEN true
    ELSE s.seal IS DISTINCT FROM encode(sha256(convert_to(d.salt || ':' || d.text, 'UTF8')), 'hex')
END ORDER BY d.id
"""


@dataclass(frozen=True)
class Difference:
    span: int | None
    document: int | None
    event: int | None  # The last one that set the span.
    message: str


@dataclass(frozen=True)
class Replay:
    events: int
    broken: str | None  # Why the chain itself does not verify. Then nothing is replayed.
    spans: int = 0
    records: int = 0
    difference_count: int = 0
    differences: tuple[Difference, ...] = ()  # The first MAX_LISTED of each kind.

    @property
    def matches(self) -> bool:
        return not self.broken and not self.difference_count


def replay(project: Project, progress: Callable[[int, int], None] = lambda done, total: None) -> Replay:
    head = export.checkpoint(project)

    def lines() -> Iterator[bytes]:
        for page in export.pages(Event.objects.filter(project_id=project.id, sequence__lte=head["sequence"])):
            yield from map(export.line, page)
            progress(page[-1].sequence, head["sequence"])
        yield rfc8785.dumps(head)

    try:
        verifier.verify(lines())
    except verifier.BrokenTrailError as error:
        return Replay(head["sequence"], str(error))
    with connection.cursor() as cursor:
        cursor.execute(_COMPARE, {"project": project.id, "listed": MAX_LISTED})
        spans, records, count, listed = cursor.fetchone()
        cursor.execute(_CHANGED_TEXTS, {"project": project.id})
        changed = [number for (number,) in cursor]
    differences = [Difference(span, None, event, message) for span, event, message in listed or ()]
    differences += [
        Difference(None, number, None, "Its text is not the one that the trail sealed.")
        for number in changed[:MAX_LISTED]
    ]
    count += len(changed)
    return Replay(head["sequence"], None, spans, records, count, tuple(differences))
