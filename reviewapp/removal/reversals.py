"""Taking an import back.

Its new documents are removed. From documents that other imports brought or added to, only its own
predictions or ground truth go, and what they had replaced comes back.
"""

from collections import Counter
from dataclasses import asdict, dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from extraction.labels import Label
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document, Import, Submission
from reviewapp.documents.texts import documents_of
from reviewapp.errors import ConflictError
from reviewapp.imports import unread_files
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Job, Operation
from reviewapp.operations.work import Work
from reviewapp.projects.counts import counts
from reviewapp.removal import removals
from reviewapp.removal.impacts import Impact, hold_on, impact_on, refuse_if_held
from reviewapp.removal.models import Removal
from reviewapp.review.models import Prediction, Span
from reviewapp.runs import setups
from reviewapp.runs.fallbacks import revive, withdraw_predictions
from reviewapp.runs.router import Router
from reviewapp.runs.store import Store
from reviewapp.runs.truth import kept_truths, restate_truth

TAKE_BACK = "import.take_back"
_LIVE = [status for status in Span.Status.values if status != Span.Status.RETIRED]


@dataclass(frozen=True)
class ImportImpact(Impact):
    """Its counts are of the documents that go."""

    staying: int  # Documents that lose only what this import said of them.


def preview(upload: Import) -> ImportImpact:
    _check(upload)
    going = asdict(impact_on(upload.project, _going(upload)))
    going["refusal"] = hold_on(upload.project, _touched(upload))
    return ImportImpact(**going, staying=_staying(upload).count())


def start(*, upload: Import, user: User, key: str | None = None) -> Operation:
    project, arguments = upload.project, {"import_id": upload.id}
    earlier = lifecycle.started_with(key, TAKE_BACK, project=project, user=user)
    if earlier := earlier or lifecycle.running(project, TAKE_BACK).filter(arguments=arguments).first():
        return earlier
    _check(upload)
    refuse_if_held(project, _touched(upload))
    return lifecycle.start(TAKE_BACK, project=project, user=user, arguments=arguments, key=key)


def _check(upload: Import) -> None:
    if upload.taken_back_at:
        raise ConflictError("That import has already been taken back.")


def _touched(upload: Import) -> QuerySet[Document]:
    sent = Submission.objects.filter(document=OuterRef("id"), upload=upload)
    return documents_of(upload.project).filter(Q(upload=upload) | Exists(sent))


def _going(upload: Import) -> QuerySet[Document]:
    others = Submission.objects.filter(document=OuterRef("id")).exclude(upload=upload)
    return documents_of(upload.project).filter(~Exists(others), upload=upload)


def _staying(upload: Import) -> QuerySet[Document]:
    others = Submission.objects.filter(document=OuterRef("id")).exclude(upload=upload)
    return _touched(upload).filter(~Q(upload=upload) | Exists(others))


def take_back(work: Work, upload: Import) -> Counter[str]:
    unread_files.stop_reading(work.project, upload, "It was stopped, and taken back.")
    totals = removals.remove(work, _going(upload), upload)
    totals += work.over_documents(_staying(upload), lambda locked: _withdraw(work, upload, locked), size=20)
    with work.step():
        if Import.objects.filter(id=upload.id, taken_back_at=None).update(taken_back_at=Now()):
            upload.jobs.filter(state=Job.State.FAILED).delete()
            labels = _drop_labels(work, upload)
            data = {"import": upload.id, "labels": labels, **totals}
            chain.append(work.project, "import.taken_back", actor=work.user.username, data=data)
    return totals


def _withdraw(work: Work, upload: Import, documents: dict[int, Document]) -> Counter[str]:
    project = work.project
    refuse_if_held(project, Document.objects.filter(id__among=documents))
    project.refresh_from_db(fields=["policy"])
    own = Submission.objects.filter(upload=upload, document__among=documents)
    stored = [documents[id] for id in sorted(set(own.filter(payload="").values_list("document", flat=True)))]
    if stored:
        _withdraw_stored(work, upload, stored)
    own.delete()
    _hand_over(upload, documents)
    return Counter(staying=len(documents))


def _withdraw_stored(work: Work, upload: Import, documents: list[Document]) -> None:
    router, run, ids = Router(work.project), setups.import_run(upload), [row.id for row in documents]
    own = Submission.objects.filter(upload=upload, document__among=ids)
    if upload.options.get("truth"):
        own.delete()
        truths = kept_truths(ids)
        store = Store(router, run, documents, sum(len(t["marks"]) for each in truths.values() for t in each))
        for document in documents:
            restate_truth(store, document, truths[document.id])
    else:
        store = Store(router, run, documents, 0)
        for document in documents:
            withdraw_predictions(store, document, upload)
        own.delete()
    store.commit("spans.taken_back", work.user.username)
    store = Store(router, run, documents, Prediction.objects.filter(document__among=ids, span=None).count())
    store.documents = [document for document in documents if revive(store, document)]
    if store.documents:
        store.commit("spans.revived", work.user.username)


def _hand_over(upload: Import, documents: dict[int, Document]) -> None:
    """A document that it brought first now belongs to the next import that did, and none waits for it."""
    later = Submission.objects.filter(document=OuterRef("id")).order_by("id")
    ours = Document.objects.filter(id__among=documents)
    ours.filter(Exists(later), upload=upload).update(upload=later.values("upload")[:1])
    failed = upload.jobs.filter(state=Job.State.FAILED, payload__engines=False)
    aside = {id for ids in failed.values_list("payload__documents", flat=True) for id in ids}
    ours.filter(id__among=aside, state=Document.State.FAILED).update(state=Document.State.DONE, failure="")


def _drop_labels(work: Work, upload: Import) -> list[str]:
    """Those that the import added, unless a span has one or an admin has worked on it."""
    project = work.project
    used = counts(project.id).by_label("span", *_LIVE)
    added = (label.spec for label in project.labels.filter(name__in=upload.added_labels))
    spare = [label for label in added if not used[label.name] and label == Label.named(label.name)]
    names = [label.name for label in spare]
    if not project.labels.exclude(name__in=names).exists():
        return []
    project.labels.filter(name__in=names).delete()
    Removal.objects.filter(operation=work.operation).update(labels=[asdict(label) for label in spare])
    return names
