"""What has become of a batch's rows since they were handed over."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from extraction.fields.sheet import SEVERAL, Entry, SheetRow, marked, with_tables_spread
from extraction.records.names import field_of
from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of
from reviewapp.exports.contents import in_their_order
from reviewapp.exports.downloads import streamed
from reviewapp.exports.models import Batch
from reviewapp.exports.sheet import batches, files
from reviewapp.exports.sheet.rows import Sheet
from reviewapp.projects.models import Renaming


class Change(NamedTuple):
    """Both are in words, as in the sheet's files, and marked if they wait for review."""

    cell: str
    was: str
    now: str


@dataclass(frozen=True, slots=True)
class Correction:
    document: int
    name: str
    changes: list[Change]


def corrections(batch: Batch) -> Iterator[Correction]:
    """The rows in which a value differs, or waits again. A field that came or went since corrects nothing."""
    sheet, touched = (
        Sheet(batch.project),
        batches.rows_in_sight(batch).exclude(versions=batches.versions_of("document")),
    )
    renamed = partial(Renaming.follow, Renaming.since(batch.project.id, batch.created_at))
    labels = set(map(renamed, batch.layout["labels"])).intersection(sheet.labels)
    for ids in in_their_order(
        documents_of(batch.project).filter(id__in=touched.values("document")).order_by("id")
    ):
        stored = batches.stored_rows(batch.rows.filter(document__among=ids))
        earlier = {id: row for part in stored for id, row in part.items()}
        for id, row in sheet.rows(ids).items():
            if id in earlier and (changes := _changes(earlier[id], row, renamed, labels)):
                yield Correction(id, row.id, changes)


def removed_since(batch: Batch) -> QuerySet[Document]:
    removed = Document.objects.filter(batch_rows__batch=batch, state=Document.State.REMOVED)
    return removed.only("name").order_by("id")


def erased_since(batch: Batch) -> int:
    return batch.size - batch.rows.count()


def download(batch: Batch, user: User, format: str, site: str) -> StreamingHttpResponse:
    """The corrected rows, as they are now."""
    writer, project = files.format_named(format), batch.project
    corrected = documents_of(project).filter(id__among=[one.document for one in corrections(batch)])
    chunks = files.writer_of(Sheet(project, site), format, corrected.order_by("id"), waiting=False)
    name = f"batch {batch.number} corrected"
    return streamed(project, user, name, format, writer, chunks, {"batch": batch.number}, is_stated=True)


def _changes(
    earlier: SheetRow, later: SheetRow, renamed: Callable[[str], str], labels: set[str]
) -> list[Change]:
    was, now = _by_cell(earlier, renamed, labels), _by_cell(later, str, labels)
    pairs = ((name, marked(was.get(name, ())), marked(now.get(name, ()))) for name in now | was)
    return [Change(name, a, b) for name, a, b in pairs if set(a.split(SEVERAL)) != set(b.split(SEVERAL))]


def _by_cell(row: SheetRow, renamed: Callable[[str], str], labels: set[str]) -> dict[str, list[Entry]]:
    """Under today's names. A linked span is named by its place in its table, as a record's cell is."""
    row, cells = with_tables_spread(row), dict[str, list[Entry]]()
    for name, entries in row.cells.items():
        if field_of(renamed(name)) in labels:
            cells.setdefault(renamed(name), []).extend(entries)
    for head, items in row.tables.items():
        for number, item in enumerate(items if renamed(head) in labels else ()):
            cells |= {f"{renamed(head)}[{number}].{renamed(title)}": own for title, own in item.items()}
    return cells
