"""Taking in a table of values that are known already, as ground truth for the documents that are there.

It becomes an import like any other, so its values stay marked as imported and it can be taken back.
"""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from django.db import transaction

from extraction import spans as values
from extraction.errors import InputError
from extraction.fields.guesses import guess
from extraction.fields.known import KnownTable, Row, read_known
from extraction.fields.mentions import Mentions
from extraction.fields.places import locate, value_at
from extraction.formats import document_to_json
from extraction.formats.annotations.jsonl import json_line
from extraction.labels import Label
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.imports.uploads import ImportOptions, start_import
from reviewapp.projects.models import Project
from reviewapp.review.models import Span

MOST_BYTES = 20_000_000


@dataclass
class Findings:
    """What came of looking for a table's values."""

    lines: list[bytes] = field(default_factory=list)  # Of span JSON Lines.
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
    """A field whose values were all found is settled: whatever else was proposed for it is rejected."""
    mentions = Mentions(document.text, project.conventions)
    unsettled = document.spans.filter(settled="").exclude(status=Span.Status.RETIRED)
    verified, rejected = [], []
    for label in (label.spec for label in project.fields if table.column_of(label.name)):
        known = row[table.column_of(label.name) or ""]
        proposed = [(span.start, span.end) for span in unsettled if span.label == label.name]
        placed = [span for value in known if (span := _placed(label, value, mentions, proposed))]
        findings.found += len(placed)
        findings.unfound += [(document.id, label.name)] * (len(known) - len(placed))
        verified += placed
        if not known and not proposed:  # Saying that there is none takes something to say no to.
            proposed = [(choice.start, choice.end) for choice in guess(label, mentions)[:1]]
        if len(placed) == len(known):
            wrong = (p for p in proposed if not any(s.start < p[1] and p[0] < s.end for s in placed))
            rejected += [values.Span(*place, label.name) for place in wrong]
    if verified or rejected:
        truth = values.Document(document.text, document.name, spans=(*verified,), rejected=(*rejected,))
        findings.lines.append(json_line(document_to_json(truth)))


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


@transaction.atomic
def import_findings(project: Project, user: User, name: str, findings: Findings) -> int:
    options = ImportOptions(format="jsonl", truth=True, add_truth=True)
    file = io.BytesIO(b"".join(findings.lines))
    return start_import(project=project, user=user, file=file, name=name, options=options).id
