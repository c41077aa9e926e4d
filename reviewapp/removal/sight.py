"""Removal is a mark, and never a move. A thing is out of sight while any removal covers it, and comes back
when none does, so removals can be restored in any order.

A document is covered by a removal's mark, or once every import that brought it has been taken back. An answer
is covered by its document, or by the removal of its label. What an import said counts while the import
stands.

Every function here works on locked documents, in the caller's transaction, and ends with an event.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q

from extraction.labels import Label
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.tables import update_rows
from reviewapp.documents.models import Claim, Document, Import, Submission
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.projects.setup import save_label
from reviewapp.removal.models import Mark, Removal
from reviewapp.removal.twins import retire_twins
from reviewapp.review.models import Answer
from reviewapp.review.writer import Writer
from reviewapp.runs import setups
from reviewapp.runs.batches import schedule
from reviewapp.runs.fallbacks import restate_passes, restate_predictions
from reviewapp.runs.new_fields import guessing_run
from reviewapp.runs.operations import follow_definitions
from reviewapp.runs.router import router_of
from reviewapp.runs.store import Store
from reviewapp.runs.truth import restate_truth
from reviewapp.runs.truth_records import kept_truths, labels_in, rename_in_truths

Documents = Mapping[int, Document]
REMOVED = Document.State.REMOVED


def brought_by(upload: Import) -> Q:
    return Q(upload=upload) | Q(id__in=upload.claims.values("document"))


def touched_by(upload: Import) -> Q:
    """For documents: the import brought it, or said something of it."""
    return brought_by(upload) | Q(Exists(Submission.objects.filter(document=OuterRef("id"), upload=upload)))


def is_claimed(besides: Import | None = None) -> Q:
    """For documents: an import that still stands brought it."""
    other = besides.id if besides else 0
    claims = Claim.objects.filter(document=OuterRef("id"), upload__taken_back_at=None).exclude(upload=other)
    return (Q(upload__taken_back_at=None) & ~Q(upload=other)) | Q(Exists(claims))


def follow_marks(removal: Removal, user: User, documents: Documents) -> Counter[str]:
    """Bring these documents into line with the removals and imports that stand now.

    One whose id has been given to another document meanwhile stays removed, and is counted as `left`.
    """
    rows = Document.objects.filter(id__among=documents)
    wanted = set(rows.filter(is_claimed(), marks=None).values_list("id", flat=True))
    absent = [
        document for document in documents.values() if document.state == REMOVED and document.id in wanted
    ]
    returning = _with_free_names(removal.project, absent)
    staying = [own for own in documents.values() if own.state != REMOVED and own.id in wanted]
    going = [own for own in documents.values() if own.state != REMOVED and own.id not in wanted]
    left = [document for document in absent if document not in returning]
    Mark.objects.bulk_create(Mark(removal=removal, document=document) for document in left)
    _hand_over([*staying, *returning])
    _restore_labels(removal, user, [document.id for document in (*staying, *returning)])
    counts = Counter(documents=len(going) + len(returning), staying=len(staying), left=len(left))
    counts["spans"] = _hide(removal, user, going) + _readmit(removal, user, returning)
    _settle_states(removal.project, staying)
    action = "spans.taken_back" if removal.upload and removal.upload.taken_back_at else "spans.restored"
    restate(removal, user, staying, action)
    return counts


def hide_label(removal: Removal, user: User, documents: Documents, name: str) -> Counter[str]:
    """In removed documents too, so that they do not bring the label back with them."""
    rename_in_truths(documents, name, _removed_name(removal, name))
    named = Answer.objects.filter(document__among=documents, label=name, owner=None, removal_id=None)
    live = list(
        named.filter(start__isnull=False).exclude(status="retired").values_list("document", flat=True)
    )
    touched = sorted(set(named.values_list("document", flat=True)))
    named.update(removal_id=removal.id)
    writer = Writer(removal.project, (documents[id] for id in touched))
    _note(removal, user, "spans.removed", writer, writer.flush())
    return Counter(documents=len(set(live)), spans=len(live))


def show_label(removal: Removal, user: User, documents: Documents) -> Counter[str]:
    for label in removal.labels:
        rename_in_truths(documents, _removed_name(removal, label["name"]), label["name"])
    marked = Answer.objects.filter(document__among=documents, removal_id=removal.id)
    returning = dict(marked.values_list("id", "document"))
    marked.update(removal_id=None)
    present = [own for own in documents.values() if own.state != REMOVED]
    absent = [own for own in documents.values() if own.state == REMOVED and own.id in returning.values()]
    store = Store(router_of(removal.project), guessing_run(removal.project), absent)
    for document in absent:
        retire_twins(store, document, returning)
    store.write()
    restate(removal, user, present, "spans.restored", returning)
    back = Answer.objects.filter(id__among=returning, start__isnull=False).exclude(status="retired")
    return Counter(documents=back.values("document").distinct().count(), spans=back.count())


def restate(
    removal: Removal, user: User, documents: Sequence[Document], action: str, returning: Collection[int] = ()
) -> None:
    """Make the answers what the standing imports say. Those in `returning` were out of sight."""
    if documents:
        store = _restated(removal.project, documents, returning, all_return=action == "documents.restored")
        _note(removal, user, action, store.writer, store.write())


def catch_up_after_undo(project: Project, user: User, documents: Documents) -> None:
    """An undo puts back what its decision found, which may since have been taken back or replaced."""
    sent = Submission.objects.filter(
        Q(truth=True) | Q(upload__removals__isnull=False), document__among=documents
    )
    if ids := sorted(set(sent.values_list("document", flat=True))):
        store = _restated(project, [documents[id] for id in ids])
        entries = store.write()
        finished = store.writer.newly_finished()
        if entries or finished:
            data = {"finished": finished}
            chain.append(
                project, "answers.restated", actor=user.username, data=data, documents=ids, answers=entries
            )


def _restated(
    project: Project,
    documents: Sequence[Document],
    returning: Collection[int] = (),
    *,
    all_return: bool = False,
) -> Store:
    router = router_of(project)
    ids = [document.id for document in documents]
    sent = (
        Submission.objects.filter(document__among=ids, truth=True, payload="")
        .select_related("upload")
        .only("document", "upload")
    )
    with_truth, truths = {row.document_id: row.upload for row in sent.order_by("id")}, kept_truths(ids)
    # Where the truth differs from a person, that issue is put down to the run of an import of truth.
    run = setups.import_run(with_truth[max(with_truth)]) if with_truth else guessing_run(project)
    store = Store(router, run, documents)
    for document in documents:
        for answer in store.writer.everything(document.id):
            is_back = all_return or answer.id in returning
            was_routed = answer.status == Answer.Status.AUTO_ACCEPTED or (
                answer.unproven and answer.status == Answer.Status.NEEDS_REVIEW and not answer.settled
            )
            is_due = answer.policy_id != router.policy.id and not router.was_sent_back(answer)
            if is_back and was_routed and is_due and answer.prediction:
                routing = router.route(
                    router.run(answer.prediction.run_id), answer.confidence, answer.prediction
                )
                answer.status, answer.source, answer.unproven = routing
        retire_twins(store, document, returning)
        restate_passes(store, document)
        restate_predictions(store, document)
        if document.id in with_truth:
            restate_truth(store, document, truths[document.id])
            restate_predictions(store, document)  # The truth may have kept some from making answers.
    return store


def _removed_name(removal: Removal, name: str) -> str:
    """By which imported truth knows a removed label. No label can be called so."""
    return f"{name}\n{removal.id}"


def _with_free_names(project: Project, documents: Sequence[Document]) -> list[Document]:
    names = [document.name for document in documents]
    taken = set(documents_of(project).filter(name__in=names).values_list("name", flat=True))
    latest = {document.name: document for document in documents if document.name not in taken}
    return list(latest.values())


def _hand_over(documents: Sequence[Document]) -> None:
    """A document whose own import has been taken back belongs to the next that brought it."""
    orphans = Document.objects.filter(
        id__among=[own.id for own in documents], upload__taken_back_at__isnull=False
    )
    for document_id, upload_id in orphans.values_list("id", "upload"):
        Claim.objects.get_or_create(document_id=document_id, upload_id=upload_id)
    standing = Claim.objects.filter(document=OuterRef("id"), upload__taken_back_at=None).order_by("upload")
    orphans.update(upload=standing.values("upload")[:1])


def _hide(removal: Removal, user: User, documents: Sequence[Document]) -> int:
    """Gives the number of spans that went."""
    if not documents:
        return 0
    count = _count_spans(documents)
    for document in documents:
        document.state = REMOVED
    update_rows(Document, ["state"], documents)
    Project.objects.filter(id=removal.project_id).update(corrections=[])  # Learned again from what is left.
    writer = Writer(removal.project, documents)
    _note(removal, user, "documents.removed", writer, writer.flush())
    return count


def _readmit(removal: Removal, user: User, documents: Sequence[Document]) -> int:
    """Gives the number of spans that came back."""
    if not documents:
        return 0
    _settle_states(removal.project, documents, returning=True)
    restate(removal, user, documents, "documents.restored")
    fields = [field.name for field in removal.project.fields]
    cells = Answer.objects.filter(document__among=[own.id for own in documents], label__in=fields, owner=None)
    if cells.values("document", "label").distinct().count() < len(fields) * len(documents):
        follow_definitions(project=removal.project, user=user, documents=[own.id for own in documents])
    return _count_spans(documents)


def _restore_labels(removal: Removal, user: User, documents: Sequence[int]) -> None:
    """Taking an import back drops the labels that only it had used. What comes back needs its own again."""
    answers = Answer.objects.filter(
        document__among=documents, owner=None, removal_id=None, start__isnull=False
    )
    used = set(answers.exclude(status="retired", overridden="").values_list("label", flat=True))
    used.update(
        name for truths in kept_truths(documents).values() for truth in truths for name in labels_in(truth)
    )
    project = removal.project
    known = project.labels.values_list("name", flat=True)
    for name in sorted(name for name in used.difference(known) if name.isprintable()):
        save_label(project=project, user=user, label=Label.named(name))


def _settle_states(project: Project, documents: Sequence[Document], *, returning: bool = False) -> None:
    """Process what they are still owed. None stays pending or failed for an import that was taken back."""
    ids = [document.id for document in documents]
    owed = Submission.standing().filter(document__among=ids).exclude(payload="")
    brought: dict[int, dict[int, int]] = defaultdict(dict)
    for upload_id, document_id, length in owed.values_list("upload", "document", "document__length"):
        brought[upload_id][document_id] = length
    bare = Document.objects.filter(id__among=ids, passes=None, submissions=None)
    unprocessed = dict(bare.order_by("id").values_list("id", "length")) if returning else {}
    dropped = Submission.objects.filter(document__among=ids, upload__taken_back_at__isnull=False).exclude(
        payload=""
    )
    affected = {*dropped.values_list("document", flat=True)}.union(*brought.values())
    unfinished = set(unprocessed).union(*brought.values())
    changed = [document for document in documents if returning or document.id in affected]
    for document in changed:
        document.state = Document.State.PENDING if document.id in unfinished else Document.State.DONE
        document.failure = ""
    update_rows(Document, ["state", "failure"], changed)
    for upload in Import.objects.filter(id__among=brought):
        schedule(project, brought[upload.id], engines=False, upload=upload)
    schedule(project, unprocessed, engines=True)


def _count_spans(documents: Sequence[Document]) -> int:
    spans = Answer.objects.filter(
        document__among=[document.id for document in documents], start__isnull=False
    )
    return spans.exclude(status=Answer.Status.RETIRED).count()


def _note(removal: Removal, user: User, action: str, writer: Writer, entries: list[dict[str, Any]]) -> None:
    if writer.documents:
        finished = writer.newly_finished()
        data = {"removal": removal.id} | ({"finished": finished} if finished else {})
        documents = list(writer.documents)
        chain.append(
            removal.project, action, actor=user.username, data=data, documents=documents, answers=entries
        )
