"""Taking in a table of values that are known already, as ground truth for the documents that are there.

It becomes an import like any other, so its values stay marked as imported and it can be taken back.
"""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import BinaryIO

from extraction import spans as values
from extraction.errors import InputError
from extraction.fields.known import KnownTable, Row, read_known
from extraction.fields.mentions import Mentions
from extraction.fields.places import locate, value_at
from extraction.labels import Label
from extraction.records.schema import Schema
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.tables import copy_rows
from reviewapp.documents.models import Document, Submission
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.documents.value_readers import conventions_in
from reviewapp.imports.uploads import ImportOptions
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import Span
from reviewapp.runs.batches import schedule
from reviewapp.runs.submissions import to_payload

MOST_BYTES = 20_000_000


@dataclass
class Findings:
    """What came of looking for a table's values."""

    payloads: dict[int, str] = field(default_factory=dict)  # For each document, what is submitted.
    found: int = 0
    unfound: list[tuple[int, str]] = field(default_factory=list)  # A document's number, and a field.


def checked_table(project: Project, file: BinaryIO, name: str) -> KnownTable:
    """Raises InputError unless it has a column for a field, and a row for a document."""
    if file.seek(0, io.SEEK_END) > MOST_BYTES:
        raise InputError(f"{name} is larger than the limit of {MOST_BYTES:,} bytes. Split it.")
    table, fields = read_known(file, name), [label.name for label in project.fields]
    if not any(map(table.column_of, fields)):
        raise InputError(
            f"No column of {name} is named like a field. Its columns are {', '.join(table.columns[:20])}, "
            f"and the project's fields are {', '.join(fields) or 'yet to be added'}. Rename the columns."
        )
    if not rows_by_document(project, table):
        raise InputError(
            f"No id in {name} is that of a document here, such as {next(iter(table.rows), '')!r}. "
            "Import the documents first."
        )
    return table


def rows_by_document(project: Project, table: KnownTable) -> dict[int, str]:
    ids = dict(documents_of(project).values_list("name", "id"))
    return {ids[name]: row for name, row in table.match(ids).items()}


def look_for(project: Project, table: KnownTable, row: Row, document: Document, findings: Findings) -> None:
    """A field whose values were all found is settled. A value that was not found waits for review."""
    mentions = Mentions(document.text, conventions_in(project, document))
    unsettled = Span.within(document).filter(settled="").exclude(status=Span.Status.RETIRED)
    spans, fields, schema = [], {}, schema_of(project)
    for label in (label.spec for label in project.fields if table.column_of(label.name) in row):
        known = row[table.column_of(label.name) or ""]
        if schema and not label.is_read:
            fields[label.name] = tuple(_judged(schema, label.name, value) for value in known)
            continue
        proposed = [(span.start, span.end) for span in unsettled if span.label == label.name]
        places = {value: _placed(label, value, mentions, proposed) for value in known}
        spans += [span for span in places.values() if span]
        unfound = [value for value, span in places.items() if span is None]
        typed = (mentions.reader.read_words(label.reads_as, value).value or value for value in unfound)
        fields[label.name] = tuple(
            values.FieldValue(value, status=values.Status.NEEDS_REVIEW) for value in typed
        )
        findings.unfound += [(document.id, label.name)] * len(unfound)
    findings.found += len(spans)
    if fields:
        findings.payloads[document.id] = to_payload(
            values.Document(document.text, spans=(*spans,), fields=fields)
        )


def _judged(schema: Schema, name: str, value: str) -> values.FieldValue:
    """A choice or a yes or no needs no place. Words that are neither wait for review."""
    try:
        return values.FieldValue(schema.judged(name, value))
    except InputError:
        return values.FieldValue(value, status=values.Status.NEEDS_REVIEW)


def _placed(
    label: Label, value: str, mentions: Mentions, proposed: Sequence[tuple[int, int]]
) -> values.Span | None:
    """Where it was proposed, if it was. The table settles a date that the text leaves open."""
    places = locate(label, value, mentions)
    if not places:
        return None
    start, end = next((place for place in places if place in proposed), places[0])
    span = values.Span(start, end, label.name, text=mentions.text[start:end])
    return replace(span, value=value_at(label, value, (start, end), mentions))


def import_findings(project: Project, user: User, name: str, findings: Findings) -> int:
    """Submit them to the documents that are still there, and give the import's id. Call it in a transaction.

    It brings no text, so it can neither bring a removed document back nor keep one in the project.
    """
    documents = lock_documents(project, findings.payloads)
    options = ImportOptions(format="jsonl", truth=True, add_truth=True)
    upload = project.imports.create(
        name=name, options=asdict(options), created_by=user, imported=len(documents)
    )
    rows = ((id, f"{upload.id:064x}", findings.payloads[id], True, upload.id) for id in documents)
    copy_rows(Submission, "document_id digest payload truth upload_id", rows)
    Document.objects.filter(id__among=documents, state=Document.State.DONE).update(
        state=Document.State.PENDING
    )
    schedule(
        project, {id: document.length for id, document in documents.items()}, engines=False, upload=upload
    )
    data = {"import": upload.id, "truth": True, "known_values": True}
    chain.append(project, "import.started", actor=user.username, data=data)
    return upload.id
