"""Looking for a table's known values in their documents."""

from typing import BinaryIO

from django.db import transaction
from django.template.defaultfilters import pluralize

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.db.tables import storable
from reviewapp.documents.files import open_file, store_files
from reviewapp.documents.texts import documents_of
from reviewapp.errors import ConflictError
from reviewapp.imports.known_values import findings as known
from reviewapp.imports.known_values.erasure import delete_tables
from reviewapp.operations import lifecycle
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project

KNOWN = "sheet.known"
_MOST_NAMED = 20
_CHANGED = "The documents or the fields that the table is for were removed meanwhile. Upload it again."
_GONE = "A document was erased meanwhile, and the table with it. Upload it again."


@transaction.atomic
def start_known(
    *, project: Project, user: User, file: BinaryIO, name: str, key: str | None = None
) -> Operation:
    if earlier := lifecycle.started_with(key, KNOWN, project=project, user=user):
        return earlier
    known.checked_table(project, file, name)
    waiting = project.waiting_tables.create(name=storable(name))
    store_files([(waiting, file)])
    return lifecycle.start(KNOWN, project=project, user=user, arguments={"table": waiting.id}, key=key)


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
    if result["rows_left"]:
        said.append(f"{result['rows_left']:,} of the rows matched no document.")
    if result["columns_left"]:
        said.append(f"No field is named like these columns: {', '.join(result['columns_left'])}.")
    return Receipt(" ".join(said), f"/projects/{done.project.slug}/sheet/", "Open the sheet")


def _delete_table(ended: Operation) -> None:
    delete_tables(ended.project.waiting_tables.filter(id=ended.arguments["table"]))


@operation(
    KNOWN,
    title="Find known values in their documents",
    receipt=_receipt,
    in_steps=True,
    clean_up=_delete_table,
)
def take_known(work: Work, table: int) -> Result:
    if "result" in work.checkpoint:
        return dict(work.checkpoint["result"])
    project, waiting = work.project, work.project.waiting_tables.filter(id=table)
    if (stored := waiting.first()) is None:
        raise ConflictError(_GONE)
    try:
        read = known.checked_table(project, open_file(stored), stored.name)
    except InputError:  # Its message quotes the table, and an operation's error is kept for good.
        raise ConflictError(_CHANGED) from None
    rows, findings = known.rows_by_document(project, read), known.Findings()
    for done, document in enumerate(documents_of(project).defer(None).filter(id__among=rows).iterator(20)):
        work.progress(done, len(rows))
        known.look_for(project, read, read.rows[rows[document.id]], document, findings)
    used = {read.column_of(label.name) for label in project.fields}
    with work.step(binding=True):
        if not delete_tables(waiting):
            raise ConflictError(_GONE)
        work.checkpoint["result"] = {
            "import": known.import_findings(project, work.user, stored.name, findings)
            if findings.payloads
            else None,
            "documents": len(rows),
            "found": findings.found,
            "unfound": findings.unfound,
            "rows_left": len(read.rows) - len(rows),
            "columns_left": [column[:100] for column in read.columns if column not in used],
        }
    return dict(work.checkpoint["result"])
