"""Batches: finished rows of the sheet, each handed over once, and kept as they were then."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import orjson
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import Http404, StreamingHttpResponse
from django.utils import timezone

from extraction.errors import InputError
from extraction.fields.sheet import Cells, Entry, SheetRow, with_tables_spread
from extraction.formats.annotations.losses import count
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.rows import query
from reviewapp.documents.models import ABSENT, Document
from reviewapp.documents.texts import documents_of, lock_documents, lock_stored
from reviewapp.errors import ConflictError
from reviewapp.exports.contents import in_their_order
from reviewapp.exports.downloads import Stated, streamed
from reviewapp.exports.models import Batch, BatchRow
from reviewapp.exports.sheet import files
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.exports.sheet.selection import unexported_documents
from reviewapp.projects.models import Project
from reviewapp.review.models import Answer

MOST_ROWS = 10_000  # Of one batch. The others go in the next.
_READ_AT_A_TIME = 200


def batches_of(project: Project) -> QuerySet[Batch]:
    return Batch.objects.filter(project=project).select_related("created_by").order_by("-number")


def find_batch(project: Project, number: int) -> Batch:
    if batch := batches_of(project).filter(number=number).first():
        batch.project = project
        return batch
    raise Http404(f"The project has no batch {number}.")


def make_batch(*, project: Project, user: User, key: str | None = None) -> Batch:
    """Of the finished rows that were not yet exported. Repeating a key returns the first result.

    Call it outside any transaction. Raises ConflictError if there is no such row.
    """
    if not project.has_sheet:
        raise InputError("The project has no fields. Add one under Settings.")
    digest = hashlib.sha256(f"{user.id}:{key}".encode()).hexdigest() if key else ""
    stated = Stated.now(project)
    with transaction.atomic():
        _lock_batches(project)
        if digest and (earlier := batches_of(project).filter(key=digest).first()):
            return earlier
        latest = batches_of(project).first()
        documents = _lock_unexported(project, stated.newest)
        if not (ids := list(documents.values_list("id", flat=True))):
            made = (
                f" {latest.created_by.username} made the latest batch, number {latest.number}."
                if latest
                else ""
            )
            raise ConflictError(f"There is no finished row that was not yet exported.{made}")
        began, sheet = timezone.now(), Sheet(project)
        batch = Batch.objects.create(
            project=project,
            number=latest.number + 1 if latest else 1,
            size=len(ids),
            layout=_layout(sheet, ids),
            unreviewed=stated.at_last()["unreviewed"],
            key=digest,
            created_by=user,
            created_at=began,
        )
        _store_rows(batch, sheet, documents)
        data = {"batch": batch.number, "rows": batch.size, "unreviewed": batch.unreviewed}
        chain.append(project, "batch.made", actor=user.username, data=data, documents=ids)
    return batch


@transaction.atomic
def take_back(*, project: Project, user: User, number: int) -> Batch:
    """Its rows then count as not yet exported. It can still be fetched. A second time changes nothing."""
    _lock_batches(project)
    batch = find_batch(project, number)
    if not batch.taken_back_at:
        # An erasure deletes these rows, and locks their documents first.
        ids = list(lock_stored(project, list(batch.rows.values_list("document", flat=True))))
        batch.taken_back_at = timezone.now()
        batch.save(update_fields=["taken_back_at"])
        batch.rows.update(stands=False)
        chain.append(project, "batch.taken_back", actor=user.username, data={"batch": number}, documents=ids)
    return batch


def download(batch: Batch, user: User, format: str, site: str) -> StreamingHttpResponse:
    """The rows as they were, with the statement of error as it was, less the documents that have gone."""
    writer, layout = files.format_named(format), batch.layout
    present = rows_in_sight(batch)

    def chunks(losses: Counter[str]) -> Iterator[bytes]:
        count(losses, "rows of removed or erased documents left out", batch.size - present.count())
        rows: Iterator[SheetRow] = (row for part in stored_rows(present, site) for row in part.values())
        columns = layout["columns"]
        if format == "csv":
            rows, columns = map(with_tables_spread, rows), [*columns, *layout["spread"]]
        return files.write(format, rows, columns, layout["amounts"], losses, waiting=False)

    details = {"batch": batch.number, "unreviewed": batch.unreviewed}
    return streamed(batch.project, user, f"batch {batch.number}", format, writer, chunks, details)


def rows_in_sight(batch: Batch) -> QuerySet[BatchRow]:
    return batch.rows.exclude(document__state__in=ABSENT)


def stored_rows(rows: QuerySet[BatchRow], site: str = "") -> Iterator[dict[int, SheetRow]]:
    """By their documents, a few at a time."""
    contents, last = rows.order_by("document").values_list("document", "content"), 0
    while part := dict(contents.filter(document__gt=last)[:_READ_AT_A_TIME]):
        yield {id: _loaded(orjson.loads(content), site) for id, content in part.items()}
        last = max(part)


def versions_of(document: str) -> Coalesce:
    """The sum of the versions of a document's answers. `document` is the outer query's name for it."""
    answers = Answer.objects.filter(document=OuterRef(document)).values("document")
    return Coalesce(Subquery(answers.annotate(sum=Sum("version")).values("sum")), 0)


def _lock_batches(project: Project) -> None:
    query("SELECT pg_advisory_xact_lock(hashtext('batches'), %s::int)", project.id)


def _lock_unexported(project: Project, newest: int) -> QuerySet[Document]:
    """Until the batch is made, nobody can decide, remove or erase them. Any who came first are heeded."""
    unexported = unexported_documents(project).filter(id__lte=newest).order_by("id")
    locked = lock_documents(project, list(unexported.values_list("id", flat=True)[:MOST_ROWS]))
    still_finished = list(unexported.filter(id__among=locked).values_list("id", flat=True))
    return documents_of(project).filter(id__among=still_finished).order_by("id")


def _layout(sheet: Sheet, ids: list[int]) -> dict[str, list[str]]:
    spread = sheet.spread_columns(ids)
    amounts = sheet.amounts | {name for name in spread if sheet.type_of(name) == "money"}
    return {"columns": sheet.columns, "spread": spread, "amounts": sorted(amounts), "labels": sheet.labels}


def _store_rows(batch: Batch, sheet: Sheet, documents: QuerySet[Document]) -> None:
    versions = dict(documents.values_list("id", versions_of("id")))
    for ids in in_their_order(documents):
        BatchRow.objects.bulk_create(
            BatchRow(batch=batch, document_id=id, versions=versions[id], content=orjson.dumps(row).decode())
            for id, row in sheet.rows(ids).items()
        )


def _loaded(row: dict[str, Any], site: str) -> SheetRow:
    """A row is stored with links that name no site, since the site's address may change."""

    def entry(stored: dict[str, Any]) -> Entry:
        return Entry(**stored | {"link": stored["link"] and site + stored["link"]})

    def cells(stored: dict[str, Any]) -> Cells:
        return {name: list(map(entry, entries)) for name, entries in stored.items()}

    tables = {table: list(map(cells, items)) for table, items in row["tables"].items()}
    return SheetRow(row["id"], cells(row["cells"]), tables)
