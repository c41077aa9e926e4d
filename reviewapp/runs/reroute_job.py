"""Applying the policy in force to spans that are waiting, without running the engines again."""

from dataclasses import replace
from itertools import groupby

from django.db import transaction

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_documents
from reviewapp.operations.ledger import add_jobs, finishing
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project
from reviewapp.review.models import Item, Prediction, Span
from reviewapp.review.shapes import State, predicted
from reviewapp.runs.batches import QUICK_CHARACTERS, groups
from reviewapp.runs.models import Run
from reviewapp.runs.router import Router
from reviewapp.runs.store import Store


@transaction.atomic
def reroute(project: Project, user: User | None, floor: float = 0) -> None:
    """Have the workers release the waiting spans that the policy accepts and that score `floor` or more."""
    waiting = Item.objects.filter(project=project, state=Item.State.OPEN, reason=Item.Reason.DOUBT)
    sizes = dict(
        Document.objects.filter(id__in=waiting.values("document")).order_by("id").values_list("id", "length")
    )
    batches = enumerate(groups(sizes, QUICK_CHARACTERS))
    add_jobs(
        [
            Job(project=project, kind="reroute", payload={"documents": ids, "floor": floor}, turn=turn)
            for turn, ids in batches
        ]
    )
    chain.append(project, "policy.release_requested", actor=user.username if user else "")


def run(job: Job) -> None:
    with finishing(job):
        project = Project.objects.select_related("policy").get(id=job.project_id)
        router = Router(project)
        documents = lock_documents(project, job.payload["documents"])
        # An item that was drawn at random, answered once or referred stays with people.
        plain = {
            "items__state": Item.State.OPEN,
            "items__sampled": False,
            "items__stage__in": ["only", "first"],
        }
        waiting = Span.objects.filter(
            document__in=documents, status=Span.Status.NEEDS_REVIEW, settled="", **plain
        )
        rows = waiting.order_by("prediction__run").values_list("prediction__run", "document", "id")
        for run_id, group in groupby(list(rows), key=lambda row: row[0]):
            places = [(document_id, span_id) for _, document_id, span_id in group]
            origin = Run.objects.get(id=run_id)
            if router.covers(origin):
                _release(
                    router,
                    origin,
                    [documents[i] for i in dict(places)],
                    {span_id for _, span_id in places},
                    job.payload["floor"],
                )


def _release(
    router: Router, origin: Run, documents: list[Document], span_ids: set[int], floor: float
) -> None:
    store = Store(router, origin, documents, 0)
    released = []
    for document in documents:
        learned = _learned(router, origin, document)
        for span in store.existing[document.id]:
            if span.id in span_ids and span.prediction:
                confidence = learned.get(span.prediction.id)
                confidence = span.prediction.confidence if confidence is None else confidence
                status = router.status(confidence, span.prediction.flags)
                if status != span.status and (confidence or 0) >= floor:
                    span.confidence, span.policy = confidence, router.policy
                    store.revise(document, span, replace(State.of(span), status=status))
                    released.append(document)
    if released:
        store.documents = list(dict.fromkeys(released))
        store.commit("spans.released")


def _learned(router: Router, origin: Run, document: Document) -> dict[int, float | None]:
    """A scorer reads a span's neighbours too, so it gets all that the run found in the document."""
    if router.scorer is None:
        return {}
    said = Prediction.objects.filter(document=document, run=origin).order_by("start", "end", "label", "id")
    latest = list({(p.start, p.end, p.label): p for p in said}.values())
    scores = router.learned(document.text, [predicted(prediction, document.text) for prediction in latest])
    return {prediction.id: score for prediction, score in zip(latest, scores, strict=True)}
