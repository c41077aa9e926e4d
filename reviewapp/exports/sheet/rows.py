"""The rows of a project's sheet, from its spans as they stand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import orjson

from extraction.fields.sheet import Cells, Entry, SheetRow, column_of
from extraction.spans import page_at, quote
from reviewapp.db.rows import query
from reviewapp.documents.models import Document
from reviewapp.exports.contents import id_batches
from reviewapp.links.standing import Standing, standing_links
from reviewapp.projects.models import Project
from reviewapp.review.models import Span

IMPORTED = "imported"  # In place of a reviewer's name.

_SPANS = """
SELECT s.id, s.document_id, s.label, s.value, s.status, s.confidence, s.start, s.parts::text,
    substr(d.text, s.start + 1, s."end" - s.start),
    CASE s.settled WHEN 'import' THEN %s WHEN '' THEN '' ELSE (
        SELECT u.username FROM review_decision x JOIN accounts_user u ON u.id = x.user_id
        WHERE x.span_id = s.id AND x.resolves AND x.action <> 'undo'
            AND NOT EXISTS (SELECT FROM review_decision y WHERE y.undoes_id = x.id)
        ORDER BY x.id DESC LIMIT 1
    ) END
FROM review_span s JOIN documents_document d ON d.id = s.document_id
WHERE s.document_id = ANY(%s::bigint[]) AND s.status::text || '' <> 'retired'
    AND (s.label = ANY(%s::text[]) OR s.id = ANY(%s::bigint[]))
ORDER BY s.start, s.id
"""


def all_rows(project: Project, site: str) -> Iterator[SheetRow]:
    for ids in id_batches(project):
        yield from rows_of(project, ids, site).values()


def rows_of(project: Project, ids: Sequence[int], site: str = "") -> dict[int, SheetRow]:
    """In the order of `ids`. A cell that a person found empty has one entry, with no value."""
    labels = {label.name: label for label in project.labels.all()}
    fields = [name for name, label in labels.items() if label.field]
    documents = Document.objects.only("name", "pages").in_bulk(ids)
    links = standing_links(project, ids)
    ends = [end.id for own in links.values() for one in own for end in (one.source, one.target)]
    entries: dict[int, Entry] = {}
    cells: dict[tuple[int, str], list[Entry]] = defaultdict(list)
    for row in query(_SPANS, IMPORTED, list(ids), fields, ends):
        span_id, document_id, label, value, status, confidence, start, parts, text, reviewer = row
        quoted = quote(text, 0, len(text), tuple((a - start, b - start) for a, b in orjson.loads(parts)))
        pages, link = documents[document_id].pages, f"{site}/projects/{project.slug}/documents/{document_id}/"
        typed = value is not None and label in labels and labels[label].reads_as != "text"
        page = page_at(pages, start) if pages else None
        entry = Entry(
            value or quoted, typed, quoted, page, status, confidence, reviewer or "", f"{link}?span={span_id}"
        )
        if status == Span.Status.REJECTED:
            entry = Entry("", status=Span.Status.VERIFIED.value, reviewer=entry.reviewer, link=link)
        entries[span_id] = entry
        cells[document_id, label].append(entry)

    def cell(own: list[Entry]) -> list[Entry]:
        return [entry for entry in own if entry.value] or own[:1]

    return {
        id: SheetRow(
            documents[id].name,
            {name: cell(cells[id, name]) for name in fields},
            _tables(links.get(id, ()), entries),
        )
        for id in ids
    }


def _tables(links: Sequence[Standing], entries: dict[int, Entry]) -> dict[str, list[Cells]]:
    """A linked value waits for review for as long as its link does."""
    items: dict[Span, dict[str, list[Entry]]] = {}
    for one in links:
        if one.status != Span.Status.REJECTED and {one.source.id, one.target.id} <= entries.keys():
            item = items.setdefault(one.source, {one.source.label: [entries[one.source.id]]})
            entry = entries[one.target.id]
            if one.status != Span.Status.VERIFIED:
                entry = replace(entry, status=one.status)
            item.setdefault(column_of(one.source.label, one.target.label), []).append(entry)
    tables: dict[str, list[Cells]] = {}
    for head, item in items.items():
        tables.setdefault(head.label, []).append(item)
    return tables
