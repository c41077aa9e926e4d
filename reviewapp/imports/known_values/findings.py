"""Taking in a table of values that are known already, as ground truth for the documents that are there.

It becomes an import like any other, so its values stay marked as imported and it can be taken back.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from extraction import spans as values
from extraction.fields.mentions import Mentions
from extraction.fields.places import locate, value_at
from extraction.labels import Label
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.tables import copy_rows
from reviewapp.documents.models import Document, Submission
from reviewapp.documents.texts import lock_documents
from reviewapp.documents.value_readers import conventions_in
from reviewapp.imports.known_values.comparisons import AGREES
from reviewapp.imports.known_values.plans import Change
from reviewapp.imports.uploads import ImportOptions
from reviewapp.projects.models import Project
from reviewapp.review.models import Span
from reviewapp.runs.batches import schedule
from reviewapp.runs.submissions import to_payload


@dataclass
class Findings:
    """What came of looking for a table's values."""

    payloads: dict[int, str] = field(default_factory=dict)  # For each document, what is submitted.
    found: int = 0
    unfound: list[tuple[int, str]] = field(default_factory=list)  # A document's number, and a field.


def look_for(project: Project, document: Document, changes: Sequence[Change], findings: Findings) -> None:
    """A field whose values were all found is settled. A value that was not found waits for review."""
    mentions = Mentions(document.text, conventions_in(project, document))
    unsettled = Span.within(document).filter(settled="").exclude(status=Span.Status.RETIRED)
    spans, fields = [], {}
    for change in changes:
        label, known = change.field, change.values
        if change.comparison.outcome == AGREES and len(known) > len(change.comparison.stands):
            known = change.comparison.stands  # It was split at a separator that belongs to it.
        if not label.is_read:  # A choice or a yes or no needs no place.
            fields[label.name] = tuple(map(values.FieldValue, known))
            continue
        proposed = [(span.start, span.end) for span in unsettled if span.label == label.name]
        places = {value: _placed(label, value, mentions, proposed) for value in known}
        spans += [span for span in places.values() if span]
        unfound = [value for value, span in places.items() if span is None]
        typed = (mentions.reader.read_given(label.reads_as, value).value or value for value in unfound)
        fields[label.name] = tuple(
            values.FieldValue(value, status=values.Status.NEEDS_REVIEW) for value in typed
        )
        findings.unfound += [(document.id, label.name)] * len(unfound)
    findings.found += len(spans)
    findings.payloads[document.id] = to_payload(
        values.Document(document.text, spans=(*spans,), fields=fields)
    )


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
