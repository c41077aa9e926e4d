"""The operations of making a table's preview, and of taking it in.

An operation is kept for good, so its arguments, its result and its error quote no cell of the table.
"""

import io
from collections import defaultdict
from dataclasses import asdict
from typing import IO

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.template.defaultfilters import pluralize
from django.urls import reverse

from extraction.errors import InputError
from extraction.formats import ReadOptions
from extraction.known.matching import Matching
from reviewapp.accounts.models import User
from reviewapp.db.tables import storable
from reviewapp.documents.files import store_files
from reviewapp.documents.texts import documents_of, lock_documents
from reviewapp.errors import ConflictError
from reviewapp.imports.known_values.comparisons import PERSON
from reviewapp.imports.known_values.erasure import delete_tables
from reviewapp.imports.known_values.findings import Findings, import_findings, look_for
from reviewapp.imports.known_values.plans import Change, Plan, digest_of
from reviewapp.imports.known_values.previews import preview_of
from reviewapp.imports.models import WaitingTable
from reviewapp.operations import lifecycle
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project

KNOWN, PREVIEW = "sheet.known", "sheet.known.preview"
MOST_BYTES = 20_000_000
_MOST_NAMED = 20
_GONE = "A document was erased meanwhile, and the table with it. Upload it again."
_OUTDATED = (
    "Someone changed an answer, a document or a field after the preview was made, so nothing was taken in. "
    "The preview has been made again: look at it, and confirm it again."
)


@transaction.atomic
def start_known(
    *,
    project: Project,
    user: User,
    file: IO[bytes],
    name: str,
    matching: Matching | None = None,
    preview: bool = False,
    key: str | None = None,
) -> Operation:
    """Store a table, and have a worker make its preview or, without `preview`, take it in at once."""
    kind = PREVIEW if preview else KNOWN
    if earlier := lifecycle.started_with(key, kind, project=project, user=user):
        return earlier
    if file.seek(0, io.SEEK_END) > MOST_BYTES:
        raise InputError(f"{name} is larger than the limit of {MOST_BYTES:,} bytes. Split it.")
    table = project.waiting_tables.create(name=storable(name))
    store_files([(table, file)])
    return start_on(kind, table, user, matching or Matching(), key)


def start_on(kind: str, table: WaitingTable, user: User, matching: Matching, key: str | None) -> Operation:
    ReadOptions(encoding=matching.encoding)  # It refuses an encoding that is none.
    started = lifecycle.start(kind, project=table.project, user=user, arguments={"table": table.id}, key=key)
    WaitingTable.objects.filter(id=table.id).update(
        operation=started, matching=asdict(matching), used_at=Now()
    )
    return started


def _table_of(own: Operation) -> QuerySet[WaitingTable]:
    return own.project.waiting_tables.filter(id=own.arguments["table"])


def _preview_receipt(done: Operation) -> Receipt:
    url = reverse("known-table", args=[done.project.slug, done.arguments["table"]])
    return Receipt("The table has been read. Nothing has been changed.", url, "See the preview", follow=True)


def _delete_unless_shown(ended: Operation) -> None:
    """A matching that fails leaves the last preview as it was."""
    delete_tables(_table_of(ended).filter(operation=ended, preview__isnull=True))


@operation(
    PREVIEW,
    title="Read a table of known values",
    receipt=_preview_receipt,
    in_steps=True,
    clean_up=_delete_unless_shown,
)
def make_preview(work: Work, table: int) -> Result:
    if (stored := _table_of(work.operation).first()) is None:
        raise ConflictError(_GONE)
    if stored.operation_id == work.operation.id:  # Or else another matching has been given since.
        plan = Plan(stored, Matching(**stored.matching), guess=True)
        preview = preview_of(plan, list(plan.changes()))
        with work.step():
            _table_of(work.operation).filter(operation=work.operation).update(preview=preview, used_at=Now())
    return {"table": table}


def _receipt(done: Operation) -> Receipt:
    result = done.result or {}
    found, documents = result["found"], result["documents"]
    said = [f"{found:,} value{pluralize(found)} found, in {documents:,} document{pluralize(documents)}."]
    if lacking := result["unfound"]:
        names = dict(
            documents_of(done.project).filter(id__among=[id for id, _ in lacking]).values_list("id", "name")
        )
        listed = ", ".join(f"{name} of {names[id]}" for id, name in lacking[:_MOST_NAMED] if id in names)
        said.append(
            f"{len(lacking):,} not found: {listed}. Those wait for review, unless a person has answered."
        )
    if kept := result.get("kept"):
        said.append(
            f"In {kept:,} cell{pluralize(kept)}, a person's answer differs from the table and was kept."
        )
    if unreadable := result.get("unreadable"):
        rows = ", ".join(map(str, list(dict.fromkeys(row for row, _ in unreadable))[:_MOST_NAMED]))
        said.append(f"{len(unreadable):,} could not be read, and changed nothing. Their rows are: {rows}.")
    if result["rows_left"]:
        said.append(f"{result['rows_left']:,} of the rows matched no document.")
    if result["columns_left"]:
        said.append(f"These columns were left out: {', '.join(result['columns_left'][:_MOST_NAMED])}.")
    if result["import"]:
        said.append("The table is listed with the added files, where it can be taken back.")
    return Receipt(" ".join(said), f"/projects/{done.project.slug}/sheet/", "Open the sheet")


def _delete_unless_renewed(ended: Operation) -> None:
    delete_tables(_table_of(ended).filter(Q(operation=ended) | Q(preview__isnull=True)))


@operation(
    KNOWN,
    title="Find known values in their documents",
    receipt=_receipt,
    in_steps=True,
    clean_up=_delete_unless_renewed,
)
def take_known(work: Work, table: int) -> Result:
    """A table that was confirmed is taken in only if its preview is still true under the locks."""
    if "result" in work.checkpoint:
        return dict(work.checkpoint["result"])
    if (stored := _table_of(work.operation).first()) is None:
        raise ConflictError(_GONE)
    if stored.preview and stored.operation_id != work.operation.id:
        raise ConflictError(_OUTDATED)
    plan = Plan(stored, Matching(**stored.matching), guess=False)
    changes = list(plan.changes())
    if stored.preview is None and plan.obstacle:
        raise InputError(plan.obstacle)
    if _is_as_shown(stored, changes):
        findings = _look_for_all(work, changes)
        with work.step(binding=True):
            locked = lock_documents(work.project, {change.document_id for change in changes})
            if not _table_of(work.operation).select_for_update().exists():
                raise ConflictError(_GONE)
            changes = [change for change in plan.changes() if change.document_id in locked]
            if _is_as_shown(stored, changes):
                work.checkpoint["result"] = _take_in(work, stored, plan, changes, findings)
                return dict(work.checkpoint["result"])
    renewed = preview_of(plan, changes, is_renewed=True)
    with work.step():
        _table_of(work.operation).update(preview=renewed, operation=None, used_at=Now())
    raise ConflictError(_OUTDATED)


def _is_as_shown(stored: WaitingTable, changes: list[Change]) -> bool:
    return stored.preview is None or stored.preview["digest"] == digest_of(changes)


def _look_for_all(work: Work, changes: list[Change]) -> Findings:
    by_document, findings = defaultdict(list), Findings()
    for change in (change for change in changes if change.is_taken):
        by_document[change.document_id].append(change)
    documents = documents_of(work.project).defer(None).filter(id__among=by_document)
    for done, document in enumerate(documents.iterator(20)):
        work.progress(done, len(by_document))
        look_for(work.project, document, by_document[document.id], findings)
    return findings


def _take_in(
    work: Work, stored: WaitingTable, plan: Plan, changes: list[Change], findings: Findings
) -> Result:
    delete_tables(_table_of(work.operation))
    matching = plan.matching
    used = {matching.id_column, *matching.currencies.values()}
    left = [name for name, field in matching.columns.items() if not field and name not in used]
    return {
        "import": import_findings(work.project, work.user, stored.name, findings)
        if findings.payloads
        else None,
        "documents": len(plan.row_ids),
        "found": findings.found,
        "unfound": findings.unfound,
        "kept": sum(change.comparison.outcome == PERSON for change in changes),
        "unchanged": sum(not change.is_taken for change in changes),
        "unreadable": [(problem.line, problem.kind) for problem in plan.problems],
        "rows_left": len(plan.rows.by_id) - len(plan.row_ids),
        "columns_left": [name[:100] for name in left],
    }
