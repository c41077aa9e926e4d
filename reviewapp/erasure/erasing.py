"""Erasing a document: its text and every quotation of it. Offsets, labels, decisions and the trail stay."""

from typing import Any

from django.db import transaction
from django.db.models import F
from django.http import Http404

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.datasets import erasing as datasets
from reviewapp.documents.models import Document
from reviewapp.documents.texts import documents_of, lock_document
from reviewapp.erasure import uploads
from reviewapp.erasure.holds import require_no_hold
from reviewapp.projects.models import Project
from reviewapp.review.models import Item, Remark, Span
from reviewapp.review.shapes import audited
from reviewapp.runs.models import Job
from reviewapp.webhooks import erasing as webhooks

_EMPTIED: dict[str, Any] = {
    "state": Document.State.ERASED,
    **dict.fromkeys(("name", "text", "digest", "salt", "failure"), ""),
    "meta": "{}",
    "pages": [],
    "doubts": [],
    "omissions": [],
    "complete": False,
    "escalated": False,
}


def find_document(project: Project, **lookup: Any) -> Document:
    try:
        return documents_of(project).get(**lookup)
    except Document.DoesNotExist:
        raise Http404("The project has no such document. It may have been erased.") from None


def erase(*, project: Project, user: User, document: Document, stop_imports: bool = False) -> int:
    """Give the number of the event that records the erasure."""
    require_no_hold(project, document)  # Before any import is stopped for nothing.
    if stop_imports:
        uploads.stop_reading(project)
    uploads.await_reading(project)
    return _erase(project, user, document.id)


@transaction.atomic
def _erase(project: Project, user: User, document_id: int) -> int:
    # Every writer takes this lock and then finds the document gone, so no running job writes text back.
    document = lock_document(project, document_id)
    require_no_hold(Project.objects.select_for_update(no_key=True).get(id=project.id), document)
    uploads.forget(document)
    states = _retire_spans(document)
    document.items.filter(state=Item.State.OPEN).update(state=Item.State.WITHDRAWN)
    document.items.update(suggested=None, holder=None, lease_ends=None)
    document.calls.update(output="")
    failed = project.jobs.filter(state=Job.State.FAILED, payload__documents__contains=[document.id])
    failed.update(failure="It failed, and the cause was erased with one of its documents.")
    Remark.objects.filter(decision__document=document).delete()
    for rows in (document.predictions, document.issues, document.replies, document.submissions):
        rows.all().delete()
    Project.objects.filter(id=project.id).update(corrections=[])  # They are learned again from what is left.
    Document.objects.filter(id=document.id).update(**_EMPTIED)
    webhooks.forget(document)
    datasets.forget(document, user)
    return chain.append(
        project, "document.erased", actor=user.username, documents=[document.id], spans=states
    )


def _retire_spans(document: Document) -> list[dict[str, Any]]:
    live = document.spans.exclude(status=Span.Status.RETIRED)
    states = [
        audited(span, "")
        | {
            "status": Span.Status.RETIRED.value,
            "value": None,
            "version": span.version + 1,
            "was": span.status,
        }
        for span in live.order_by("id")
    ]
    live.update(status=Span.Status.RETIRED, version=F("version") + 1)
    document.spans.update(value=None, prediction=None)
    return states
