"""Taking spans and whole documents out of a project so that they can be put back as they were.

Every function here works on locked documents, in the caller's transaction, and ends with an event.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.tables import update_rows
from reviewapp.documents.models import Document, Import, Submission
from reviewapp.documents.relabellers import Relabelling, relabel
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project, Renaming
from reviewapp.removal.models import Removal, Shelf
from reviewapp.review.models import Item, Span
from reviewapp.review.shapes import State, audited
from reviewapp.runs.batches import schedule
from reviewapp.runs.fallbacks import status_on_return

RETIRED = Span.Status.RETIRED.value
_CHANGED = ["status", "settled", "version"]

Documents = Mapping[int, Document]


def shelve_documents(removal: Removal, user: User, documents: Documents) -> Counter[str]:
    shelves = {id: Shelf(removal=removal, document=row, state=row.state) for id, row in documents.items()}
    spans, items = (
        Span.objects.filter(document__among=documents),
        Item.objects.filter(document__among=documents),
    )
    states = _retire(shelves, documents, spans, items)
    Document.objects.filter(id__among=documents).update(state=Document.State.ERASED)
    Project.objects.filter(id=removal.project_id).update(corrections=[])  # Learned again from what is left.
    _note(removal, user, "documents.removed", list(documents), states)
    return Counter(documents=len(documents), spans=len(states))


def shelve_label(removal: Removal, user: User, documents: Documents, name: str) -> Counter[str]:
    spans = Span.objects.filter(document__among=documents, label=name).exclude(status=RETIRED)
    touched = sorted(set(spans.values_list("document", flat=True)))
    shelves = {id: Shelf(removal=removal, document_id=id) for id in touched}
    states = _retire(shelves, documents, spans, Item.objects.filter(span__in=spans))
    _note(removal, user, "spans.removed", touched, states)
    return Counter(documents=len(touched), spans=len(states))


def _retire(
    shelves: Mapping[int, Shelf], documents: Documents, spans: QuerySet[Span], items: QuerySet[Item]
) -> list[dict[str, Any]]:
    """Gives the spans' new states, for the event."""
    waiting = dict(items.filter(state=Item.State.OPEN).values_list("id", "document"))
    for item_id, document_id in waiting.items():
        shelves[document_id].items.append(item_id)
    Item.objects.filter(id__among=waiting).update(state=Item.State.WITHDRAWN, holder=None, lease_ends=None)
    live, states = list(spans.exclude(status=RETIRED).order_by("id")), []
    for span in live:
        shelves[span.document_id].spans.append([span.id, span.status, span.settled])
        states.append(_set(span, RETIRED, "", documents))
    update_rows(Span, _CHANGED, live)
    Shelf.objects.bulk_create(shelves.values())
    return states


def _set(span: Span, status: str, settled: str, documents: Documents) -> dict[str, Any]:
    was, span.status, span.settled, span.version = span.status, status, settled, span.version + 1
    return audited(span, documents[span.document_id].salt) | {"was": was}


def unshelve(project: Project, removal: Removal, user: User, documents: Documents) -> Counter[str]:
    """A document whose id has been given to another stays removed, and is counted as `left`."""
    shelves = list(removal.shelves.filter(document__among=documents))
    if removal.kind == Removal.Kind.LABEL:
        back = [shelf for shelf in shelves if documents[shelf.document_id].state != Document.State.ERASED]
    else:
        names = [document.name for document in documents.values()]
        taken = set(documents_of(project).filter(name__in=names).values_list("name", flat=True))
        back = [shelf for shelf in shelves if documents[shelf.document_id].name not in taken]
    returning = {shelf.document_id: documents[shelf.document_id] for shelf in back}
    if removal.kind != Removal.Kind.LABEL:
        _readmit(project, removal, back, returning)
    states = _put_back(project, back, returning)
    Shelf.objects.filter(id__among=[shelf.id for shelf in back]).delete()
    action = "spans.restored" if removal.kind == Removal.Kind.LABEL else "documents.restored"
    _note(removal, user, action, list(returning), states)
    return Counter(documents=len(back), spans=len(states), left=len(shelves) - len(back))


def _readmit(
    project: Project, removal: Removal, shelves: list[Shelf], documents: dict[int, Document]
) -> None:
    """They catch up with the labels' new names, and those that had not been processed are now."""
    for renaming in Renaming.since(project.id, removal.operation.created_at):
        if renaming.new:
            relabel(Relabelling(project, renaming.old, renaming.new, documents))
    unfinished = {shelf.document_id for shelf in shelves if shelf.state != Document.State.DONE}
    for document in documents.values():
        document.state = Document.State.PENDING if document.id in unfinished else Document.State.DONE
        document.failure = ""
    update_rows(Document, ["state", "failure"], documents.values())
    owed = Submission.objects.filter(document__among=unfinished).exclude(payload="")
    brought: dict[int, dict[int, int]] = defaultdict(dict)
    for upload_id, document_id in owed.values_list("upload", "document"):
        brought[upload_id][document_id] = documents[document_id].length
    for upload in Import.objects.filter(id__among=brought):
        schedule(project, brought[upload.id], engines=False, upload=upload)
    bare = unfinished.difference(*brought.values())
    schedule(project, {id: documents[id].length for id in sorted(bare)}, engines=True)


def _put_back(project: Project, shelves: list[Shelf], documents: Documents) -> list[dict[str, Any]]:
    """A span stays retired if its label is gone, or if another span has taken its place."""
    before = {span_id: (status, settled) for shelf in shelves for span_id, status, settled in shelf.spans}
    spans = list(Span.objects.filter(document__among=documents).select_related("prediction").order_by("id"))
    labels = set(project.labels.values_list("name", flat=True))
    taken = {(span.document_id, State.of(span).place) for span in spans if span.status != RETIRED}
    back, states = [], []
    for span in spans:
        if (
            span.id in before
            and span.label in labels
            and (span.document_id, State.of(span).place) not in taken
        ):
            status, settled = before[span.id]
            if (
                status == Span.Status.AUTO_ACCEPTED
                and span.policy_id != project.policy_id
                and span.prediction
            ):
                status = status_on_return(project.policy, span.prediction)
            states.append(_set(span, status, settled, documents))
            back.append(span)
    update_rows(Span, _CHANGED, back)
    _requeue(project, [item_id for shelf in shelves for item_id in shelf.items], back)
    return states


def _requeue(project: Project, item_ids: list[int], spans: list[Span]) -> None:
    """The same items are opened again, so that samples and second opinions go on where they were."""
    wanted = {None, *(span.id for span in spans)}
    items = [item for item in Item.objects.filter(id__among=item_ids) if item.span_id in wanted]
    Item.objects.filter(id__among=[item.id for item in items]).update(state=Item.State.OPEN)
    queued = {item.span_id for item in items}
    Item.objects.bulk_create(
        Item(
            project=project,
            document_id=span.document_id,
            span=span,
            position=span.start,
            reason=Item.Reason.DOUBT,
        )
        for span in spans
        if span.status == Span.Status.NEEDS_REVIEW and span.id not in queued
    )


def _note(
    removal: Removal, user: User, action: str, documents: list[int], states: list[dict[str, Any]]
) -> None:
    if documents:
        data = {"removal": removal.id}
        chain.append(
            removal.project, action, actor=user.username, data=data, documents=documents, spans=states
        )
